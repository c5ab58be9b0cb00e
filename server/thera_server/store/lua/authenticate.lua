-- Looks up tokens.
--
-- KEYS  players, tokens, meta
-- ARGV  tokens' hashes
-- Returns the count of revocations, then each token's account, or '' if it has none.
local found = { redis.call('HGET', KEYS[3], 'revocations') or '0' }
for i, token in ipairs(ARGV) do
  local player = redis.call('HGET', KEYS[2], token)
  found[i + 1] = player and redis.call('HGET', KEYS[1], player) or ''
end
return found
