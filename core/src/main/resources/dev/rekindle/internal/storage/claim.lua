-- Takes the entries of one tier that are due, until it has a megabyte. Without reliable expiry they are deleted.
-- With it they move into one claim, which the caller holds: a list of the entries followed by their ids, filed in
-- `claims` under its visibility deadline, with a mask in `acks`. Every other group gets them as pending events.
--
-- Lua copies and hashes every string that it reads. So a huge entry is claimed alone, by its header. It is renamed
-- to the claim's entry key, from which the caller reads it, and the list has an empty string in its place.
--
-- KEYS      the candidates; list.lua's hash; with reliable expiry the groups, the claim's list and entry key, its
--           group's claims and acks, and each other group's pending and events
-- Arguments: the tier's number; how many entries one sample of their size may stand for; the size of the largest
--            entry to take; the visibility timeout; the claim's token; the groups as the caller knows them.
-- Reply:    for each candidate looked at, the entry that it became an event for, 1 if that was renamed, or nothing;
--           then the size of the entry that was too large or 0; then now. Only 0 if those are not the groups.

local MEGABYTE, HUGE, LARGE = 1048576, 524288, 16384
local tier, step, largest, token = KEYS[ownKeys + tonumber(ARGV[4])], tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[8]
local listedKey, groupsKey, listKey, entryKey, claimsKey, acksKey = unpack(KEYS, count + 1, count + 6)
local firstOtherGroup = count + 7
local hasOtherGroups = firstOtherGroup < ownKeys
if reliable and call('GET', groupsKey) ~= ARGV[9] then return {0} end

-- Returns whether the header alone shows a value of this cache that is due. Anything else needs a closer look.
local dueBy, hasLog = now - retention, #state >= logAt
local function isPlainlyDue(raw)
  if hasLog or not raw or #raw < HEADER then return false end
  local magic, written, kind, lifetime, owner = unpackBytes('>BI6xxxxxxBxxxxxxxxI6xxI2', raw)
  return magic == MAGIC and kind == 86 and written + lifetime <= dueBy and owner % HAS_LIMIT == prefixLength
end

-- Samples keep this script from reading much more than it takes. The exact sizes then decide.
local seen, bytes, tooLarge, isUnread = 0, 0, 0, false
while seen < count and bytes < MEGABYTE do
  local size = tonumber(try('STRLEN', KEYS[seen + 1])) or 0
  if size > largest then
    tooLarge = size
    break
  end
  if size >= HUGE and not hasOtherGroups and isPlainlyDue(read(KEYS[seen + 1], true)) then
    if seen == 0 then seen, isUnread = 1, true end
    break
  end
  if size > LARGE then step = 1 end
  seen, bytes = math.min(count, seen + (size == 0 and 1 or step)), bytes + size * step
end
if seen == 0 then return {tooLarge, now} end

local entries = isUnread and {''} or call('MGET', unpack(KEYS, 1, seen))
bytes = 0
for i = 1, seen do
  local size = entries[i] and #entries[i] or 0
  if size > largest or bytes >= MEGABYTE then
    seen, tooLarge, entries = i - 1, size > largest and size or 0, {unpack(entries, 1, i - 1)}
    break
  end
  bytes = bytes + size
end

-- An entry that was invalidated before its deadline is left for tidy.lua.
-- Each pass over a page costs, so the usual one is used as MGET returns it. False marks what is not due.
local ids, early, taken, idAt = {unpack(entries)}, {}, seen, prefixLength + 1
for i = 1, seen do
  local raw = entries[i]
  ids[i] = sub(KEYS[i], idAt)
  if not isUnread and not isPlainlyDue(raw) then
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

noteTaken(listedKey, tier, call('ZREM', tier, unpack(ids))) -- a removal first, so that this works at maxmemory
if taken > 0 and reliable then
  call('RPUSH', listKey, onlyDue(entries))
  call('RPUSH', listKey, onlyDue(ids))
  call('ZADD', claimsKey, integer(now + tonumber(ARGV[7])), token)
  call('HSET', acksKey, token, string.rep('0', taken))
  call('HINCRBY', acksKey, OPEN, taken)
end
if taken > 0 and hasOtherGroups then
  local events, visible = {}, {}
  for i = 1, seen do
    if entries[i] then
      local id = eventId(entries[i], ids[i])
      events[#events + 1], events[#events + 2] = id, entries[i]
      visible[#visible + 1], visible[#visible + 2] = integer(now), id
    end
  end
  for group = firstOtherGroup, ownKeys, 2 do
    call('HSET', KEYS[group + 1], unpack(events))
    call('ZADD', KEYS[group], 'NX', unpack(visible))
  end
end
if isUnread and reliable then
  if try('RENAME', KEYS[1], entryKey).err then call('SET', entryKey, call('GET', KEYS[1])) end -- An ACL may lack it.
  call('PERSIST', entryKey)
  entries[1] = 1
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
entries[seen + 1], entries[seen + 2] = tooLarge, now
return entries
