-- Takes the entries of one tier that are due, as many as should fit in a megabyte. Without reliable expiry
-- they are deleted. With it they move into one claim, which the caller holds: a list of the entries followed
-- by their ids, filed in `claims` under its visibility deadline, with a mask in `acks`.
--
-- KEYS      the candidates, then the claim's list
-- Arguments: the tier's number, the visibility timeout, the claim's token, and how many entries one
--            sample of their size may stand for.
-- Reply:    for each candidate looked at, the entry that it became an event for, or nothing; then now.

local tier, listKey, token = KEYS[ownKeys + tonumber(ARGV[4])], KEYS[count + 1], ARGV[6]

local seen, bytes, step = 0, 0, tonumber(ARGV[7])
while seen < count and bytes < 1048576 do
  local size = tonumber(try('STRLEN', KEYS[seen + 1])) or 0
  if size > 16384 then step = 1 end
  seen, bytes = math.min(count, seen + (size == 0 and 1 or step)), bytes + size * step
end

-- An entry that was invalidated before its deadline is left for tidy.lua.
-- Each pass over a page costs, so the usual one is used as MGET returns it. False marks what is not due.
local entries = call('MGET', unpack(KEYS, 1, seen))
local ids, early, taken, idAt, dueBy = {unpack(entries)}, {}, seen, prefixLength + 1, now - retention
local hasLog = #state >= logAt
for i = 1, seen do
  local raw, magic, written, kind, lifetime, owner = entries[i]
  ids[i] = sub(KEYS[i], idAt)
  if raw and #raw >= HEADER then
    magic, written, kind, lifetime, owner = unpackBytes('>BI6xxxxxxBxxxxxxxxI6xxI2', raw)
  end
  if hasLog or magic ~= MAGIC or kind ~= 86 or written + lifetime > dueBy or owner % HAS_LIMIT ~= prefixLength then
    local entry = not isForeign(KEYS[i], raw) and judged(raw)
    local isValue = entry and entry.kind == 'V' and entry.deadline <= (entry.invalidatedAt or entry.deadline)
    if isValue and entry.deadline > dueBy then early[KEYS[i]] = entry end
    entries[i] = isValue and entry.deadline <= dueBy and reliable and entry.raw or false
    if not entries[i] then taken = taken - 1 end
  end
end

local function onlyDue(list)
  if taken == seen then return unpack(list, 1, seen) end
  local due = {}
  for i = 1, seen do
    if entries[i] then due[#due + 1] = list[i] end
  end
  return unpack(due)
end

call('ZREM', tier, unpack(ids)) -- a removal first, so that this works at maxmemory
if taken > 0 and reliable then
  call('RPUSH', listKey, onlyDue(entries))
  call('RPUSH', listKey, onlyDue(ids))
  call('ZADD', claimsKey, integer(now + tonumber(ARGV[5])), token)
  call('HSET', acksKey, token, string.rep('0', taken))
  call('HINCRBY', acksKey, OPEN, taken)
end
if taken > 0 then call('UNLINK', onlyDue(KEYS)) end
if tagged then
  for _, id in ipairs({onlyDue(ids)}) do unlink(id) end
  tidyTags()
end
for key, entry in pairs(early) do
  local home = tierOf(entry.lifetime)
  if home then file(home, key, entry.deadline) end
end
if not reliable then
  for i = 1, seen do entries[i] = false end
end
entries[seen + 1] = now
return entries
