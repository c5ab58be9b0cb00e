#!lua flags=allow-oom
-- Forgets a summary that is ahead of its match's log, so that the match can be listed anew.
--
-- KEYS  summaries, ended, undone, stale ladders, the ladder's journal, then the indexes that have it
-- ARGV  the match, the summary as it was read (without its head), the ladder that counts it or '',
--       and its member of indexes
local stored = redis.call('HGET', KEYS[1], ARGV[1])
if stored and string.sub(stored, 6) == ARGV[2] then
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('ZREM', KEYS[2], ARGV[1])
  for i = 6, #KEYS do
    redis.pcall('ZREM', KEYS[i], ARGV[4]) -- One damaged index must not stop the rest.
  end
  if string.byte(stored, 5) == 1 then
    redis.call('HSETNX', KEYS[3], ARGV[1], ARGV[2])
  end
  if ARGV[3] ~= '' then
    redis.call('SADD', KEYS[4], ARGV[3])
    redis.call('DEL', KEYS[5]) -- Whoever is rating the ladder anew must begin again.
  end
end
