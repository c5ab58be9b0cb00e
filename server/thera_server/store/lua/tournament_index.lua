#!lua flags=allow-oom
-- Brings the lists and the agenda up to date with a tournament, unless its log has moved on.
--
-- KEYS  the log, summaries, then the keys that the changes name
-- ARGV  the tournament, the log's length, its last entry's mark, its summary, and as JSON the
--       changes, each [command, key index, arguments...]
-- Returns 1 if that was done.
if redis.call('LLEN', KEYS[1]) ~= tonumber(ARGV[2])
  or string.sub(redis.call('LINDEX', KEYS[1], -1), 1, #ARGV[3]) ~= ARGV[3] then
  return 0
end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[4])
for _, change in ipairs(cjson.decode(ARGV[5])) do
  redis.call(change[1], KEYS[change[2]], unpack(change, 3))
end
return 1
