-- Gives up the leases that are still in their keys.
--
-- Argument per key: the lease's token, then the first and the longest back-off.
-- Actions:  R release    B release after a failure, and leave a back-off that counts it. Refreshes of a
--           carried value wait, longer each time. Without one it is brief, for the instances that wait.
-- Reply:    now, then per key 1 (released) or 0 (lost).

local reply = {now}
for i = 1, count do
  local key, guard = KEYS[i], ''
  local raw = read(key)
  local token, first, longest = unpackBytes('>c8I4I4', ARGV[3 + i])
  reply[i + 1] = 0
  local lease = leaseIn(raw, token)
  if lease then
    if sub(actions, i, i) == 'B' and not invalidatedAt(lease) then
      local failures = math.min(lease.schema, 30)
      guard = guardOf('B', token, occupant(raw) and math.min(first * 2 ^ failures, longest) or first, failures + 1)
    end
    reply[i + 1] = release(key, raw, guard)
  end
end
if tagged then tidyTags() end
return reply
