#!lua flags=allow-oom
-- Puts a player online at a node, or takes them off, and settles whose Play stream is the newest.
--
-- KEYS  nodes, online, bots, terms
-- ARGV  the node, the prefix of notice channels, the player, 1 if they have streams at this node,
--       their Play stream's entry or '', 1 if that stream is new and so replaces any other, and its terms
-- Returns the entry of the Play stream that stands, or ''.
--include now
local node, player, entry = ARGV[1], ARGV[3], ARGV[5]

if ARGV[4] == '1' then
  redis.call('ZADD', KEYS[1], 'NX', wall, node)
  redis.call('ZADD', KEYS[2], 0, player .. ' ' .. node)
else
  redis.call('ZREM', KEYS[2], player .. ' ' .. node)
end

local standing = redis.call('HGET', KEYS[3], player) or ''
local holder = string.match(standing, '^%S+')
if holder and holder ~= node then
  if ARGV[6] ~= '1' then
    return standing
  end
  redis.call('SPUBLISH', ARGV[2] .. holder, player .. '\n')
end
if entry == '' then
  redis.call('HDEL', KEYS[3], player)
  redis.call('HDEL', KEYS[4], player)
elseif entry ~= standing or redis.call('HGET', KEYS[4], player) ~= ARGV[7] then
  redis.call('HSET', KEYS[3], player, entry)
  redis.call('HSET', KEYS[4], player, ARGV[7])
end
return entry
