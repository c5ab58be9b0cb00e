#!lua flags=allow-oom
-- Books the players of some matches for a tournament: of each match all, or none. Where that fails,
-- the tournament becomes next in line for those players, unless one of an earlier rank is. Ranks are
-- in one order for all players, so two tournaments never wait for each other.
--
-- KEYS  for each player of each match, their booking and their next booking
-- ARGV  the tournament, its rank, for how many ms a booking lasts, and a place in line; then each
--       match's number of players
-- Returns for each player 1 if another tournament has them or comes first, and otherwise 0.
local tournament, rank = ARGV[1], ARGV[2]
local busy, last = {}, 0
for match = 5, #ARGV do
  local first, free, in_line = last + 1, true, {}
  last = last + tonumber(ARGV[match])
  for player = first, last do
    local holder = redis.call('GET', KEYS[2 * player - 1]) or tournament
    local ahead = redis.call('GET', KEYS[2 * player]) or rank
    in_line[player] = ahead < rank and string.sub(ahead, -#tournament) ~= tournament
    busy[player] = (holder ~= tournament or in_line[player]) and 1 or 0
    free = free and busy[player] == 0
  end
  for player = first, last do
    if free then
      redis.call('SET', KEYS[2 * player - 1], tournament, 'PX', ARGV[3])
      redis.call('DEL', KEYS[2 * player])
    elseif not in_line[player] then
      redis.call('SET', KEYS[2 * player], rank, 'PX', ARGV[4])
    end
  end
end
return busy
