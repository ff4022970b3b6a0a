-- Takes the lease on each key that holds nothing, for a cache without indexes. It is the usual case of
-- acquire.lua, without most of the shared fragments, whose set-up costs more than the work on a small batch.
--
-- Argument: the token of all these leases.
-- Reply:    now, then per key 1 (leased) or 0 (occupied, or refused).

if hasUntagged == 0 then call('SETRANGE', stateKey, UNTAGGED_AT, '\1') end
local lease, ttl = dating .. pack('>c1c8I6I2I2', 'L', ARGV[4], leaseTime, 0, prefixLength), format('%d', leaseTime)
local reply = {now, unpack(KEYS, 1, count)} -- of its full size at once
for i = 1, count do
  local answer = try('SET', KEYS[i], lease, 'NX', 'PX', ttl)
  reply[i + 1] = answer and answer.ok and 1 or 0
end
return reply
