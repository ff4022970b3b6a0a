-- Stores the results of loads and refreshes, each only if its lease is still in the key and no invalidation
-- has covered it.
--
-- Argument per key: a body, stamped with the lease's token. Its value may be staged.
-- Reply:    now, then per key 1 (stored), 0 (overtaken), or an error's text.

-- Without its record, the lease may have missed an invalidation: the index was evicted.
local function voidedByTag(lease, tags)
  if not lease then return true end
  for _, tag in nextTag, tags, 1 do
    local invalidation = recordOf('\255' .. tag)
    if invalidation and invalidation.since >= lease.since then return true end
  end
end

-- Any tag's invalidation overtakes an empty result. It is stored even then, with the cut-off that
-- EmptyCutoff.java describes: else another instance's waiters could starve while tags are invalidated often.
local function storeEmpty(key, entry, old, lease)
  local overtaken = (tonumber(call('HGET', taggedKey, LAST_INVALIDATED)) or 0) >= lease.since
  local outcome = store(key, entry .. pack('>I8B', overtaken and lease.since or micros, overtaken and 1 or 0), old)
  return outcome, overtaken
end

local held = call('MGET', unpack(KEYS, 1, count))
local reply = {now}
for i = 1, count do
  local key, raw, body, outcome = KEYS[i], held[i], ARGV[3 + i], 0
  local lease = leaseIn(raw, sub(body, 2, 9))
  if lease then
    local entry, record, overtaken = dating .. body, tagged and recordOf(idOf(key)), false
    if not invalidatedAt(lease) and not (tagged and voidedByTag(record, parse(entry).tags)) then
      local old = tierCount > 0 and judged(raw)
      if tagged and byte(body) == 69 then -- 'E'
        outcome, overtaken = storeEmpty(key, entry, old, record)
      else
        outcome = store(key, entry, old, staged[i])
      end
    end
    if outcome ~= 1 then
      release(key, raw, '')
    elseif overtaken then
      outcome = 0
    end
  end
  reply[i + 1] = outcome
end
if tagged then tidyTags() end
dropStaged()
return reply
