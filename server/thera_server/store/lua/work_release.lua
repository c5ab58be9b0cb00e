#!lua flags=allow-oom
-- Ends work's lease, if it has one, and deletes the work or puts it back in its old place in line.
--
-- ARGV  the work's id, the lease that it must have or '' for any or none, 1 to put it back, and 1 to
--       count a failure
-- Returns the lease that it has ended, if any.
--include work
local place = place_of(ARGV[1])
if place and (ARGV[2] == '' or ARGV[2] == place.lease) then
  place.failures = place.failures + ARGV[4]
  release(ARGV[1], place, ARGV[3] == '1')
  return place.lease
end
