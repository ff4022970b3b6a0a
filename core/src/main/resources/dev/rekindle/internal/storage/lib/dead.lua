-- The two ways out of the dead letters. Each returns whether the event was one. Uses lib/group.

local leaveDead = {}

function leaveDead.Q(id, note)
  if call('ZREM', deadKey, id) == 0 then return false end
  note.attempts, note.lapses, note.unread, note.why = 0, 0, 0, ''
  call('HSET', notesKey, id, packNote(note))
  call('ZADD', pendingKey, after(0), id)
  return true
end

function leaveDead.D(id)
  if call('ZREM', deadKey, id) == 0 then return false end
  forget(id)
  return true
end

