-- Looks up how players are online.
--
-- KEYS  online, terms
-- ARGV  players
-- Returns for each the terms of their Play stream or, without one, 1 if they are online and 0 if not.
local found = {}
for i, player in ipairs(ARGV) do
  found[i] = redis.call('HGET', KEYS[2], player)
    or math.min(1, redis.call('ZLEXCOUNT', KEYS[1], '[' .. player .. ' ', '(' .. player .. '!'))
end
return found
