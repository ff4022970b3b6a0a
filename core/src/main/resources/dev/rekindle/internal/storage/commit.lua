-- Stores the results of loads and refreshes, each only if its lease is still in the key.
--
-- Arguments per key: a body, stamped with the lease's token, and tags if the cache has them.
-- Reply:    now, then per key 1 (stored), 0 (overtaken), or an error's text.

-- Without its record, the lease may have missed an invalidation: the index was evicted.
local function voidedByTag(key, tags)
  local lease = recordOf(idOf(key))
  if not lease then return true end
  for tag in eachTag(tags) do
    local invalidation = recordOf('\255' .. tag)
    if invalidation and invalidation.since >= lease.since then return true end
  end
end

local held = call('MGET', unpack(KEYS, 1, count))
local reply, stride = {now}, tagged and 2 or 1
for i = 1, count do
  local key, raw, at = KEYS[i], held[i], 4 + (i - 1) * stride
  local body, tags, outcome = dated(ARGV[at]), tagged and ARGV[at + 1], 0
  if isLease(raw, sub(body, 9, 16)) then
    if not (tagged and voidedByTag(key, tags)) then
      outcome = store(key, body, tags, tierCount > 0 and occupant(raw))
    end
    if outcome ~= 1 then release(key, raw, '') end
  end
  reply[i + 1] = outcome
end
if tagged then tidyTags() end
return reply
