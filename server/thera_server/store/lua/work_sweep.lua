#!lua flags=allow-oom
-- A node's heartbeat in the queue. It writes nothing while no runner is online.
--
-- Only here does a lease run out. It is then closed to its runner, and the node must release it. If
-- the node dies first, it runs out again. A gap in the heartbeats means that no runner could have
-- renewed anything, so every lease then starts afresh.
--
-- ARGV  for how many ms a lease lasts
-- Returns the numbers of waiting work, leases, runners and their slots; and the leases that have run
-- out, each as work_take returns it.
--include work
local BEAT_EVERY, MOST = 250, 100
local GAP = math.max(2 * BEAT_EVERY, math.min(2000, ARGV[1] / 3))
local afresh, lapsed = whole(wall + ARGV[1]), {}

if redis.call('EXISTS', LEASES, RUNNERS) > 0 then
  local silence = math.abs(wall - (redis.call('HGET', COUNTS, 'beat') or 0))
  if silence >= BEAT_EVERY then
    redis.call('HSET', COUNTS, 'beat', whole(wall))
  end
  for _, key in ipairs(silence > GAP and { LEASES, RUNNERS } or {}) do
    for _, member in ipairs(redis.call('ZRANGEBYSCORE', key, '-inf', afresh)) do
      redis.call('ZADD', key, afresh, member)
    end
  end
  for i, lease in ipairs(redis.call('ZRANGEBYSCORE', LEASES, '-inf', whole(wall), 'LIMIT', 0, MOST)) do
    local id = redis.call('HGET', HOLDERS, lease)
    local place = place_of(id)
    place.lapsed = true
    redis.call('HSET', PLACES, id, cjson.encode(place))
    redis.call('ZADD', LEASES, afresh, lease)
    lapsed[i] = described(id, place)
  end
  for _, runner in ipairs(redis.call('ZRANGEBYSCORE', RUNNERS, '-inf', whole(wall))) do
    redis.call('ZREM', RUNNERS, runner)
    set_slots(runner, 0)
  end
end
return {
  redis.call('ZCARD', WAITING),
  redis.call('ZCARD', LEASES),
  redis.call('ZCARD', RUNNERS),
  tonumber(redis.call('HGET', COUNTS, 'slots')) or 0,
  lapsed,
}
