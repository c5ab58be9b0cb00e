-- Defines `playing`, the bucket's playing time in milliseconds, in which all its deadlines are set,
-- and `beat()`, which stores it. KEYS[1] is the clock and KEYS[2] the deadlines.
--
-- Playing time follows the wall clock only while heartbeats keep coming. A gap in them means that
-- no node could take an action, so it does not count; nor does a short while after it, in which
-- clients reconnect. That credits every match of the bucket at once.
--include now
local GAP, LONGEST_GRACE = 500, 2000

local last_beat, playing, grace_ends = wall, 0, 0
local stored = redis.call('GET', KEYS[1])
if stored then
  last_beat, playing, grace_ends = struct.unpack('>I6I6I6', stored)
end

local silence = wall - last_beat
if silence > GAP then
  if redis.call('EXISTS', KEYS[2]) == 1 then
    grace_ends = wall + math.min(silence, LONGEST_GRACE)
  end
elseif silence < 0 then
  grace_ends = 0 -- The wall clock was set back.
else
  playing = playing + math.max(0, wall - math.max(last_beat, grace_ends))
end

local function beat()
  redis.call('SET', KEYS[1], struct.pack('>I6I6I6', wall, playing, grace_ends))
end
