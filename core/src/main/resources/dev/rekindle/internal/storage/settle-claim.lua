-- Records which events of a claim are acknowledged, and deletes the claim once all are. Spilling it turns
-- the others into pending events of their own, which can be retried, extended and parked one by one.
-- Uses lib/group, lib/masks and lib/event-id.
--
-- KEYS      after the group's, the claim's list, and its entry key, which holds an entry that the list leaves empty
-- Arguments: the action, the claim's token, and a mask with a 1 for each acknowledged event.
-- Actions:  A acknowledge    S acknowledge and spill    L spill if its visibility timeout has passed
-- Reply:    1, or 0 if the claim was gone already.

local listKey, entryKey = unpack(KEYS, GROUP_KEYS + 1)
local action, token = ARGV[2], ARGV[3]
local stored = call('HGET', acksKey, token)
local visibleAt = call('ZSCORE', claimsKey, token)
if not stored or not visibleAt then
  call('ZREM', claimsKey, token)
  return 0
end
if action == 'L' and tonumber(visibleAt) > now then return 1 end

local mask = action ~= 'L' and openIn(ARGV[4]) < openIn(stored) and ARGV[4] or stored
local stillOpen = action == 'A' and openIn(mask) or 0

call('HDEL', acksKey, token) -- a removal first, so that this works at maxmemory
if call('HINCRBY', acksKey, OPEN, stillOpen - openIn(stored)) == 0 then call('HDEL', acksKey, OPEN) end
if stillOpen > 0 then
  call('HSET', acksKey, token, mask)
  return 1
end

if openIn(mask) > 0 then
  local list, note = call('LRANGE', listKey, 0, -1), struct.pack(NOTE, 1, 1, 0, 1, 0)
  for i = 1, #list / 2 do
    local raw = string.sub(mask, i, i) == '0' and (list[i] ~= '' and list[i] or call('GET', entryKey))
    if raw then
      local id = eventId(raw, list[#mask + i])
      call('HSET', eventsKey, id, raw)
      call('HSET', notesKey, id, note)
      call('ZADD', pendingKey, visibleAt, id)
    end
  end
end
call('UNLINK', listKey, entryKey)
call('ZREM', claimsKey, token)
return 1
