#!lua flags=allow-oom
-- Gives an author a piece that has been written. If they have it by now, this copy stays a stray.
--
-- KEYS  the author's pieces, the unused pieces, the stray files
-- ARGV  the author, the digest, the name, the size
--include piece
if redis.call('HSETNX', KEYS[1], ARGV[2], ARGV[3] .. ' ' .. ARGV[4] .. ' 0') == 1 then
  redis.call('ZREM', KEYS[3], ARGV[3])
  redis.call('ZADD', KEYS[2], wall, member(ARGV[2]))
  count_bytes(ARGV[4], 1)
end
return 1
