-- Takes the entries of one tier that are due, and stops early once it has read a megabyte. Without reliable
-- expiry they are deleted. With it they move into one claim, which the caller holds: a list of the entries
-- followed by their ids, filed in `claims` under its visibility deadline, with a mask in `acks`.
--
-- KEYS      the candidates, then the claim's list
-- Arguments: the tier's number, the visibility timeout, and the claim's token.
-- Reply:    now, then for each candidate looked at, the entry that it became an event for, or 0.

local BUDGET = 1048576
local tier, listKey, token = KEYS[ownKeys + tonumber(ARGV[4])], KEYS[count + 1], ARGV[6]
local reply, ids, dueKeys, dueIds, entries, early = {now}, {}, {}, {}, {}, {}
local seen, taken, bytes, largest = 0, 0, 0, 0

-- Returns the key's value if it is due. The common case builds no table.
local function dueValue(key, raw)
  if raw and #raw >= HEADER then
    local magic, written, kind, lifetime = unpackBytes('>BI6c1xxxxxxxxI6', raw)
    if magic == MAGIC and kind == 'V' and written + lifetime + retention <= now then return raw end
  end
  local entry = occupant(raw)
  if not entry or entry.kind ~= 'V' then return nil end
  if entry.deadline + retention > now then
    early[key] = entry
  elseif reliable then
    return entry.raw
  end
end

while seen < count and bytes < BUDGET do
  -- One entry first, then as many as the largest so far suggests will fit.
  local step = seen == 0 and 1 or math.min(32, math.ceil((BUDGET - bytes) / (largest + 1)))
  local raws = call('MGET', unpack(KEYS, seen + 1, math.min(count, seen + step)))
  for j = 1, #raws do
    seen = seen + 1
    local key, raw = KEYS[seen], raws[j]
    local id, value, size = idOf(key), dueValue(key, raw), raw and #raw or 0
    ids[seen], reply[seen + 1] = id, reliable and value or 0
    if value then
      taken = taken + 1
      dueKeys[taken], dueIds[taken], entries[taken] = key, id, value
    end
    bytes = bytes + size
    if size > largest then largest = size end
  end
end

call('ZREM', tier, unpack(ids)) -- a removal first, so that this works at maxmemory
if taken > 0 and reliable then
  call('RPUSH', listKey, unpack(entries))
  call('RPUSH', listKey, unpack(dueIds))
  call('ZADD', claimsKey, integer(now + tonumber(ARGV[5])), token)
  call('HSET', acksKey, token, string.rep('0', taken))
  call('HINCRBY', acksKey, OPEN, taken)
end
if taken > 0 then call('UNLINK', unpack(dueKeys)) end
if tagged then
  for _, id in ipairs(dueIds) do unlink(id) end
  tidyTags()
end
for key, entry in pairs(early) do
  local home = tierOf(entry.lifetime)
  if home then file(home, key, entry.deadline) end
end
return reply
