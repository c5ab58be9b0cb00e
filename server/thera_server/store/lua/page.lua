-- Finds the entries for a page of matches, at a cost that does not grow with the index. Private
-- matches come only from the viewer's own index, so no entry gives away one that is hidden.
--
-- KEYS  the index that is listed, then the viewer's if there is a viewer
-- ARGV  a game or '', a status or '0', the entry to start before or '', how many are wanted, and
--       1 if the listed index is another player's
-- Returns entries in no order, among which are the newest that are wanted. Another player may have
-- no part in some of the private ones.
local game, status, size = ARGV[1], ARGV[2], tonumber(ARGV[4])
local before = ARGV[3] == '' and '~' or ARGV[3]

local function newest(key, upper, lower, count)
  return redis.call('ZREVRANGEBYLEX', key, upper, lower, 'LIMIT', 0, count)
end

-- Skips to and fro between the two indexes, so the shorter one sets the cost.
local function newest_shared(upper, lower)
  local members = {}
  while #members < size do
    local theirs = newest(KEYS[1], upper, lower, 1)[1]
    local ours = theirs and newest(KEYS[2], '[' .. theirs, lower, 1)[1]
    if not ours then
      break
    end
    members[#members + 1], upper = ours, '(' .. ours
  end
  return members
end

-- Once a page's worth is newer than some time, nothing older is needed.
local entries, oldest_needed = {}, 0
local function take(key, kind, is_shared)
  local upper, lower = '(' .. kind .. before, '[' .. kind .. string.format('%011x', oldest_needed)
  local members = is_shared and newest_shared(upper, lower) or newest(key, upper, lower, size)
  for _, member in ipairs(members) do
    entries[#entries + 1] = string.sub(member, #kind + 1)
  end
  if #members == size then
    oldest_needed = tonumber(string.sub(entries[#entries], 1, 11), 16)
  end
end

local function take_each_kind(key, access, is_shared)
  local upper, lower = '+', '-'
  if game ~= '' then
    upper, lower = '(' .. game .. '!', '[' .. game .. ' '
  end
  while true do
    local member = newest(key, upper, lower, 1)[1]
    if not member then
      return
    end
    local kind, its_status, its_access = string.match(member, '^(.* (%d+) (.) )')
    if its_access == access and (status == '0' or status == its_status) then
      take(key, kind, is_shared)
    end
    upper = '(' .. kind
  end
end

take_each_kind(KEYS[1], '+', false)
if KEYS[2] then
  take_each_kind(KEYS[2], '-', ARGV[5] == '1')
end
return entries
