#!lua flags=allow-oom
-- Finds the id of each request's match. Its first two digits depend on the number of buckets at the
-- first try, so the match is looked for under every number that the store can have had.
--
-- KEYS  claims, summaries, meta
-- ARGV  for each request: the rest of the id, its spread (see keys.py), and 1 to claim a new id
-- Returns the ids.
--include now
local DIGITS = '0123456789abcdefghjkmnpqrstvwxyz'
local buckets = tonumber(redis.call('HGET', KEYS[3], 'buckets') or 1)

local function id_in(bucket, rest)
  local high, low = math.floor(bucket / 32) + 1, bucket % 32 + 1
  return string.sub(DIGITS, high, high) .. string.sub(DIGITS, low, low) .. rest
end

local function listed(rest, spread)
  for count = buckets, 1, -1 do
    local id = id_in(spread % count, rest)
    if redis.call('HEXISTS', KEYS[2], id) == 1 then
      return id
    end
  end
end

local ids = {}
for i = 1, #ARGV, 3 do
  local rest, spread = ARGV[i], tonumber(ARGV[i + 1])
  local id = string.match(redis.call('HGET', KEYS[1], rest) or '', '^%S+') or listed(rest, spread)
  if not id then
    id = id_in(spread % buckets, rest)
    if ARGV[i + 2] == '1' then
      redis.call('HSET', KEYS[1], rest, string.format('%s %d', id, wall))
    end
  end
  ids[#ids + 1] = id
end
return ids
