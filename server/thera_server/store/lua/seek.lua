#!lua flags=allow-oom
-- Keeps a node's seeks in one pool, withdraws those that have ended, and reads the pool. A seek that
-- has been paired is never put back. Seeks of nodes that have fallen silent are dropped.
--
-- KEYS  the pool, nodes, then each seek's `paired` key
-- ARGV  the node, then for each seek its id and its terms as JSON, or '' to withdraw it
-- Returns the time, each seek's match or '', and the pool as id, terms, id, terms...
--include now
local SILENT_AFTER, POOL_LIFE = 2000, 60000
local node = ARGV[1]

local matches = {}
for i = 1, #KEYS - 2 do
  local id, terms = ARGV[2 * i], ARGV[2 * i + 1]
  local stored = redis.call('HGET', KEYS[1], id)
  matches[i] = redis.call('GET', KEYS[i + 2]) or ''
  if terms == '' then
    if stored and cjson.decode(stored).node == node then
      redis.call('HDEL', KEYS[1], id)
    end
  elseif not stored and matches[i] == '' then
    terms = cjson.decode(terms)
    terms.node, terms.since_ms = node, wall - terms.waited_ms
    terms.waited_ms = nil
    redis.call('HSET', KEYS[1], id, cjson.encode(terms))
    redis.call('ZADD', KEYS[2], 'GT', wall, node)
  end
end

local pool, stored = {}, redis.call('HGETALL', KEYS[1])
for i = 1, #stored, 2 do
  local heard = redis.call('ZSCORE', KEYS[2], cjson.decode(stored[i + 1]).node)
  if (tonumber(heard) or 0) < wall - SILENT_AFTER then
    redis.call('HDEL', KEYS[1], stored[i])
  else
    pool[#pool + 1] = stored[i]
    pool[#pool + 1] = stored[i + 1]
  end
end
if #pool > 0 and redis.call('PTTL', KEYS[1]) < POOL_LIFE / 2 then
  redis.call('PEXPIRE', KEYS[1], POOL_LIFE)
end
return { wall, matches, pool }
