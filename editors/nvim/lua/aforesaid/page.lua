-- One memory, in a buffer named aforesaid://ID. It is not given the markdown
-- filetype, whose plugins would fetch the images and follow the links in it.

local buffer = require('aforesaid.buffer')
local rpc = require('aforesaid.rpc')
local text = require('aforesaid.text')

local M = {}

---@class aforesaid.Memory : aforesaid.Hit
---@field branch? string
---@field files? string[]
---@field parts { role: string, text: string, tool?: string, input?: string, outcome?: string }[]

local not_found = -32012

---@param memory aforesaid.Memory
---@return aforesaid.Line[]
local function render(memory)
  local branch = memory.branch and ' · on ' .. text.line(memory.branch) or ''
  local lines = { { { text.origin(memory) .. branch, 'AforesaidDetail' } } }
  local function add(block, indent, group)
    for line in vim.gsplit(text.plain(block), '\n', { plain = true, trimempty = true }) do
      table.insert(lines, { { line ~= '' and indent .. line or '', group } })
    end
  end
  local speaker
  for _, part in ipairs(memory.parts) do
    local speaking = part.role == 'prompt' and (part.teammate or 'You') or (part.role == 'reply' or part.role == 'tool') and memory.agent
    table.insert(lines, {})
    if speaking and speaking ~= speaker then
      add(speaking, '', 'AforesaidHeading')
    end
    speaker = speaking
    if part.role == 'tool' then
      local failed = part.outcome == 'failed'
      local call = ('▸ %s%s  %s'):format(part.tool or 'tool', failed and ' (failed)' or '', part.input or '')
      add(call, '  ', failed and 'AforesaidError' or 'AforesaidTool')
      add(part.text, '    ', 'AforesaidDetail')
    else
      add(part.text, speaking and '  ' or '')
    end
  end
  if memory.files then
    table.insert(lines, {})
    add('Files', '', 'AforesaidHeading')
    add(table.concat(memory.files, '\n'), '  ')
  end
  return lines
end

---Goes back to the buffer that the memory replaced.
local function leave()
  local back = vim.w.aforesaid_back
  if back and vim.api.nvim_buf_is_loaded(back) then
    vim.cmd.buffer(back)
  else
    vim.cmd.bwipeout()
  end
end

---Fills the buffer, for :edit too.
---@param buf integer
function M.read(buf)
  local id = vim.api.nvim_buf_get_name(buf):match('^aforesaid://(.*)$')
  local cancel = function() end
  local function load()
    cancel()
    cancel = rpc.request('memory/get', { id = id }, function(err, memory, code)
      if vim.api.nvim_buf_is_loaded(buf) then
        err = code == not_found and 'There is no such memory. It may have been forgotten.' or err
        buffer.draw(buf, err and { { { text.line(err), 'AforesaidError' } } } or render(memory))
      end
    end)
  end
  buffer.prepare(buf, 'aforesaid')
  vim.bo[buf].bufhidden = 'unload'
  local function resume()
    require('aforesaid').resume(id)
  end
  buffer.map(buf, { q = { 'Go back', leave }, R = { 'Resume its session', resume } })
  buffer.follow(buf, function(notice)
    return notice.type == 'refresh' or notice.memory ~= nil and vim.startswith(notice.memory.id, id)
  end, load)
  load()
end

---@param id string
function M.open(id)
  if not id:find('^[%w_-]+$') then
    return text.warn('Give the id of a memory, as a search or a citation shows it.')
  end
  if not vim.startswith(vim.bo.filetype, 'aforesaid') then
    vim.w.aforesaid_back = vim.api.nvim_get_current_buf()
  end
  vim.cmd('silent hide edit aforesaid://' .. id)
end

return M
