#!lua flags=allow-oom
-- Reads a player's open matches, and those that have ended since a mark: the id of an entry of their ends.
-- Only a player who has called this lately has that stream, and list.lua adds to none that is missing.
--
-- KEYS  the player's engagements, their list of open matches, their ends
-- ARGV  the mark, or '' for the newest
-- Returns the engagements, the list, the entries after the mark, and the mark. If the stream lacks that
-- mark, the next entry stands in, or else the newest.
local DAY = 86400000
local left = redis.call('PTTL', KEYS[3])
if left == -2 then
  redis.call('XADD', KEYS[3], '*', 'match', '')
end
if left < 30 * DAY then
  redis.call('PEXPIRE', KEYS[3], 31 * DAY)
end

local entries = ARGV[1] == '' and redis.call('XREVRANGE', KEYS[3], '+', '-', 'COUNT', 1)
  or redis.call('XRANGE', KEYS[3], ARGV[1], '+')
if #entries == 0 then -- The mark is from another store, whose clock was ahead.
  entries = redis.call('XREVRANGE', KEYS[3], '+', '-', 'COUNT', 1)
end
local mark = table.remove(entries, 1)[1]
return { redis.call('SMEMBERS', KEYS[1]), redis.call('ZRANGE', KEYS[2], 0, -1), entries, mark }
