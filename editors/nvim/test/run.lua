-- Drives the plugin against the real daemon. .ci/editors runs it, with `nvim --clean -l` in an empty home.

local user = assert(vim.uv.fs_realpath(assert(vim.env.HOME)))
assert(vim.env.AFORESAID_TEST_HOME == vim.env.HOME, 'This test fills $HOME. Run it through .ci/editors.')
local root = vim.fs.dirname(vim.fs.dirname(vim.fn.fnamemodify(arg[0], ':p')))
local project = user .. '/ledger'
local transcript = user .. '/.claude/projects/ledger/0c1d7a52-6f4e-4b57-9d0a-3f1f6c2e8b11.jsonl'

vim.fn.mkdir(project, 'p')
vim.fn.mkdir(vim.fs.dirname(transcript), 'p')
vim.fn.chdir(project)
vim.opt.runtimepath:prepend(root)
vim.cmd('runtime plugin/aforesaid.lua')
vim.o.modeline = true -- off by default for root

local messages = {} ---@type string[]
---@diagnostic disable-next-line: duplicate-set-field
vim.notify = function(message)
  table.insert(messages, message)
end

local records = 0

---Appends an exchange in which Claude Code edits a file.
---@param prompt string
---@param reply string
---@param file string
local function say(prompt, reply, file)
  local id = 'call' .. records
  local edit = { type = 'tool_use', id = id, name = 'Edit', input = { file_path = project .. '/' .. file } }
  local lines = vim.tbl_map(function(message)
    records = records + 1
    return vim.json.encode({
      type = message.role,
      uuid = 'record' .. records,
      sessionId = vim.fn.fnamemodify(transcript, ':t:r'),
      cwd = project,
      timestamp = os.date('!%Y-%m-%dT%H:%M:%SZ', 1741942800 + records),
      message = message,
    })
  end, {
    { role = 'user', content = prompt },
    { role = 'assistant', content = { edit } },
    { role = 'user', content = { { type = 'tool_result', tool_use_id = id, content = 'Updated' } } },
    { role = 'assistant', content = { { type = 'text', text = reply } } },
  })
  vim.fn.writefile(lines, transcript, 'a')
end

---@param ... string
---@return string stdout
local function cli(...)
  local result = vim.system({ 'aforesaid', ... }):wait()
  assert(result.code == 0, result.stderr)
  return result.stdout
end

---@return string
local function screen()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n')
end

---Waits until the current buffer, or what `source` returns, has some text.
---@param wanted string
---@param source? fun(): string
local function see(wanted, source)
  source = source or screen
  local found = vim.wait(60000, function()
    return source():find(wanted, 1, true) ~= nil
  end, 10)
  assert(found, ('wanted %q in:\n%s'):format(wanted, source()))
end

---@param wanted string
local function hear(wanted)
  see(wanted, function()
    return table.concat(messages, '\n')
  end)
end

---@param keys string
local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'xt', false)
end

local function equal(got, wanted)
  assert(vim.deep_equal(got, wanted), ('got %s, wanted %s'):format(vim.inspect(got), vim.inspect(wanted)))
end

local failures = 0

---@param name string
---@param body fun()
local function test(name, body)
  messages, vim.v.errmsg = {}, ''
  local ok, err = xpcall(function()
    body()
    equal(vim.v.errmsg, '')
  end, debug.traceback)
  io.stdout:write(ok and 'ok   ' or 'FAIL ', name, '\n', ok and '' or err .. '\n')
  failures = failures + (ok and 0 or 1)
  require('aforesaid').setup()
  vim.g.aforesaid = nil
  vim.cmd('silent! %bwipeout!')
end

say('Which database?', 'Café 池: we chose postgres.', 'db.go')
say('A hostile page', '\27[31mred\27]0;title\7 \226\128\174%{1+1} <b>\nvim: set tabstop=13 :', 'my `file`.go')
for n = 1, 35 do
  say('Step ' .. n, 'Done.', 'main.go')
end
cli('sync')

test('searches, marks the match, opens the memory and goes back', function()
  vim.cmd.edit('db.go')
  vim.cmd('Aforesaid postgres')
  see('Which database?  2025-03-14 09:00 · ledger · claude')
  local matches = {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })) do
    if mark[4].hl_group == 'AforesaidMatch' then
      vim.list_extend(matches, vim.api.nvim_buf_get_text(0, mark[2], mark[3], mark[2], mark[4].end_col, {}))
    end
  end
  equal(matches, { 'postgres' })
  equal(vim.fn.getline(3), '  Café 池: we chose postgres.')
  equal(vim.fn.line('.'), 2)

  press('<CR>')
  see('You\n  Which database?\n\nclaude\n  ▸ Edit')
  see('Café 池: we chose postgres.')
  press('q')
  equal(vim.fn.expand('%:t'), 'db.go')
end)

test('searches for a selection, and says when nothing matches', function()
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { 'open("postgres")' })
  press('fsviw:Aforesaid! search<CR>')
  see('Memories for “postgres” in this project')
  see('Which database?')
  vim.cmd('Aforesaid search zeppelin | echo')
  see('No memory matches.')
  equal(vim.fn.winnr('$'), 2)
end)

test('a newer search replaces one that is under way', function()
  vim.cmd('Aforesaid postgres')
  vim.cmd('Aforesaid hostile')
  see('A hostile page')
  assert(not screen():find('database'))
end)

test("pages through a file's history, which grows by itself", function()
  vim.cmd.edit('main.go')
  vim.cmd('Aforesaid history')
  see('Show more')
  assert(not screen():find('Step 5 '))
  press('G<CR>')
  see('Step 1 ')
  equal(vim.fn.line('$'), 1 + 2 * 35)

  press('gg<Tab><Tab>')
  say('Step 36', 'Done.', 'main.go')
  see('Step 36')
  see('Step 34 ', vim.api.nvim_get_current_line)
end)

test('stored text stays text', function()
  vim.cmd('Aforesaid history my\\ `file`.go')
  see('A hostile page')
  assert(not screen():find('\27'))
  press('<CR>')
  see('  red %{1+1} <b>\n  vim: set tabstop=13 :')
  vim.cmd('doautocmd BufEnter') -- which applies modelines
  equal({ vim.bo.tabstop, vim.bo.modifiable, vim.bo.swapfile, vim.bo.undofile }, { 8, false, false, false })
  assert(not pcall(vim.cmd.write))
end)

test('remembers a range, and a forgotten memory leaves the screen', function()
  vim.cmd.edit('retry.md')
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { 'no', '```', 'sleep(jitter)' })
  vim.cmd('2,3Aforesaid remember Keep the jitter.')
  hear('Remembered as')
  local id = messages[1]:match('as (%S+)%.')
  vim.cmd('Aforesaid show ' .. id)
  see('Keep the jitter.\n\nFrom retry.md:2-3:\n\n````markdown\n```\nsleep(jitter)\n````')
  cli('forget', '--yes', id)
  see('There is no such memory')
end)

test('mutes from the list, and unmutes the open memory', function()
  vim.cmd('Aforesaid postgres')
  see('Which database?')
  press('m')
  see('claude · muted')
  equal(vim.json.decode(cli('search', '--json', 'postgres')).hits[1].muted, true)
  press('<CR>')
  see('You\n  Which database?')
  vim.cmd('Aforesaid unmute')
  hear('Unmuted')
  equal(vim.json.decode(cli('search', '--json', 'postgres')).hits[1].muted, nil)
  vim.cmd('Aforesaid mute zzzzzzzz')
  hear('no memory has the id')
end)

test('reports a daemon that dies under a request, and then starts another', function()
  vim.cmd('Aforesaid postgres')
  see('Which database?')
  local pid = vim.json.decode(cli('status', '--json')).pid
  vim.uv.kill(pid, 'sigstop')
  press('r')
  vim.uv.kill(pid, 'sigkill')
  see('The daemon did not answer')
  press('r')
  see('Which database?')
end)

test('resumes a session in a terminal, from a hit or from the picker', function()
  local bin, path = user .. '/agents', vim.env.PATH
  vim.fn.mkdir(bin, 'p')
  vim.fn.writefile({ '#!/bin/sh', 'echo "claude $* in ${PWD##*/}"', 'read -r _' }, bin .. '/claude')
  vim.fn.setfperm(bin .. '/claude', 'rwx------')
  vim.env.PATH = bin .. ':' .. path
  local resumed = ('claude --resume %s in ledger'):format(vim.fn.fnamemodify(transcript, ':t:r'))
  vim.cmd('Aforesaid postgres')
  see('Which database?')
  press('R')
  see(resumed)
  equal(vim.bo.buftype, 'terminal')
  vim.cmd('Aforesaid resume chose postgres')
  see('match 1 of')
  vim.fn.chansend(vim.bo.channel, '\r')
  see(resumed)
  vim.env.PATH = path
end)

test('says what to do about mistakes', function()
  vim.cmd('Aforesaid history')
  hear('This buffer has no file')
  vim.cmd('Aforesaid show a|b')
  hear('Give the id')
  vim.cmd('Aforesaid remember')
  hear('Give the text')
  require('aforesaid').setup({ path = '/nowhere/aforesaid' })
  vim.cmd('Aforesaid postgres')
  see('names /nowhere/aforesaid, which is not a program')
end)

test(':checkhealth', function()
  vim.cmd('silent checkhealth aforesaid')
  see('answers from ' .. user)
  vim.cmd.bwipeout()
  require('aforesaid').setup({ home = transcript .. '/home' })
  vim.cmd('silent checkhealth aforesaid')
  see('not a directory')
end)

test('completion, help and times', function()
  equal(vim.fn.getcompletion('Aforesaid s', 'cmdline'), { 'search', 'show' })
  vim.fn.mkdir(user .. '/help/doc', 'p')
  vim.uv.fs_copyfile(root .. '/doc/aforesaid.txt', user .. '/help/doc/aforesaid.txt')
  vim.opt.runtimepath:append(user .. '/help')
  vim.cmd.helptags(user .. '/help/doc')
  vim.cmd.help(':Aforesaid-history')
  see('*:Aforesaid-history*', vim.api.nvim_get_current_line)
  local local_time = require('aforesaid.text').local_time
  equal({ local_time('2024-02-29T23:30:01.5-01:30'), local_time('0001-01-01T00:00:00Z') }, { '2024-03-01 01:00', '' })
end)

os.exit(failures == 0 and 0 or 1, true)
