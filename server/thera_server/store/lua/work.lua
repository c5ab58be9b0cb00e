-- What the scripts of the queue of work share. See store/submissions/work.py.
--
-- KEYS  places, descriptions, waiting, lanes, leases, holders, counts, runners
--include now
local PLACES, DESCRIPTIONS, WAITING, LANES, LEASES, HOLDERS, COUNTS, RUNNERS = unpack(KEYS)

local function whole(number)
  return string.format('%d', number)
end

local function place_of(id)
  local stored = id and redis.call('HGET', PLACES, id)
  return stored and cjson.decode(stored)
end

local function in_line(id, place)
  return place.lane .. ' ' .. place.ticket .. ' ' .. id
end

local function first_of(lane)
  local first = redis.call('ZRANGEBYLEX', WAITING, '[' .. lane .. ' ', '(' .. lane .. '!', 'LIMIT', 0, 1)
  return string.match(first[1] or '', '^%S+ (%d+) (.+)')
end

-- Lanes are served by their class, which is their first digit. Then the one that holds the fewest
-- leases goes first, and then the one that has waited longest.
local function rank(lane, more_leases)
  local held = redis.call('HINCRBY', COUNTS, 'held ' .. lane, more_leases)
  if held <= 0 then
    redis.call('HDEL', COUNTS, 'held ' .. lane)
  end
  local ticket = first_of(lane)
  if ticket then
    redis.call('ZADD', LANES, whole(string.sub(lane, 1, 1) * 2 ^ 51 + held * 2 ^ 36 + ticket), lane)
  else
    redis.call('ZREM', LANES, lane)
  end
end

-- Takes work out of its line, or from the runner that has it. With `again`, it is put back in line.
local function release(id, place, again)
  local lease = place.lease
  if lease then
    redis.call('ZREM', LEASES, lease)
    redis.call('HDEL', HOLDERS, lease, place.request)
  end
  if again then
    place = { lane = place.lane, ticket = place.ticket, failures = place.failures }
    redis.call('HSET', PLACES, id, cjson.encode(place))
    redis.call('ZADD', WAITING, 0, in_line(id, place))
  else
    redis.call('HDEL', PLACES, id)
    redis.call('HDEL', DESCRIPTIONS, id)
    redis.call('ZREM', WAITING, in_line(id, place))
  end
  rank(place.lane, lease and -1 or 0)
end

local function described(id, place)
  return { place.lease, place.runner, place.failures, redis.call('HGET', DESCRIPTIONS, id) }
end

local function set_slots(runner, slots)
  local old = tonumber(redis.call('HGET', COUNTS, 'runner ' .. runner)) or 0
  if slots == 0 then
    redis.call('HDEL', COUNTS, 'runner ' .. runner)
  elseif slots ~= old then
    redis.call('HSET', COUNTS, 'runner ' .. runner, slots)
  end
  if slots ~= old then
    redis.call('HINCRBY', COUNTS, 'slots', whole(slots - old))
  end
end

local function hear(runner, slots, online_ms)
  redis.call('ZADD', RUNNERS, whole(wall + online_ms), runner)
  set_slots(runner, tonumber(slots))
end
