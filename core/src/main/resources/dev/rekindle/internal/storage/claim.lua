-- Takes the entries of one tier that are due. With reliable expiry each becomes a pending event that
-- the caller holds; otherwise it is deleted. Stops early once it has read a megabyte.
--
-- Arguments: the tier's number, and the visibility timeout.
-- Reply:    now, the number of keys looked at, then each event's id and record.

local tier, visibleAt = KEYS[ownKeys + tonumber(ARGV[4])], integer(now + tonumber(ARGV[5]))
local ids, due, early, events, pending, bytes = {}, {}, {}, {}, {}, 0

for i = 1, count do
  local key = KEYS[i]
  local raw = read(key)
  local entry, guard = occupant(raw)
  ids[i] = idOf(key)
  if entry and entry.kind == 'V' then
    if entry.deadline + retention > now then
      early[key] = entry
    elseif reliable or not guard then
      due[#due + 1] = key
      if reliable then
        local id, n = eventId(key, entry), #events
        events[n + 1], events[n + 2] = id, eventRecord(1, '', entry.raw)
        pending[n + 1], pending[n + 2] = visibleAt, id
      end
    end
  end
  bytes = bytes + (raw and #raw or 0)
  if bytes > 1048576 then break end
end

call('ZREM', tier, unpack(ids)) -- a removal first, so that this works at maxmemory
if #events > 0 then
  call('HSET', eventsKey, unpack(events))
  call('ZADD', pendingKey, unpack(pending))
end
if #due > 0 then call('UNLINK', unpack(due)) end
if tagged then
  for _, key in ipairs(due) do unlink(idOf(key)) end
  tidyTags()
end
for key, entry in pairs(early) do
  local home = tierOf(entry.lifetime)
  if home then file(home, key, entry.deadline) end
end
return {now, #ids, unpack(events)}
