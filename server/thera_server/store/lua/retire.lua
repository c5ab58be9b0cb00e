#!lua flags=allow-oom
-- Takes a match whose log has been deleted out of the directory.
--
-- KEYS  summaries, ended, retired, rating changes, then the indexes that it is in
-- ARGV  the match, 1 to keep its summary because ratings rest on it, then its member of indexes for
--       each status
local summary = redis.call('HGET', KEYS[1], ARGV[1])
if summary and ARGV[2] == '1' then
  redis.call('HSET', KEYS[3], ARGV[1], string.sub(summary, 6))
end
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[1])
redis.call('HDEL', KEYS[4], ARGV[1])
for i = 5, #KEYS do
  redis.call('ZREM', KEYS[i], unpack(ARGV, 3))
end
