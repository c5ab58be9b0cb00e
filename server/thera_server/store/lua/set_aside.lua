#!lua flags=allow-oom
-- Stops the clock of a match whose log is damaged or missing. The log itself is not touched.
--
-- KEYS  deadlines, listeners, the log
-- ARGV  the match, and its log as it was read: '' if there was none
-- Returns 1 if it had a deadline. Does nothing if the log has changed, as when it has just been made.
local log = redis.pcall('GET', KEYS[3])
if (type(log) == 'string' and log or '') ~= ARGV[2] then
  return 0
end
redis.call('HDEL', KEYS[2], ARGV[1])
return redis.call('ZREM', KEYS[1], ARGV[1])
