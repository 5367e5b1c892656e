-- Parses :Aforesaid.

local aforesaid = require('aforesaid')
local text = require('aforesaid.text')

local M = {}

---@alias aforesaid.Call vim.api.keyset.create_user_command.command_args

---Returns the text of the command's range: exactly what was selected, if it came from Visual mode.
---@param call aforesaid.Call
---@return string?
local function selection(call)
  if call.range == 0 then
    return nil
  end
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if call.range == 2 and first[2] == call.line1 and last[2] == call.line2 and vim.fn.visualmode() ~= '' then
    return table.concat(vim.fn.getregion(first, last, { type = vim.fn.visualmode() }), '\n')
  end
  return table.concat(vim.api.nvim_buf_get_lines(0, call.line1 - 1, call.line2, true), '\n')
end

---Returns the range as a quotation, in a fence that its text cannot close.
---@param call aforesaid.Call
---@param code string
---@return string
local function quotation(call, code)
  local fence = '```'
  while code:find(fence, 1, true) do
    fence = fence .. '`'
  end
  local name = vim.fn.expand('%:~:.')
  local lines = call.line1 == call.line2 and call.line1 or ('%d-%d'):format(call.line1, call.line2)
  local source = name == '' and '' or ('From %s:%s:\n\n'):format(name, lines)
  return ('%s%s%s\n%s\n%s'):format(source, fence, vim.bo.filetype, code, fence)
end

---Returns the id of the open memory, if there is one.
---@return string?
local function open_id()
  return vim.bo.filetype == 'aforesaid' and vim.api.nvim_buf_get_name(0):match('^aforesaid://(.*)$') or nil
end

---Returns the id that was given, or else that of the open memory, or else the word under the cursor.
---@param rest string
---@return string
local function chosen_id(rest)
  return rest ~= '' and rest or open_id() or vim.fn.expand('<cword>')
end

---@type table<string, fun(rest: string, call: aforesaid.Call)>
local subcommands = {
  search = function(rest, call)
    -- Quotes in code are not a request for an exact phrase.
    local selected = (selection(call) or ''):gsub('"', ' ')
    aforesaid.search(rest .. ' ' .. selected, { scope = call.bang and 'project' or 'all' })
  end,
  history = function(rest)
    -- Completion escapes spaces. Nothing else is expanded, since expand() runs what is in backticks.
    aforesaid.history(rest ~= '' and rest ~= '%' and rest:gsub('\\([ %%#])', '%1') or nil)
  end,
  show = function(rest)
    aforesaid.show(rest ~= '' and rest or vim.fn.expand('<cword>'))
  end,
  resume = function(rest)
    aforesaid.resume(rest ~= '' and rest or open_id())
  end,
  mute = function(rest)
    aforesaid.mute(chosen_id(rest), true)
  end,
  unmute = function(rest)
    aforesaid.mute(chosen_id(rest), false)
  end,
  remember = function(rest, call)
    local code = selection(call)
    if code then
      aforesaid.remember(vim.trim(rest .. '\n\n' .. quotation(call, code)), 'snippet')
    elseif rest ~= '' then
      aforesaid.remember(rest)
    else
      text.warn('Give the text of the note, or a range.')
    end
  end,
}

---Runs a subcommand. Any other words are a search.
---@param call aforesaid.Call
function M.run(call)
  local name, rest = call.args:match('^%s*(%S*)%s*(.-)%s*$')
  if subcommands[name] then
    subcommands[name](rest, call)
  else
    subcommands.search(call.args, call)
  end
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local name = line:match('Afo%a*!?%s+(%S+)%s')
  if name then
    return name == 'history' and vim.tbl_map(vim.fn.fnameescape, vim.fn.getcompletion(lead, 'file')) or {}
  end
  local names = vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, vim.tbl_keys(subcommands))
  table.sort(names)
  return names
end

return M
