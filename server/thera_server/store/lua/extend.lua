#!lua flags=allow-oom
-- Moves a match's deadline, so that the time which its game's code takes is on nobody's clock.
--
-- KEYS  clock, deadlines, the log
-- ARGV  the match, its log's length, and the new and the old deadline, both in ms from its last event
-- Returns 1 if the deadline has passed all the same. Does nothing if the log has grown. The deadline
-- comes forward only from where the caller put it, since another node may have reason to keep it.
--include clock
local current = tonumber(redis.call('ZSCORE', KEYS[2], ARGV[1]))
if not current or redis.call('STRLEN', KEYS[3]) ~= tonumber(ARGV[2]) then
  return 0
end
local stamp = struct.unpack('>I4', redis.call('GETRANGE', KEYS[3], -4, -1))
local age = (playing - stamp + 2147483648) % 4294967296 - 2147483648
local new, old = playing - age + ARGV[3], playing - age + ARGV[4]
if new > current or (current == old and new ~= old) then
  current = new
  redis.call('ZADD', KEYS[2], string.format('%d', new), ARGV[1])
end
return current <= playing and 1 or 0
