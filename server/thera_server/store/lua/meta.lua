-- Opens the store: marks an empty one, and raises its number of buckets. A store of another format
-- is not touched.
--
-- KEYS  meta
-- ARGV  our format, the buckets of a new store, the least number of buckets, and a new store's
--       fingerprint or ''
-- Returns the format, the number of buckets, the count of revocations, the reconciled fingerprint,
-- and the replicas to wait for or ''.
local format, buckets, revocations, reconciled, replicas =
  unpack(redis.call('HMGET', KEYS[1], 'format', 'buckets', 'revocations', 'reconciled', 'replicas'))
if format and format ~= ARGV[1] then
  return { format, 0, 0, '', '' }
end
local wanted = math.max(tonumber(buckets or ARGV[2]), tonumber(ARGV[3]))
if not format or wanted ~= tonumber(buckets) then
  redis.call('HSET', KEYS[1], 'format', ARGV[1], 'buckets', wanted)
end
if not format and ARGV[4] ~= '' then
  reconciled = ARGV[4]
  redis.call('HSET', KEYS[1], 'reconciled', reconciled)
end
return { ARGV[1], wanted, tonumber(revocations or 0), reconciled or '', replicas or '' }
