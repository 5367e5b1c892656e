-- The window of hits. There is one, like the quickfix window.

local buffer = require('aforesaid.buffer')
local page = require('aforesaid.page')
local rpc = require('aforesaid.rpc')
local text = require('aforesaid.text')

local M = {}

---@class aforesaid.Query
---@field title string
---@field empty string what to say if there is no hit
---@field method string one that returns `hits` and `next_cursor`
---@field params table
---@field live boolean whether new memories reload it; a ranking should hold still

local name = 'aforesaid://hits'

---@type aforesaid.Query?
local query
local pages = 1
local cancel = function() end
---What each line stands for.
---@type table<integer, aforesaid.Hit|'more'>
local targets = {}

---Returns the snippet's bytes after `at` and up to `last`, with the matches marked.
---@param hit aforesaid.Hit
---@param at integer
---@param last integer
---@param group? string the highlight of what does not match
---@return aforesaid.Line
local function marked(hit, at, last, group)
  local pieces = {}
  local function add(to, highlight)
    to = math.max(at, math.min(to, last))
    if to > at then
      table.insert(pieces, { (text.plain(hit.snippet:sub(at + 1, to)):gsub('[ \t\n]+', ' ')), highlight })
    end
    at = to
  end
  for _, span in ipairs(hit.highlights or {}) do
    add(span.start, group)
    add(span['end'], 'AforesaidMatch')
  end
  add(last, group)
  return pieces
end

---Returns a hit's two lines. A title that the snippet starts with is shown once.
---@param hit aforesaid.Hit
---@return aforesaid.Line heading
---@return aforesaid.Line body
local function rows(hit)
  local prefix = hit.title .. ' → '
  local repeated = vim.startswith(hit.snippet, prefix)
  local heading = repeated and marked(hit, 0, #hit.title, 'AforesaidTitle')
    or { { text.line(hit.title, 60), 'AforesaidTitle' } }
  table.insert(heading, { '  ' .. text.origin(hit), 'AforesaidDetail' })
  return heading, vim.list_extend({ { '  ' } }, marked(hit, repeated and #prefix or 0, #hit.snippet))
end

---@param buf integer
---@param hits aforesaid.Hit[]
---@param footer? { [1]: string, [2]: string }
---@param more? boolean
local function draw(buf, hits, footer, more)
  local lines = {
    {
      { assert(query).title, 'AforesaidHeading' },
      { '   <CR> open  p preview  R resume  m mute  r reload  q close', 'AforesaidDetail' },
    },
  }
  targets = {}
  local function add(line, target)
    table.insert(lines, line)
    targets[#lines] = target
  end
  for _, hit in ipairs(hits) do
    local heading, body = rows(hit)
    add(heading, hit)
    add(body, hit)
  end
  if footer then
    add({ footer }, more and 'more' or nil)
  end
  buffer.draw(buf, lines)
end

---Reads every open page afresh, and keeps the cursor on its memory.
---@param buf integer
local function load(buf)
  local asked, hits = assert(query), {}
  local function fetch(n, cursor)
    cancel = rpc.request(asked.method, vim.tbl_extend('force', asked.params, { cursor = cursor }), function(err, result)
      if not vim.api.nvim_buf_is_loaded(buf) then
        return
      elseif err then
        return draw(buf, {}, { text.line(err), 'AforesaidError' })
      end
      vim.list_extend(hits, result.hits)
      if result.next_cursor and n < pages then
        return fetch(n + 1, result.next_cursor)
      end
      local win = vim.fn.bufwinid(buf)
      local row = win ~= -1 and vim.api.nvim_win_get_cursor(win)[1] or 0
      local before = targets[row]
      local footer = result.next_cursor and 'Show more' or #hits == 0 and asked.empty
      draw(buf, hits, footer and { footer, 'AforesaidDetail' } or nil, result.next_cursor ~= nil)
      for index, hit in ipairs(hits) do
        if type(before) == 'table' and before.id == hit.id and index ~= math.floor(row / 2) then
          vim.api.nvim_win_set_cursor(win, { 2 * index, 0 })
        end
      end
    end)
  end
  cancel()
  fetch(1)
end

---Opens the memory under the cursor in the window that the user came from.
---@param buf integer
---@param stay boolean whether the cursor stays in the list
local function choose(buf, stay)
  local target, list = targets[vim.fn.line('.')], vim.api.nvim_get_current_win()
  if target == 'more' then
    pages = pages + 1
    load(buf)
  elseif type(target) == 'table' then
    local win = vim.fn.win_getid(vim.fn.winnr('#'))
    local previous = win ~= 0 and win ~= list and vim.bo[vim.api.nvim_win_get_buf(win)]
    local replaceable = previous and (previous.buftype == '' or previous.filetype == 'aforesaid')
    if replaceable and not vim.wo[win].winfixbuf then
      vim.api.nvim_set_current_win(win)
    else
      vim.cmd('aboveleft split')
    end
    page.open(target.id)
    if stay then
      vim.api.nvim_set_current_win(list)
    end
  end
end

---@param buf integer
local function toggle_muted(buf)
  local hit = targets[vim.fn.line('.')]
  if type(hit) == 'table' then
    require('aforesaid').mute(hit.id, not hit.muted, function()
      load(buf)
    end)
  end
end

local function resume()
  local hit = targets[vim.fn.line('.')]
  if type(hit) == 'table' then
    require('aforesaid').resume(hit.id)
  end
end

---Moves by whole hits, each of which has two lines.
---@param direction 1|-1
local function step(direction)
  local row = 2 * (math.floor(vim.fn.line('.') / 2) + direction * vim.v.count1)
  vim.fn.cursor(math.max(2, math.min(row, vim.fn.line('$'))), 1)
end

---Fills the buffer, for :edit too.
---@param buf integer
function M.read(buf)
  buffer.prepare(buf, 'aforesaid-hits')
  vim.bo[buf].bufhidden = 'wipe'
  -- stylua: ignore
  buffer.map(buf, {
    ['<CR>'] = { 'Open the memory', function() choose(buf, false) end },
    p = { 'Preview the memory', function() choose(buf, true) end },
    R = { 'Resume its session', resume },
    m = { 'Mute or unmute the memory', function() toggle_muted(buf) end },
    r = { 'Reload', function() vim.cmd.edit() end },
    q = { 'Close', function() vim.api.nvim_buf_delete(buf, {}) end },
    ['<Tab>'] = { 'Next memory', function() step(1) end },
    ['<S-Tab>'] = { 'Previous memory', function() step(-1) end },
  })
  if not query then -- restored with a session
    return buffer.draw(buf, { { { 'Search with :Aforesaid', 'AforesaidDetail' } } })
  end
  buffer.follow(buf, function(notice)
    return notice.type == 'refresh' or query.live and notice.type ~= 'injection'
  end, function()
    load(buf)
  end)
  draw(buf, {}, { 'Asking…', 'AforesaidDetail' })
  load(buf)
end

---@param asked aforesaid.Query
function M.open(asked)
  query, pages = asked, 1
  local existing = vim.fn.bufnr('^' .. name .. '$')
  if existing ~= -1 then
    vim.api.nvim_buf_delete(existing, {})
  end
  vim.cmd(('silent keepalt botright %dsplit %s'):format(math.max(6, math.floor(vim.o.lines * 0.4)), name))
  vim.cmd('setlocal cursorline winfixheight')
  vim.fn.cursor(2, 1)
end

return M
