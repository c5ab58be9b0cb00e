#!lua flags=allow-oom
-- Changes an account's token or its ban, and counts a revocation so that every node looks again.
--
-- KEYS  players, tokens, meta
-- ARGV  the player, the token's hash that they must still have or '', and the changed fields as JSON
-- Returns the account, or 'name' if there is no such player, 'stale' or 'token'.
local stored = redis.call('HGET', KEYS[1], ARGV[1])
if not stored then
  return 'name'
end
local account, changes = cjson.decode(stored), cjson.decode(ARGV[3])

if changes.token and changes.token ~= account.token then
  if ARGV[2] ~= '' and ARGV[2] ~= account.token then
    return 'stale'
  elseif redis.call('HSETNX', KEYS[2], changes.token, ARGV[1]) == 0 then
    return 'token'
  end
  redis.call('HDEL', KEYS[2], account.token)
  -- Whoever had the old token could have made these.
  for _, app in pairs(account.apps or {}) do
    redis.call('HDEL', KEYS[2], app.token)
  end
  account.apps = nil
  account.previous_token = account.token
end
for name, value in pairs(changes) do
  account[name] = value
end
stored = cjson.encode(account)
redis.call('HSET', KEYS[1], ARGV[1], stored)
redis.call('HINCRBY', KEYS[3], 'revocations', 1)
return stored
