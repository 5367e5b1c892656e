-- The connection to the daemon: `aforesaid rpc --stdio` under Neovim's own RPC client.

local M = {}

---@class aforesaid.Config
---@field path? string the program
---@field home? string the folder that holds the memory

---@alias aforesaid.Callback fun(err: string?, result: any, code: integer?)

---@class aforesaid.Connection
---@field client vim.lsp.rpc.PublicClient
---@field waiting table<integer, aforesaid.Callback>

---@type aforesaid.Connection?
local connection

---Tells views that the memory has changed.
---@param notice table
local function announce(notice)
  vim.api.nvim_exec_autocmds('User', { pattern = 'AforesaidNotice', data = notice, modeline = false })
end

---Returns the program's command line, or else what to do about it.
---@param args? string[] the bridge's by default
---@return string[]? command
---@return string? problem
function M.command(args)
  local config = vim.g.aforesaid or {} ---@type aforesaid.Config
  local program = vim.fn.exepath(vim.fs.normalize(config.path or 'aforesaid'))
  if program == '' and not config.path then
    local installed = vim.fn.has('win32') == 1 and '$LOCALAPPDATA/Programs/aforesaid' or '~/.local/bin'
    program = vim.fn.exepath(vim.fs.normalize(installed .. '/aforesaid'))
  end
  if program == '' and config.path then
    return nil, ('vim.g.aforesaid.path names %s, which is not a program.'):format(config.path)
  elseif program == '' then
    return nil,
      "The aforesaid program was not found. Run 'go run ./cmd/aforesaid install' in a clone of its repository, "
        .. 'or set vim.g.aforesaid.path.'
  end
  local home = config.home and '--home=' .. vim.fs.normalize(config.home) or nil
  return vim.list_extend({ program, home }, args or { 'rpc', '--stdio' })
end

---@param ended aforesaid.Connection
local function fail_waiting(ended)
  if connection == ended then
    connection = nil
  end
  local waiting = ended.waiting
  ended.waiting = {}
  for _, callback in pairs(waiting) do
    callback('The daemon did not answer. Try again, or see :checkhealth aforesaid.')
  end
end

---@return boolean
function M.connected()
  return connection ~= nil and not connection.client.is_closing()
end

---@return aforesaid.Connection? connection
---@return string? problem
local function connect()
  if M.connected() then
    return connection
  end
  local command, problem = M.command()
  if not command then
    return nil, problem
  end
  local new = { waiting = {} }
  ---@diagnostic disable-next-line: missing-fields
  local ok, client = pcall(vim.lsp.rpc.start, command, {
    notification = function(method, params)
      if
        method --[[@as string]]
        == 'memory/notice'
      then
        announce(params)
      end
    end,
    on_exit = vim.schedule_wrap(function()
      fail_waiting(new)
    end),
  })
  if not ok then
    return nil, ('%s could not be run. See :checkhealth aforesaid.'):format(command[1])
  end
  new.client = client
  connection = new
  M.request('memory/subscribe', {}, function() end) -- without it, views only stop being live
  return connection
end

---Calls a method of the daemon, which is started if need be.
---@param method string
---@param params table
---@param callback aforesaid.Callback called once, on the main loop, unless the request is cancelled
---@return fun() cancel
function M.request(method, params, callback)
  local used, problem = connect()
  local sent, id
  if used then
    ---@diagnostic disable-next-line: param-type-mismatch
    sent, id = used.client.request(method, next(params) and params or vim.empty_dict(), function(err, result)
      if used.waiting[id] then
        used.waiting[id] = nil
        callback(err and err.message, result, err and err.code)
      end
    end)
  end
  if not (used and sent and id) then
    callback(problem or 'The daemon has stopped. Try again.')
    return function() end
  end
  used.waiting[id] = callback
  return function()
    if used.waiting[id] then
      used.waiting[id] = nil
      used.client.notify('$/cancelRequest', { id = id })
    end
  end
end

---Ends the bridge. The daemon goes on, and the next request connects again.
function M.stop()
  if connection then
    connection.client.terminate()
    fail_waiting(connection)
  end
end

vim.api.nvim_create_autocmd('VimLeavePre', {
  group = vim.api.nvim_create_augroup('aforesaid.rpc', {}),
  callback = function()
    if connection then
      connection.client.terminate()
    end
  end,
})

return M
