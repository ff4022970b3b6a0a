-- Claims single events that nobody holds, until it has read a megabyte. Uses lib/group and lib/listed.
--
-- An event may be what kills its consumers. So one whose delivery has lapsed twice in a row, or once with no more
-- than one attempt left, goes to the suspects instead.
--
-- KEYS      after the group's, list.lua's hash
-- Arguments: P for pending events or S for suspects; the visibility timeout; the size of the largest entry to
--            take; the caller's limit on attempts, or 0 if it suspects none; then the ids.
-- Reply:    now, the number of ids looked at, the size of the entry that was too large or 0, and then each
--           event's id, note and entry.

local FIRST_ID = 6
local from, largest, maxAttempts = ARGV[2] == 'S' and suspectsKey or pendingKey, tonumber(ARGV[4]), tonumber(ARGV[5])
local visibleAt, reply, bytes = after(tonumber(ARGV[3])), {now, 0, 0}, 0
local taken, notes, held, suspects = {}, {}, {}, {}

local function append(list, first, second)
  list[#list + 1], list[#list + 2] = first, second
end

for i = FIRST_ID, #ARGV do
  local id = ARGV[i]
  local score = call('ZSCORE', from, id)
  local isDue = score and tonumber(score) <= now
  local raw = isDue and call('HGET', eventsKey, id)
  if raw and #raw > largest then
    reply[3] = #raw
    break
  end
  reply[2] = i - FIRST_ID + 1
  if isDue then taken[#taken + 1] = id end
  if raw then
    local note = readNote(call('HGET', notesKey, id))
    note.lapses, note.held = math.min(255, note.lapses + note.held), 0
    local isSuspect = note.lapses > 1 or (note.lapses == 1 and note.attempts + 1 >= maxAttempts)
    if isSuspect and maxAttempts > 0 and from == pendingKey then
      append(suspects, score, id)
      append(notes, id, packNote(note))
    else
      note.delivery, note.attempts, note.held = note.delivery + 1, note.attempts + 1, 1
      append(held, visibleAt, id)
      append(notes, id, packNote(note))
      append(reply, id, notes[#notes])
      reply[#reply + 1] = raw
    end
    bytes = bytes + #raw
    if bytes >= 1048576 then break end
  end
end

if #taken > 0 then call('ZREM', from, unpack(taken)) end -- a removal first, so that this works at maxmemory
if #notes > 0 then call('HSET', notesKey, unpack(notes)) end
if #held > 0 then call('ZADD', pendingKey, unpack(held)) end
if #suspects > 0 then call('ZADD', suspectsKey, unpack(suspects)) end
noteTaken(KEYS[GROUP_KEYS + 1], from, #taken)
return reply
