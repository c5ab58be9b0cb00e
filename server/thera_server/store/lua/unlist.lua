#!lua flags=allow-oom
-- Forgets a summary that is ahead of its match's log, so that the match can be listed anew.
--
-- KEYS  summaries, ended, reopened
-- ARGV  the match, the summary as it was read (without its head), and 1 if ratings rest on it
local stored = redis.call('HGET', KEYS[1], ARGV[1])
if stored and string.sub(stored, 6) == ARGV[2] then
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('ZREM', KEYS[2], ARGV[1])
  if ARGV[3] == '1' then
    redis.call('SADD', KEYS[3], ARGV[1])
  end
end
