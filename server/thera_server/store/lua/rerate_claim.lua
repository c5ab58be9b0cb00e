#!lua flags=allow-oom
-- Begins a ladder's journal, unless another node is rating that ladder anew.
--
-- KEYS  the journal
-- ARGV  a token for this attempt, and for how many milliseconds it holds
-- Returns 1 if the journal is now the caller's.
if redis.call('EXISTS', KEYS[1]) == 1 then
  return 0
end
redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 1
