#!lua flags=allow-oom
-- Brings the directory up to date with some matches: their summaries, the lists that they are in and,
-- with their ends, their ratings. A match that is listed as over is never touched again, so it is
-- rated once.
--
-- KEYS  summaries, ended, online, reopened, the public's index and open matches; for each
--       player those two, their engagements and their ends; then ratings and ladders
-- ARGV  the prefix of notice channels, a node that needs no notices, JSON, then each match's summary.
--       The JSON has the players, and for each match:
--         its id, its entry in lists, the time of its end or false, whether it is public,
--         the players (as indexes) who are engaged in it, invited to it, and have departed from it,
--         [key index, field, value] for each rating and ruling that the new ones were computed from,
--         [command, key index, arguments...] for each change to ratings,
--         its member of indexes, and those that it may have been before
-- Returns for each match 1 if the directory now has this version or a later one, and 0 if a rating
-- had changed.
local ENDED, PUBLIC, FIRST_PLAYER = 2, 5, 7
local INDEX, OPEN, ENGAGEMENTS, ENDS = 0, 1, 2, 3
local KEYS_A_PLAYER, MOST_ENDS = 4, 1000
local players, matches = unpack(cjson.decode(ARGV[3]))

-- One player's damaged list must not keep a match out of the others.
local function try(command, key, ...)
  local reply = redis.pcall(command, KEYS[key], ...)
  if type(reply) == 'table' and reply.err then
    redis.log(redis.LOG_WARNING, KEYS[key] .. ': ' .. reply.err)
  end
end

-- Each list gets one command for all that it gains, and one for all that it loses.
local changes = {}
local function change(key, member, score)
  local members = changes[key] or {}
  changes[key], members[member] = members, score
end

local function keys_of(player)
  return FIRST_PLAYER + KEYS_A_PLAYER * player
end

local function is_news(summary, old)
  if not old or #old < 5 then
    return true
  end
  local old_version, was_over = struct.unpack('>I4B', old)
  local version, over = struct.unpack('>I4B', summary)
  return was_over == 0 and (over == 1 or version > old_version)
end

local function are_unchanged(ratings)
  for _, expected in ipairs(ratings) do
    local stored = redis.pcall('HGET', KEYS[expected[1]], expected[2])
    if (type(stored) == 'string' and stored or '') ~= expected[3] then
      return false
    end
  end
  return true
end

local results, listed = {}, {}
for i, match in ipairs(matches) do
  local id, entry, ended, public, engaged, invited, departed, expect, ratings = unpack(match)
  local member, former = unpack(match, 10)
  local summary, open = ARGV[i + 3], not ended and '0'
  local old = redis.call('HGET', KEYS[1], id)
  results[i] = 1
  if not is_news(summary, old) then
    -- There is nothing to do.
  elseif not are_unchanged(expect) then
    results[i] = 0
  else
    redis.call('HSET', KEYS[1], id, summary)
    listed[#listed + 1] = i
    local function place(lists, in_index, in_open)
      for _, outdated in ipairs(former) do
        change(lists + INDEX, outdated, false)
      end
      change(lists + INDEX, member, in_index)
      change(lists + OPEN, entry, in_open)
    end
    for role, group in ipairs({ engaged, invited, departed }) do
      for _, player in ipairs(group) do
        place(keys_of(player), role < 3 and '0', role < 3 and open)
        change(keys_of(player) + ENGAGEMENTS, id, role == 1 and open)
        if ended and role < 3 then
          try('XADD', keys_of(player) + ENDS, 'NOMKSTREAM', 'MAXLEN', '~', MOST_ENDS, '*', 'match', id)
        end
      end
    end
    if public then
      place(PUBLIC, '0', open)
    end
    if ended then
      change(ENDED, id, ended)
    end
    if #ratings > 0 and redis.call('SREM', KEYS[4], id) == 0 then
      for _, rating in ipairs(ratings) do
        try(unpack(rating))
      end
    end
  end
end

for key, members in pairs(changes) do
  local is_set = key >= FIRST_PLAYER and (key - FIRST_PLAYER) % KEYS_A_PLAYER == ENGAGEMENTS
  local gained, lost = {}, {}
  for member, score in pairs(members) do
    if not score then
      lost[#lost + 1] = member
    elseif is_set then
      gained[#gained + 1] = member
    else
      gained[#gained + 1] = score
      gained[#gained + 1] = member
    end
  end
  if #gained > 0 then
    try(is_set and 'SADD' or 'ZADD', key, unpack(gained))
  end
  if #lost > 0 then
    try(is_set and 'SREM' or 'ZREM', key, unpack(lost))
  end
end

local nodes_of, any = {}, false
for index, player in ipairs(players) do
  local nodes = {}
  for _, entry in ipairs(redis.call('ZRANGEBYLEX', KEYS[3], '[' .. player .. ' ', '(' .. player .. '!')) do
    local node = string.sub(entry, #player + 2)
    if node ~= ARGV[2] then
      nodes[#nodes + 1], any = node, true
    end
  end
  nodes_of[index - 1] = nodes
end
for _, i in ipairs(any and listed or {}) do
  local audiences = {}
  for _, group in ipairs({ unpack(matches[i], 5, 7) }) do
    for _, player in ipairs(group) do
      for _, node in ipairs(nodes_of[player]) do
        audiences[node] = (audiences[node] or '') .. players[player + 1] .. ' '
      end
    end
  end
  for node, names in pairs(audiences) do
    redis.call('SPUBLISH', ARGV[1] .. node, names .. '\n' .. string.sub(ARGV[i + 3], 6))
  end
end
return results
