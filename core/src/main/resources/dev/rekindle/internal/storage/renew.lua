-- Restarts the leases that are still in their keys.
--
-- Argument per key: the lease's token.
-- Reply:    now, then per key 1 (renewed) or 0 (lost).

local reply = {now}
for i = 1, count do
  local key = KEYS[i]
  local lease = leaseIn(read(key, true), ARGV[3 + i])
  reply[i + 1] = 0
  if lease and not invalidatedAt(lease) then
    outliveLease(key) -- first, so that this works at maxmemory
    call('SETRANGE', key, 0, sub(dating, 1, 7))
    reply[i + 1] = 1
  end
end
return reply
