#!lua flags=allow-oom
-- Notes the name under which a piece is about to be written, so that a crash leaves no file behind.
--
-- KEYS  the author's pieces, the unused pieces, the stray files
-- ARGV  the author, the digest, the name, the size, and the most bytes to allow them, or 0 for any
-- Returns 'stored' if the author has the piece already, or else 'quota' or 'write'.
--include piece
if entry_of(ARGV[2]) then
  redis.call('ZADD', KEYS[2], 'XX', wall, member(ARGV[2]))
  return 'stored'
end
local quota = tonumber(ARGV[5])
if quota > 0 and (redis.call('HGET', KEYS[1], 'bytes') or 0) + weight(ARGV[4]) > quota then
  return 'quota'
end
redis.call('ZADD', KEYS[3], wall, ARGV[3])
return 'write'
