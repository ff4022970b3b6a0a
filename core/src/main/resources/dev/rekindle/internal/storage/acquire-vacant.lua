-- Takes the lease on each key that holds nothing, for a cache without indexes. It is the usual case of
-- acquire.lua, without the shared fragments, whose set-up costs more than the work on a small batch.
--
-- KEYS     the entries
-- ARGV[1]  the deadline: the time after which this call must not run
-- Arguments: the lease, and its native TTL.
-- Reply:    now, then per key 1 (leased) or 0 (occupied, or refused).

if late then return late end
local try, keys, lease, ttl = redis.pcall, KEYS, ARGV[2], ARGV[3]
local reply = {now, unpack(keys)} -- of its full size at once
for i = 1, #keys do
  local answer = try('SET', keys[i], lease, 'NX', 'PX', ttl)
  reply[i + 1] = answer and answer.ok and 1 or 0
end
return reply
