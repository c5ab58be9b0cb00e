#!lua flags=allow-oom
-- Puts a draft in place of a tournament's log, if the log ends as its node believes and the draft is
-- whole. The draft is gone either way, so a repeat of this call does nothing.
--
-- KEYS  the log, the draft
-- ARGV  the log's length, its last entry's mark, the draft's length
if redis.call('LLEN', KEYS[1]) == tonumber(ARGV[1])
  and string.sub(redis.call('LINDEX', KEYS[1], -1), 1, #ARGV[2]) == ARGV[2]
  and redis.call('LLEN', KEYS[2]) == tonumber(ARGV[3]) then
  redis.call('RENAME', KEYS[2], KEYS[1])
  redis.call('PERSIST', KEYS[1])
else
  redis.call('UNLINK', KEYS[2])
end
