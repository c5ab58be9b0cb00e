#!lua flags=allow-oom
-- Leases the first work of the first lane. A repeated request gets the same lease.
--
-- ARGV  the runner, its slots, for how many ms it counts as online, the request, a new lease's id,
--       and for how many ms a lease lasts
-- Returns the lease, its runner, the work's failures and its description; or nothing.
--include work
local runner, request, lease = ARGV[1], 'request ' .. ARGV[4], ARGV[5]
hear(runner, ARGV[2], ARGV[3])

local id = redis.call('HGET', HOLDERS, request)
local place = place_of(id)
if place and place.lapsed then
  return false
elseif not place then
  local lane = redis.call('ZRANGE', LANES, 0, 0)[1]
  if not lane then
    return false
  end
  id = select(2, first_of(lane))
  place = place_of(id)
  place.lease, place.request, place.runner = lease, request, runner
  redis.call('HSET', PLACES, id, cjson.encode(place))
  redis.call('HSET', HOLDERS, lease, id, request, id)
  redis.call('ZREM', WAITING, in_line(id, place))
  rank(lane, 1)
end
redis.call('ZADD', LEASES, whole(wall + ARGV[6]), place.lease)
return described(id, place)
