#!lua flags=allow-oom
-- Looks up leases, and may renew them.
--
-- ARGV  the runner or '', its slots, for how many ms it counts as online, for how many ms to renew
--       the leases or 0, then the leases
-- Returns for each lease what work_take does, or nothing if it has run out or ended.
--include work
if ARGV[1] ~= '' then
  hear(ARGV[1], ARGV[2], ARGV[3])
end
local found = {}
for i = 5, #ARGV do
  local id = redis.call('HGET', HOLDERS, ARGV[i])
  local place = place_of(id)
  local is_held = place and place.lease == ARGV[i] and not place.lapsed
  found[i - 4] = is_held and described(id, place) or false
  if is_held and ARGV[4] ~= '0' then
    redis.call('ZADD', LEASES, whole(wall + ARGV[4]), ARGV[i])
  end
end
return found
