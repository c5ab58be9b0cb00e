#!lua flags=allow-oom
-- A node's heartbeat in the directory. Takes the players of dead nodes offline.
--
-- KEYS  nodes, online, bots, terms, editions
-- ARGV  the node; 'busy', 'idle' (it has no players, seeks or added games) or 'gone'; its editions
-- Returns 1 if a busy node had been given up for dead, and so must announce its players again.
--include now
local DEAD_AFTER = 5000

local forgotten = 0
if ARGV[2] == 'busy' then
  forgotten = redis.call('ZADD', KEYS[1], wall, ARGV[1])
  if (redis.call('HGET', KEYS[5], ARGV[1]) or '') ~= ARGV[3] then
    redis.call('HSET', KEYS[5], ARGV[1], ARGV[3])
  end
elseif ARGV[2] == 'gone' then
  redis.call('ZADD', KEYS[1], 'XX', 0, ARGV[1])
end

local dead = {}
for _, node in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', wall - DEAD_AFTER)) do
  dead[node] = true
  redis.call('ZREM', KEYS[1], node)
  redis.call('HDEL', KEYS[5], node)
end
if next(dead) then
  for _, entry in ipairs(redis.call('ZRANGE', KEYS[2], 0, -1)) do
    local player, node = string.match(entry, '(%S+) (%S+)')
    if dead[node] then
      redis.call('ZREM', KEYS[2], entry)
      if string.match(redis.call('HGET', KEYS[3], player) or '', '^%S+') == node then
        redis.call('HDEL', KEYS[3], player)
        redis.call('HDEL', KEYS[4], player)
      end
    end
  end
end
return forgotten
