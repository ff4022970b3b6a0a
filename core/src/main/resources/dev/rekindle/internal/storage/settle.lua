-- Ends or changes the handling of single events. Every action removes first, so that it works at maxmemory.
-- Uses lib/group and lib/dead.
--
-- Arguments: one letter per event, naming its action. Then per event its id; and the delivery that the caller
--            holds, a delay and a dead letter's `why`, packed.
-- Actions:  A acknowledge, whoever holds it now    E hold it for at least the delay
--           R retry it after the delay             L put it off for the delay, without using an attempt
--           U hand it back unhandled               O leave it for a consumer of another schema version
--           P park it                              Q requeue a dead letter        D discard a dead letter
-- Reply:    now, then per event 1 (done), 2 (parked) or 0 (no longer the caller's to change).

local UNREAD_MILLIS, SHORTEST_WAIT, LONGEST_WAIT = 86400000, 200, 60000

local function settle(action, id, delivery, delay, why)
  local note = readNote(call('HGET', notesKey, id))
  if leaveDead[action] then return leaveDead[action](id, note) and 1 or 0 end
  local heldUntil = note.held == 1 and note.delivery == delivery and call('ZSCORE', pendingKey, id)
  if not heldUntil then return 0 end
  call('ZREM', pendingKey, id)
  if action == 'E' then
    call('ZADD', pendingKey, after(math.max(delay, heldUntil - now)), id)
    return 1
  end

  note.held = 0
  if action == 'R' or action == 'L' then note.lapses, note.unread = 0, 0 end
  if action ~= 'R' and action ~= 'P' then note.attempts = note.attempts - 1 end
  if action == 'O' then
    if note.unread == 0 then note.unread = now end
    delay = math.max(SHORTEST_WAIT, math.min(LONGEST_WAIT, math.floor((now - note.unread) / 10)))
  end
  local parks = action == 'P' or (action == 'O' and now - note.unread >= UNREAD_MILLIS)
  if parks then note.why = why end
  call('HSET', notesKey, id, packNote(note))
  call('ZADD', parks and deadKey or pendingKey, parks and 0 or after(delay), id)
  return parks and 2 or 1
end

local actions, reply, acknowledged = ARGV[2], {now}, {}
for i = 1, #actions do
  local action, id = string.sub(actions, i, i), ARGV[1 + 2 * i]
  if action == 'A' then
    acknowledged[#acknowledged + 1] = id
    reply[i + 1] = 1
  else
    local delivery, delay, at = struct.unpack('>I4I6', ARGV[2 + 2 * i])
    reply[i + 1] = settle(action, id, delivery, delay, string.sub(ARGV[2 + 2 * i], at))
  end
end
if #acknowledged > 0 then
  if call('ZREM', pendingKey, unpack(acknowledged)) < #acknowledged then
    call('ZREM', deadKey, unpack(acknowledged))
    call('ZREM', suspectsKey, unpack(acknowledged))
  end
  forget(unpack(acknowledged))
end
return reply
