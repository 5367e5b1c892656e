-- Whatever the daemon sends passes through here on its way to the screen.

local M = {}

---@class aforesaid.Hit
---@field id string
---@field kind string
---@field agent string
---@field project string
---@field time string
---@field title string
---@field snippet string
---@field highlights? { start: integer, end: integer }[] byte offsets into the snippet
---@field muted? boolean
---@field note? { kind: string, superseded_by?: string }

local removed = {
  '\27%[[0-?]*[ -/]*[@-~]', -- CSI
  '\27%][^\7\27\n]*\7', -- OSC, ended by BEL
  '\27[%]PX^_][^\27\n]*\27\\', -- any control string, ended by ST
  '[%z\1-\8\11-\31\127]',
  '\194[\128-\159]', -- C1 controls
  '\226\128[\170-\174]', -- bidirectional overrides
  '\226\129[\166-\169]', -- and isolates
}

---Removes escape sequences and controls, which would act once yanked into a terminal.
---@param s string
---@return string
function M.plain(s)
  for _, pattern in ipairs(removed) do
    s = s:gsub(pattern, '')
  end
  return s
end

---Returns `plain(s)` on one line, of at most `max` characters.
---@param s string
---@param max? integer
---@return string
function M.line(s, max)
  s = vim.trim((M.plain(s):gsub('[ \t\n]+', ' ')))
  if max and vim.fn.strchars(s) > max then
    return vim.fn.strcharpart(s, 0, max - 1) .. '…'
  end
  return s
end

---@param time string in RFC 3339
---@return string local the same moment as a local date and time, or '' if it is unknown
function M.local_time(time)
  local y, m, d, hour, min, zone = time:match('^(%d+)-(%d+)-(%d+)T(%d+):(%d+):[%d.]+(.*)$')
  if not y or tonumber(y) < 1970 then
    return ''
  end
  -- os.time knows only the local zone, so count the days here. Years start in March, to put leap days last.
  y, m = tonumber(y) - (tonumber(m) <= 2 and 1 or 0), (tonumber(m) + 9) % 12
  local leaps = math.floor(y / 4) - math.floor(y / 100) + math.floor(y / 400)
  local days = 365 * y + leaps + math.floor((153 * m + 2) / 5) + d - 719469
  local sign, zone_hour, zone_min = zone:match('^([+-])(%d+):(%d+)$')
  local offset = sign and (sign .. '1') * (zone_hour * 60 + zone_min) or 0
  return os.date('%Y-%m-%d %H:%M', ((days * 24 + hour) * 60 + min - offset) * 60) --[[@as string]]
end

---Says when, where and from whom a memory is.
---@param hit aforesaid.Hit
---@return string
function M.origin(hit)
  local kind = hit.note and (hit.note.superseded_by and 'superseded ' or '') .. hit.note.kind or hit.kind
  local parts = { M.local_time(hit.time), hit.project, hit.agent, kind ~= 'exchange' and kind or '', hit.id }
  if hit.muted then
    table.insert(parts, #parts, 'muted')
  end
  return M.line(table.concat(
    vim.tbl_filter(function(part)
      return part ~= ''
    end, parts),
    ' · '
  ))
end

---@param message string
function M.warn(message)
  vim.notify('aforesaid: ' .. M.line(message), vim.log.levels.WARN)
end

return M
