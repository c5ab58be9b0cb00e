#!lua flags=allow-oom
-- Appends an entry to a tournament's log, if the log ends as its node believes. So a repeat of this
-- call appends nothing. The tournament goes on the agenda, where it stays until it has been indexed.
--
-- KEYS  the log, the agenda, its organiser's open tournaments
-- ARGV  the tournament, the log's length, its last entry's mark, the new entry's mark, its text, and
--       the most open tournaments that an organiser may have
-- Returns the entry's head (its mark and the time), or 'conflict' or 'limit'.
--include now
local length = redis.call('LLEN', KEYS[1])
if length ~= tonumber(ARGV[2]) then
  return 'conflict'
elseif length > 0 then
  if string.sub(redis.call('LINDEX', KEYS[1], -1), 1, #ARGV[3]) ~= ARGV[3] then
    return 'conflict'
  end
elseif redis.call('SCARD', KEYS[3]) >= tonumber(ARGV[6]) then
  return 'limit'
else
  redis.call('SADD', KEYS[3], ARGV[1])
end
local head = ARGV[4] .. struct.pack('>I6', wall)
redis.call('RPUSH', KEYS[1], head .. ARGV[5])
redis.call('ZADD', KEYS[2], 0, ARGV[1])
return head
