-- What the scripts about pieces share. The first two keys are an author's pieces and the unused
-- pieces, and the first argument is the author. See keys.py.
--include now
local function entry_of(digest)
  local name, size, uses = string.match(redis.call('HGET', KEYS[1], digest) or '', '(%S+) (%d+) (%d+)')
  return name, tonumber(size), tonumber(uses)
end

local function member(digest)
  return digest .. ' ' .. ARGV[1]
end

-- A piece takes a disk's block however small it is, so the quota also bounds their number.
local function weight(size)
  return math.max(size, 4096)
end

local function count_bytes(size, sign)
  if redis.call('HINCRBY', KEYS[1], 'bytes', string.format('%d', sign * weight(size))) == 0 then
    redis.call('HDEL', KEYS[1], 'bytes')
  end
end
