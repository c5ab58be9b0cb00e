#!lua flags=allow-oom
-- Brings the lists, the agenda and the overruled matches up to date with a tournament, unless its log
-- has moved on.
--
-- KEYS  the log, summaries, overruled, stale ladders, its ladder's journal, then the keys
--       that the changes name
-- ARGV  the tournament, the log's length, its last entry's mark, its summary, as JSON the changes,
--       each [command, key index, arguments...], its ladder, then each overruled match and its ranks
-- Returns 1 if that was done.
if redis.call('LLEN', KEYS[1]) ~= tonumber(ARGV[2])
  or string.sub(redis.call('LINDEX', KEYS[1], -1), 1, #ARGV[3]) ~= ARGV[3] then
  return 0
end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[4])
for _, change in ipairs(cjson.decode(ARGV[5])) do
  redis.call(change[1], KEYS[change[2]], unpack(change, 3))
end
for i = 7, #ARGV, 2 do
  if redis.call('HGET', KEYS[3], ARGV[i]) ~= ARGV[i + 1] then
    redis.call('HSET', KEYS[3], ARGV[i], ARGV[i + 1])
    redis.call('SADD', KEYS[4], ARGV[6])
    redis.call('DEL', KEYS[5]) -- A node that is rating the ladder anew must start again.
  end
end
return 1
