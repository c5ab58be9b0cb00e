#!lua flags=allow-oom
-- Finds the tournaments that have work to be done, and that no other node is working on. That only
-- saves effort: two nodes at one tournament would do no harm.
--
-- KEYS  the agenda, turns
-- ARGV  the node, and the tournaments that it cannot work on, with spaces between
-- Returns the time, the tournaments at which it is this node's turn, and how many have work.
--include now
local TURN = 2000
local own, due = {}, redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', wall)
for _, id in ipairs(due) do
  local node, ends = string.match(redis.call('HGET', KEYS[2], id) or '- 0', '(%S+) (%d+)')
  local left = tonumber(ends) - wall
  if (node == ARGV[1] or left <= 0 or left > TURN) and not string.find(ARGV[2], id, 1, true) then
    own[#own + 1] = id
    if node ~= ARGV[1] or left < TURN / 2 then
      redis.call('HSET', KEYS[2], id, string.format('%s %d', ARGV[1], wall + TURN))
    end
  end
end
return { wall, own, #due }
