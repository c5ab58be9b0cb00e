-- Brings the directory up to date with one match: its summary, the lists that it is in and, with its
-- end, its ratings. A match that is listed as over is never touched again, so it is rated once.
--
-- KEYS  summaries, ended, online, reopened, then the keys that the changes name
-- ARGV  the match, its summary, the prefix of notice channels, and JSON:
--         players  whom to tell
--         expect   [key index, field, value]: ratings that the new ones were computed from
--         changes  [command, key index, arguments...]
--         ratings  more changes, left out if the match has been counted before
-- Returns 1 if the directory now has this version or a later one, and 0 if a rating had changed.
local id, summary, plan = ARGV[1], ARGV[2], cjson.decode(ARGV[4])

local old = redis.call('HGET', KEYS[1], id)
if old then
  local old_version, was_over = struct.unpack('>I4B', old)
  local version, over = struct.unpack('>I4B', summary)
  if was_over == 1 or (over == 0 and version <= old_version) then
    return 1
  end
end
for _, expected in ipairs(plan.expect) do
  local stored = redis.pcall('HGET', KEYS[expected[1]], expected[2])
  if (type(stored) == 'string' and stored or '') ~= expected[3] then
    return 0
  end
end

redis.call('HSET', KEYS[1], id, summary)
-- One player's damaged list must not keep the match out of the others.
local function make(changes)
  for _, change in ipairs(changes) do
    local reply = redis.pcall(change[1], KEYS[change[2]], unpack(change, 3))
    if type(reply) == 'table' and reply.err then
      redis.log(redis.LOG_WARNING, KEYS[change[2]] .. ': ' .. reply.err)
    end
  end
end
make(plan.changes)
if #plan.ratings > 0 and redis.call('SREM', KEYS[4], id) == 0 then
  make(plan.ratings)
end

local audiences = {}
for _, player in ipairs(plan.players) do
  for _, entry in ipairs(redis.call('ZRANGEBYLEX', KEYS[3], '[' .. player .. ' ', '(' .. player .. '!')) do
    local node = string.sub(entry, #player + 2)
    audiences[node] = (audiences[node] or '') .. player .. ' '
  end
end
for node, players in pairs(audiences) do
  redis.call('SPUBLISH', ARGV[3] .. node, players .. '\n' .. string.sub(summary, 6))
end
return 1
