#!lua flags=allow-oom
-- A node's heartbeat in one bucket. An idle bucket is not written to. But the first line declares a
-- script that may write, so a Redis that refuses writes refuses this, and the node knows.
--
-- A node that falls silent may be frozen or cut off, and its players cannot act until they notice.
-- So playing time stands until it is heard again, or they have had time to move to another node.
--
-- KEYS  clock, deadlines, outbox, nodes
-- ARGV  the node, 1 if it has players online, then outbox entries that the directory now has
-- Returns the playing time, the number of matches not over, matches past their deadline, and
-- outbox entries that their own node seems to have dropped.
--include clock
local MOST, BEAT_EVERY, DROPPED_AFTER = 256, 80, 1000
local NOTE_EVERY, SILENT_AFTER, MOVED_AFTER = 200, 700, 12000

if #ARGV > 2 then
  redis.call('ZREM', KEYS[3], unpack(ARGV, 3))
end
local live = redis.call('ZCARD', KEYS[2])
if live == 0 then
  redis.call('DEL', KEYS[4])
else
  if ARGV[2] ~= '1' then
    redis.call('ZREM', KEYS[4], ARGV[1])
  elseif math.abs(wall - (redis.call('ZSCORE', KEYS[4], ARGV[1]) or 0)) >= NOTE_EVERY then
    redis.call('ZADD', KEYS[4], wall, ARGV[1])
  end
  redis.call('ZREMRANGEBYSCORE', KEYS[4], '-inf', wall - MOVED_AFTER)
  if redis.call('ZCOUNT', KEYS[4], '-inf', wall - SILENT_AFTER) > 0 then
    grace_ends = math.max(grace_ends, wall + SILENT_AFTER)
  end
end
if live > 0 and (silence >= BEAT_EVERY or silence < 0) then
  beat()
end
return {
  playing,
  live,
  redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', playing, 'LIMIT', 0, MOST),
  redis.call('ZRANGEBYSCORE', KEYS[3], '-inf', wall - DROPPED_AFTER, 'LIMIT', 0, MOST),
}
