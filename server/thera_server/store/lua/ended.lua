-- Picks out the matches that the directory has as over.
--
-- KEYS  summaries
-- ARGV  matches
-- Returns a thera.v1.Match for each that is over.
local found = {}
for _, id in ipairs(ARGV) do
  local summary = redis.call('HGET', KEYS[1], id)
  if summary and string.byte(summary, 5) == 1 then
    found[#found + 1] = string.sub(summary, 6)
  end
end
return found
