local rpc = require('aforesaid.rpc')
local text = require('aforesaid.text')

local M = {}

local timeout_ms = 35000

function M.check()
  vim.health.start('aforesaid')
  local command, problem = rpc.command()
  if not command then
    return vim.health.error(text.line(assert(problem)))
  end
  vim.health.ok('The program is ' .. text.line(command[1]))

  local answer ---@type { err: string?, status: table }?
  local cancel = rpc.request('status', {}, function(err, status)
    answer = { err = err, status = status }
  end)
  vim.wait(timeout_ms, function()
    return answer ~= nil
  end)
  cancel()
  if not answer or answer.err then
    -- Neovim's client sends stderr to a log, so run the bridge once more to read its error.
    local ran, result = pcall(function()
      return vim.system(command, { stdin = '' }):wait(timeout_ms).stderr
    end)
    local reason = ran and result ~= '' and result or answer and answer.err or 'It timed out.'
    return vim.health.error('The daemon does not answer: ' .. text.line(reason), "Run 'aforesaid doctor'.")
  end

  local status = answer.status
  vim.health.ok(text.line(('Version %s answers from %s'):format(status.version, status.home)))
  vim.health.info(('Sessions: %d, exchanges: %d'):format(status.sessions, status.exchanges))
  if status.import.active then
    vim.health.info(('Importing: %d of %d files'):format(status.import.files_done, status.import.files_total))
  end
  for _, pause in ipairs(status.pauses) do
    local what = pause.project or pause.session_id or 'all projects'
    vim.health.warn('Capture is paused for ' .. text.line(what), "Run 'aforesaid resume --all'.")
  end
  for _, warning in ipairs(status.warnings) do
    local report = vim.list_contains(status.harmless or {}, warning) and vim.health.info or vim.health.warn
    report(text.line(warning))
  end
end

return M
