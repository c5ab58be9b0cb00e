#!lua flags=allow-oom
-- Adds, changes or deletes a version, if it is as its node believes. In the same step it counts the
-- uses of its pieces, and notes whether it is pending. A repeat of this call changes nothing.
--
-- KEYS  the author's pieces, the unused pieces, the entrant's versions, the tournament's entrants,
--       the pending versions
-- ARGV  the author, the entrant, the number, the version's id, its record before and after (empty
--       for none), 1 if it is pending, and the digests that it gains and that it loses, with spaces
-- Returns 'written', 'conflict', or 'missing' if the author lacks a piece that it gains.
--include piece
local stored = redis.call('HGET', KEYS[3], ARGV[3]) or ''
local after = ARGV[6]
if stored == after then
  return 'written'
elseif stored ~= ARGV[5] then
  return 'conflict'
end
for digest in string.gmatch(ARGV[8], '%S+') do
  if not entry_of(digest) then
    return 'missing'
  end
end

local function use(digest, change)
  local name, size, uses = entry_of(digest)
  if not name then
    return
  end
  redis.call('HSET', KEYS[1], digest, string.format('%s %d %d', name, size, uses + change))
  if uses == 0 then
    redis.call('ZREM', KEYS[2], member(digest))
  elseif uses + change == 0 then
    -- What a deleted version leaves goes at once. What a change leaves may still have a reader.
    redis.call('ZADD', KEYS[2], after == '' and 0 or wall, member(digest))
  end
end

for digest in string.gmatch(ARGV[8], '%S+') do
  use(digest, 1)
end
for digest in string.gmatch(ARGV[9], '%S+') do
  use(digest, -1)
end
if after ~= '' then
  redis.call('HSET', KEYS[3], ARGV[3], after)
  redis.call('ZADD', KEYS[4], 0, ARGV[2])
elseif redis.call('HDEL', KEYS[3], ARGV[3]) == 1 and redis.call('EXISTS', KEYS[3]) == 0 then
  redis.call('ZREM', KEYS[4], ARGV[2])
end
if ARGV[7] == '1' then
  redis.call('ZADD', KEYS[5], 'NX', wall, ARGV[4])
else
  redis.call('ZREM', KEYS[5], ARGV[4])
end
return 'written'
