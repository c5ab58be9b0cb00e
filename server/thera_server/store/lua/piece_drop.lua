#!lua flags=allow-oom
-- Takes a piece from its author if it has been unused for long enough. Its file becomes a stray.
--
-- KEYS  the author's pieces, the unused pieces, the stray files
-- ARGV  the author, the digest, the wall time since which it must have been unused
--include piece
local since = redis.call('ZSCORE', KEYS[2], member(ARGV[2]))
if since and tonumber(since) <= tonumber(ARGV[3]) then
  local name, size = entry_of(ARGV[2])
  redis.call('ZREM', KEYS[2], member(ARGV[2]))
  if name then
    redis.call('HDEL', KEYS[1], ARGV[2])
    redis.call('ZADD', KEYS[3], 0, name)
    count_bytes(size, -1)
  end
end
return 1
