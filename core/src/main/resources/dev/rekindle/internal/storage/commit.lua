-- Stores the results of loads and refreshes, each only if its lease is still in the key and no invalidation
-- has covered it.
--
-- Argument per key: a body, stamped with the lease's token. Its value may be staged.
-- Reply:    now, then per key 1 (stored), 0 (overtaken), or an error's text.

-- Without its record, the lease may have missed an invalidation: the index was evicted.
local function voidedByTag(key, tags)
  local lease = recordOf(idOf(key))
  if not lease then return true end
  for _, tag in nextTag, tags, 1 do
    local invalidation = recordOf('\255' .. tag)
    if invalidation and invalidation.since >= lease.since then return true end
  end
end

local held = call('MGET', unpack(KEYS, 1, count))
local reply = {now}
for i = 1, count do
  local key, raw, body, outcome = KEYS[i], held[i], ARGV[3 + i], 0
  local lease = leaseIn(raw, sub(body, 2, 9))
  if lease then
    local entry = dating .. body
    if not invalidatedAt(lease) and not (tagged and voidedByTag(key, parse(entry).tags)) then
      outcome = store(key, entry, tierCount > 0 and judged(raw), staged[i])
    end
    if outcome ~= 1 then release(key, raw, '') end
  end
  reply[i + 1] = outcome
end
if tagged then tidyTags() end
dropStaged()
return reply
