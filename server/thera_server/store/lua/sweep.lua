#!lua flags=allow-oom
-- A node's heartbeat in one bucket. An idle bucket is not written to. But the first line declares a
-- script that may write, so a Redis that refuses writes refuses this, and the node knows.
--
-- KEYS  clock, deadlines, outbox
-- ARGV  outbox entries that the directory now has
-- Returns the playing time, the number of matches not over, matches past their deadline, and
-- outbox entries that their own node seems to have dropped.
--include clock
local MOST, BEAT_EVERY, DROPPED_AFTER = 256, 80, 1000

if #ARGV > 0 then
  redis.call('ZREM', KEYS[3], unpack(ARGV))
end
local live = redis.call('ZCARD', KEYS[2])
if live > 0 and (silence >= BEAT_EVERY or silence < 0) then
  beat()
end
return {
  playing,
  live,
  redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', playing, 'LIMIT', 0, MOST),
  redis.call('ZRANGEBYSCORE', KEYS[3], '-inf', wall - DROPPED_AFTER, 'LIMIT', 0, MOST),
}
