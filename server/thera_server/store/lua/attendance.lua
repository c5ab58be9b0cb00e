-- Looks up how players are online.
--
-- KEYS  online, bots, terms
-- ARGV  players
-- Returns for each 0 if they are offline, 1 if they have no Play stream, and otherwise its
-- terms; or 2 if its node is of a release that does not tell them.
local found = {}
for i, player in ipairs(ARGV) do
  if redis.call('HEXISTS', KEYS[2], player) == 1 then
    local node = string.match(redis.call('HGET', KEYS[2], player), '^%S+') .. ' '
    local terms = redis.call('HGET', KEYS[3], player) or ''
    found[i] = string.sub(terms, 1, #node) == node and string.sub(terms, #node + 1) or 2
  else
    found[i] = math.min(1, redis.call('ZLEXCOUNT', KEYS[1], '[' .. player .. ' ', '(' .. player .. '!'))
  end
end
return found
