#!lua flags=allow-oom
-- Replaces a ladder, unless its journal has a match that the new ratings lack, or is another's.
--
-- KEYS  the journal, stale ladders, the ladder's ratings, the ladder
-- ARGV  the attempt's token, the journal's length, the ladder's name, then for each player their
--       name, rating and score
-- Returns 1 if that was done.
if redis.call('LINDEX', KEYS[1], 0) ~= ARGV[1] or redis.call('LLEN', KEYS[1]) ~= tonumber(ARGV[2]) then
  return 0
end
redis.call('DEL', KEYS[1], KEYS[3], KEYS[4])
redis.call('SREM', KEYS[2], ARGV[3])
for i = 4, #ARGV, 3 do
  redis.call('HSET', KEYS[3], ARGV[i], ARGV[i + 1])
  redis.call('ZADD', KEYS[4], ARGV[i + 2], ARGV[i])
end
return 1
