#!lua flags=allow-oom
-- Renews some of a tournament's bookings and ends others. Another tournament's are left alone.
--
-- KEYS  the bookings to renew, then those to end
-- ARGV  the tournament, for how many ms a booking lasts, and how many there are to renew
for i, key in ipairs(KEYS) do
  if (redis.call('GET', key) or ARGV[1]) ~= ARGV[1] then
    -- It ran out, and another tournament has the player.
  elseif i <= tonumber(ARGV[3]) then
    redis.call('SET', key, ARGV[1], 'PX', ARGV[2])
  else
    redis.call('DEL', key)
  end
end
return 0
