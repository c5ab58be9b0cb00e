#!lua flags=allow-oom
-- Appends events to logs of one bucket. Each is appended only if its log ends exactly where and
-- how its node believes, so a repeat of this call appends nothing.
--
-- KEYS  clock, deadlines, listeners, outbox, then a log for each entry
-- ARGV  this node, the prefix of nodes' channels, the prefix of logs, then the entries, each:
--       the log's length (4 bytes), milliseconds (4), flags (1), the log's last TAIL bytes
--       (none for a new log), and the event without its stamp. With the flag PACKED, the event comes
--       after its size (4 bytes), and is followed by what replaces the log, also without the stamp.
-- Returns the stamp that the events got, and a verdict for each entry: see Verdict in match_logs.py.
--include clock
local TAIL = 14
local FRESH, DUE, ANY_TIME, LISTED, LAST, PACKED = 1, 2, 4, 8, 16, 32 -- see Append in match_logs.py

beat() -- First, so that a Redis that refuses writes does so before any event is appended.
local stamp = struct.pack('>I6I4', wall, playing % 4294967296)

local ids = {}
for i = 5, #KEYS do
  ids[i - 4] = string.sub(KEYS[i], #ARGV[3] + 1)
end
local deadlines = redis.call('ZMSCORE', KEYS[2], unpack(ids))
local listeners = redis.call('HMGET', KEYS[3], unpack(ids))
local verdicts, moved, messages = {}, {}, {}

for i, id in ipairs(ids) do
  local log, entry = KEYS[i + 4], ARGV[i + 3]
  local length, ms, flags = struct.unpack('>I4I4B', entry)
  local known = math.min(length, TAIL)
  local deadline = tonumber(deadlines[i]) or 0
  local late = deadline <= playing

  if redis.pcall('GETRANGE', log, length - known, length) ~= string.sub(entry, 10, 9 + known) then
    verdicts[i] = 'c' -- Also for a key of the wrong type, which must not fail the others.
  elseif bit.band(flags, ANY_TIME) == 0 and late ~= (bit.band(flags, DUE) ~= 0) then
    verdicts[i] = late and 'l' or 'e'
  else
    verdicts[i] = 'a'
    local event, packed = string.sub(entry, 10 + known) .. stamp, nil
    if bit.band(flags, PACKED) ~= 0 then
      local size = struct.unpack('>I4', event)
      event, packed = string.sub(event, 5, 4 + size) .. stamp, string.sub(event, 5 + size)
    end
    redis.call('APPEND', log, event)
    if bit.band(flags, LAST) ~= 0 then
      redis.call('SET', log, packed or redis.call('GET', log)) -- Frees the room that APPEND keeps spare.
      redis.call('ZREM', KEYS[2], id)
      redis.pcall('HDEL', KEYS[3], id) -- Once the hash is empty, a migrating slot refuses this.
    elseif ms > 0 then
      moved[#moved + 1] = string.format('%d', ms + (bit.band(flags, FRESH) ~= 0 and playing or deadline))
      moved[#moved + 1] = id
    end
    if bit.band(flags, LISTED) ~= 0 then
      redis.call('ZADD', KEYS[4], wall, id .. ':' .. length)
    end
    if listeners[i] and listeners[i] ~= ARGV[1] then
      for node in string.gmatch(listeners[i], '%S+') do
        if node ~= ARGV[1] then
          messages[node] = messages[node] or {}
          table.insert(messages[node], struct.pack('>Bc0I4I4c0', #id, id, length, #event, event))
        end
      end
    end
  end
end

if #moved > 0 then
  redis.call('ZADD', KEYS[2], unpack(moved))
end
for node, news in pairs(messages) do
  redis.call('SPUBLISH', ARGV[2] .. node, table.concat(news))
end
return { stamp, table.concat(verdicts) }
