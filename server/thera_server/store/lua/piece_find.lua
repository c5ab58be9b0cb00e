#!lua flags=allow-oom
-- Looks up pieces that their author is about to use. Those that are unused get another day.
--
-- KEYS  the author's pieces, the unused pieces
-- ARGV  the author, then digests
-- Returns each piece's entry, or nothing in its place.
--include piece
local entries = {}
for i = 2, #ARGV do
  entries[i - 1] = redis.call('HGET', KEYS[1], ARGV[i])
  redis.call('ZADD', KEYS[2], 'XX', wall, member(ARGV[i]))
end
return entries
