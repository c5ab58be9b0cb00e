-- Reads logs of one bucket, and starts or stops this node's listening in the same instant.
--
-- KEYS  deadlines, listeners, then a log for each entry
-- ARGV  this node, the prefix of logs, then the entries, each: the length known (4 bytes), whether
--       to listen (1), and the last bytes known
-- Returns for each entry 1 if the log is as known, and otherwise all of it: '' if there is none.
local node = ARGV[1]
local replies = {}

for i = 1, #KEYS - 2 do
  local log, entry = KEYS[i + 2], ARGV[i + 2]
  local id = string.sub(log, #ARGV[2] + 1)
  local length, listen = struct.unpack('>I4B', entry)
  local tail = string.sub(entry, 6)
  if length > 0 and redis.pcall('GETRANGE', log, length - #tail, length) == tail then
    replies[i] = 1
  else
    local whole = redis.pcall('GET', log) -- A key of the wrong type must not fail the others.
    replies[i] = type(whole) == 'string' and whole or ''
  end

  local others, listening = {}, false
  for listener in string.gmatch(redis.call('HGET', KEYS[2], id) or '', '%S+') do
    if listener == node then
      listening = true
    else
      others[#others + 1] = listener
    end
  end
  if listen == 1 and not listening and redis.call('ZSCORE', KEYS[1], id) then
    others[#others + 1] = node
    redis.call('HSET', KEYS[2], id, table.concat(others, ' '))
  elseif listen == 0 and listening and #others > 0 then
    redis.pcall('HSET', KEYS[2], id, table.concat(others, ' ')) -- A spare listener does no harm.
  elseif listen == 0 and listening then
    redis.call('HDEL', KEYS[2], id)
  end
end
return replies
