-- Creates a player. A repeat with the same name and token succeeds and spends no invitation.
-- An owner who registers a released bot of theirs gets it back, with the new token.
--
-- KEYS  players, tokens, invitations, their notes, the owner's bots of this kind
-- ARGV  the name, the token's hash, and the rest of a Registration (see players.py) as JSON
-- Returns the account, or 'name', 'token', 'invitation' or 'bots' for what stood in the way, or
-- 'stale' if the token was this player's until it was replaced.
--include now
local DAY = 86400000
local player, token, asked = string.lower(ARGV[1]), ARGV[2], cjson.decode(ARGV[3])

local invited = redis.call('HEXISTS', KEYS[3], asked.invitation) == 1
local note = invited and redis.call('HGET', KEYS[4], asked.invitation)
local personal = note and not asked.throwaway and next(cjson.decode(note).row) ~= nil
local counted_from = asked.throwaway and wall - DAY or 0
local owned = asked.owner ~= '' and not personal
  and redis.call('ZCOUNT', KEYS[5], counted_from, '+inf') < asked.most_bots

local holder = redis.call('HGET', KEYS[2], token)
local stored = redis.call('HGET', KEYS[1], player)
local known = stored and cjson.decode(stored)
if holder == player then
  return stored
elseif known and known.previous_token == token then
  return 'stale'
elseif known and known.released and known.owner == asked.owner and not holder then
  redis.call('HDEL', KEYS[2], known.token)
  known.token, known.released = token, false
  stored = cjson.encode(known)
  redis.call('HSET', KEYS[1], player, stored)
  redis.call('HSET', KEYS[2], token, player)
  return stored
elseif asked.by_invitation and not (invited or owned) then
  return asked.owner ~= '' and 'bots' or 'invitation'
elseif stored then
  return 'name'
elseif holder then
  return 'token'
end

local account = { name = ARGV[1], token = token, created_ms = wall, house = asked.house, banned = false }
if owned then
  account.owner = asked.owner
  account.team = cjson.decode(redis.call('HGET', KEYS[1], string.lower(asked.owner)) or '{}').team
  redis.call('ZADD', KEYS[5], wall, ARGV[1])
  if asked.throwaway then
    account.throwaway = true
    redis.call('ZREMRANGEBYSCORE', KEYS[5], '-inf', counted_from)
    redis.call('PEXPIRE', KEYS[5], DAY)
  end
elseif personal or asked.by_invitation then
  account.invitation = asked.invitation
  account.team = note and cjson.decode(note).team or nil
  if redis.call('HINCRBY', KEYS[3], asked.invitation, -1) <= 0 then
    redis.call('HDEL', KEYS[3], asked.invitation)
  end
end
stored = cjson.encode(account)
redis.call('HSET', KEYS[1], player, stored)
redis.call('HSET', KEYS[2], token, player)
return stored
