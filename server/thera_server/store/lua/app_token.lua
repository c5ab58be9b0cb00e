#!lua flags=allow-oom
-- Gives one of a player's apps a token, or takes it away and counts a revocation.
--
-- KEYS  players, tokens, meta
-- ARGV  the player, the hash of their own token, the app, the hash of its token or '' to revoke it,
--       and the most apps that a player may have
-- Returns the account, or for what stood in the way 'stale', 'name', 'token' or 'apps'.
--include now
local player, name, token = ARGV[1], ARGV[3], ARGV[4]
local stored = redis.call('HGET', KEYS[1], player)
local account = stored and cjson.decode(stored)
if not account or account.token ~= ARGV[2] then
  return 'stale'
end
account.apps = account.apps or {}
local app = account.apps[name]

if token == (app and app.token or '') then
  return stored
elseif token == '' then
  account.apps[name] = nil
  redis.call('HDEL', KEYS[2], app.token)
  redis.call('HINCRBY', KEYS[3], 'revocations', 1)
elseif app then
  return 'name'
else
  local count = 0
  for _ in pairs(account.apps) do
    count = count + 1
  end
  if count >= tonumber(ARGV[5]) then
    return 'apps'
  elseif redis.call('HSETNX', KEYS[2], token, player) == 0 then
    return 'token'
  end
  account.apps[name] = { token = token, created_ms = wall }
end
stored = cjson.encode(account)
redis.call('HSET', KEYS[1], player, stored)
return stored
