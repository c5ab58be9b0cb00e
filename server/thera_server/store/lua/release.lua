-- Drops the claims whose matches are listed, and old ones whose matches were never made.
--
-- KEYS  claims, summaries
--include now
local WEEK = 604800000
local claims = redis.call('HGETALL', KEYS[1])
for i = 1, #claims, 2 do
  local id, since = string.match(claims[i + 1], '(%S+) (%d+)')
  if redis.call('HEXISTS', KEYS[2], id) == 1 or wall - since > WEEK then
    redis.call('HDEL', KEYS[1], claims[i])
  end
end
