-- Creates a player. A repeat with the same name and token succeeds and spends no invitation.
--
-- KEYS  players, tokens, invitations
-- ARGV  the name, the token's hash, the invitation's hash or '' if none is needed, 1 for a house bot
-- Returns the account, or 'name', 'token' or 'invitation' for what stood in the way, or 'stale' if
-- the token was this player's until it was replaced.
--include now
local player, token, invitation = string.lower(ARGV[1]), ARGV[2], ARGV[3]

local owner = redis.call('HGET', KEYS[2], token)
local stored = redis.call('HGET', KEYS[1], player)
if owner == player then
  return stored
elseif stored and cjson.decode(stored).previous_token == token then
  return 'stale'
elseif invitation ~= '' and redis.call('HEXISTS', KEYS[3], invitation) == 0 then
  return 'invitation'
elseif stored then
  return 'name'
elseif owner then
  return 'token'
end

local account = cjson.encode({
  name = ARGV[1], token = token, created_ms = wall, house = ARGV[4] == '1', banned = false,
})
redis.call('HSET', KEYS[1], player, account)
redis.call('HSET', KEYS[2], token, player)
if invitation ~= '' and redis.call('HINCRBY', KEYS[3], invitation, -1) <= 0 then
  redis.call('HDEL', KEYS[3], invitation)
end
return account
