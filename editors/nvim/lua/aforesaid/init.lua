local list = require('aforesaid.list')
local rpc = require('aforesaid.rpc')
local text = require('aforesaid.text')

local M = {}

local page_size = 30

---Returns the file of the current buffer, if it has one.
---@return string?
local function current_file()
  local name = vim.api.nvim_buf_get_name(0)
  return vim.bo.buftype == '' and name ~= '' and not name:find('^%a[%w+.-]+://') and name or nil
end

---Returns the folder from which the daemon should work out the project.
---@return string
local function current_folder()
  local file = current_file()
  return file and vim.fs.dirname(file) or vim.fn.getcwd()
end

---Sets `vim.g.aforesaid`, for plugin managers that expect this function.
---@param config? aforesaid.Config
function M.setup(config)
  vim.g.aforesaid = vim.tbl_extend('force', vim.g.aforesaid or {}, config or {})
  rpc.stop()
end

---Lists the memories that match, or with no query the latest.
---@param query? string
---@param opts? { scope?: 'all'|'project' }
function M.search(query, opts)
  query = vim.trim(query or '')
  local scope = opts and opts.scope or 'all'
  local latest = query == ''
  list.open({
    title = (latest and 'Latest memories' or ('Memories for “%s”'):format(text.line(query, 50)))
      .. (scope == 'project' and ' in this project' or ''),
    empty = latest and 'No memories yet.' or 'No memory matches.',
    method = 'memory/search',
    -- An empty query needs a filter.
    params = {
      query = query,
      k = page_size,
      cwd = current_folder(),
      scope = scope,
      since = latest and '1970-01-01T00:00:00Z' or nil,
    },
    live = latest,
  })
end

---Lists what agents did with a file, newest first.
---@param path? string the current buffer's by default
function M.history(path)
  path = path and vim.fn.fnamemodify(path, ':p') or current_file()
  if not path then
    return text.warn('This buffer has no file. Name one: :Aforesaid history FILE')
  end
  list.open({
    title = 'History of ' .. text.line(vim.fn.fnamemodify(path, ':~:.')),
    empty = 'No agent has read or changed this file.',
    method = 'memory/file',
    params = { path = path, limit = page_size },
    live = true,
  })
end

---Opens a memory in the current window.
---@param id string
function M.show(id)
  require('aforesaid.page').open(id)
end

---Runs `aforesaid open` in a terminal, in a new tab page.
---@param wanted? string the id of a session or of one of its memories, or else words for the picker
function M.resume(wanted)
  local command, problem = rpc.command({ 'open', '--', wanted ~= '' and wanted or nil })
  if not command then
    return text.warn(assert(problem))
  end
  local folder = current_folder()
  vim.cmd.tabnew()
  ---@diagnostic disable-next-line: deprecated
  local start = vim.fn.has('nvim-0.11') == 1 and vim.fn.jobstart or vim.fn.termopen
  start(command, { term = true, cwd = vim.fn.isdirectory(folder) == 1 and folder or nil })
  vim.cmd.startinsert()
end

---Writes a note in the current project.
---@param note string
---@param kind? 'fact'|'decision'|'diary'|'quote'|'snippet'
function M.remember(note, kind)
  rpc.request('memory/remember', { text = note, kind = kind, cwd = current_folder() }, function(err, result)
    if err then
      return text.warn(err)
    end
    vim.notify(('Remembered as %s.'):format(text.line(result.id)))
  end)
end

---Stops a memory from being recalled, or with `muted` false lets it be again.
---@param id string
---@param muted? boolean
---@param done? fun() called once it has succeeded
function M.mute(id, muted, done)
  rpc.request('memory/mute', { id = id, muted = muted }, function(err, result)
    if err then
      return text.warn(err)
    end
    vim.notify(('%s %s.'):format(result.muted and 'Muted' or 'Unmuted', text.line(result.id)))
    if done then
      done()
    end
  end)
end

M.request = rpc.request

return M
