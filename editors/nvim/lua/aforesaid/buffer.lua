-- Read-only buffers of stored text.

local M = {}

---A line, as pieces of text with their highlight groups.
---@alias aforesaid.Line { [1]: string, [2]: string? }[]

local namespace = vim.api.nvim_create_namespace('aforesaid')

for group, link in pairs({
  AforesaidHeading = 'Title',
  AforesaidTitle = 'Identifier',
  AforesaidDetail = 'Comment',
  AforesaidMatch = 'Search',
  AforesaidTool = 'Special',
  AforesaidError = 'DiagnosticError',
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end

---Keeps a buffer's text off the disk, and from being taken for settings.
---@param buf integer
---@param filetype string
function M.prepare(buf, filetype)
  local options = vim.bo[buf]
  options.modeline = false
  options.buftype = 'nofile'
  options.swapfile = false
  options.undofile = false
  options.undolevels = -1
  options.buflisted = false
  options.modifiable = false
  vim.api.nvim_buf_call(buf, function()
    vim.cmd('setlocal wrap linebreak breakindent nonumber norelativenumber nolist nospell signcolumn=no colorcolumn=')
  end)
  -- Last, so that the user's ftplugin has the final say.
  options.filetype = filetype
end

---@param buf integer
---@param lines aforesaid.Line[]
function M.draw(buf, lines)
  local texts, marks = {}, {}
  for row, pieces in ipairs(lines) do
    local line = ''
    for _, piece in ipairs(pieces) do
      if piece[2] then
        table.insert(marks, { row = row - 1, from = #line, to = #line + #piece[1], group = piece[2] })
      end
      line = line .. piece[1]
    end
    texts[row] = line
  end
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, texts)
  vim.bo[buf].modifiable = false
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buf, namespace, mark.row, mark.from, { end_col = mark.to, hl_group = mark.group })
  end
end

---@param buf integer
---@param keys table<string, { [1]: string, [2]: function }> a description and an action for each key
function M.map(buf, keys)
  for key, action in pairs(keys) do
    vim.keymap.set('n', key, action[2], { buffer = buf, nowait = true, desc = action[1] })
  end
end

---Calls `reload` when the daemon tells of a change that `concerns` the buffer, at most twice a second.
---@param buf integer
---@param concerns fun(notice: { type: string, memory?: aforesaid.Hit }): boolean
---@param reload fun()
function M.follow(buf, concerns, reload)
  local due = false
  vim.api.nvim_create_autocmd('User', {
    group = vim.api.nvim_create_augroup('aforesaid.buffer.' .. buf, {}),
    pattern = 'AforesaidNotice',
    callback = function(event)
      if not vim.api.nvim_buf_is_loaded(buf) then
        return true
      end
      if not due and concerns(event.data) then
        due = true
        vim.defer_fn(function()
          due = false
          -- Only the user may start a daemon that has stopped meanwhile.
          if vim.api.nvim_buf_is_loaded(buf) and require('aforesaid.rpc').connected() then
            reload()
          end
        end, 500)
      end
    end,
  })
end

return M
