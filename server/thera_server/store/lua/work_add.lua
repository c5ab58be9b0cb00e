#!lua flags=allow-oom
-- Puts work at the end of its lane, unless the queue has it already.
--
-- ARGV  the work's id, its lane and its description
-- Returns 1 if it is new.
--include work
local id = ARGV[1]
if place_of(id) then
  return 0
end
local ticket = string.format('%011d', redis.call('HINCRBY', COUNTS, 'tickets', 1))
redis.call('HSET', DESCRIPTIONS, id, ARGV[3])
release(id, { lane = ARGV[2], ticket = ticket, failures = 0 }, true)
return 1
