-- Turns seeks into a pairing: all of them, or none if one has gone.
--
-- KEYS  the pool, pairings, then each seek's `paired` key
-- ARGV  the match, its set-up, then each seek's id
-- Returns 1 if they were paired.
local seeks = {}
for i = 3, #KEYS do
  seeks[i] = redis.call('HGET', KEYS[1], ARGV[i])
  if not seeks[i] or redis.call('EXISTS', KEYS[i]) == 1 then
    return 0
  end
end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
for i = 3, #KEYS do
  redis.call('HDEL', KEYS[1], ARGV[i])
  redis.call('SET', KEYS[i], ARGV[1], 'EX', cjson.decode(seeks[i]).remember_seconds)
end
return 1
