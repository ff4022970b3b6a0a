-- Whether the state has invalidated an entry or a lease. PartitionState.java decides the same for reads.
-- Uses lib/state and lib/entry.

-- Returns when it was invalidated, or nil if it was not. Only an expiring cache knows the time.
local function invalidatedAt(held, tags)
  local written = held.version
  if not written then return keepsFormer == 0 and 0 or nil end
  if written > version + AHEAD then written = 0 end -- under a state that was lost
  if not reliable and written < (held.tags and floor or math.max(floor, untaggedFloor)) then return 0 end
  if KINDS[held.kind] == 'guard' and not held.tags and written < untaggedFloor then return 0 end
  local at = logAt
  while at <= #state do
    local since, when, length, textAt = unpackBytes('>I6I6I2', state, at)
    at = textAt + (length == 65535 and 0 or length)
    if written < since and (length == 65535 or hasTag(tags, sub(state, textAt - 2, at - 1))) then return when end
  end
end

-- As occupant, but notes in the entry when it was invalidated, and leaves out a guard that was.
local function judged(raw)
  local entry, guard = occupant(raw)
  if entry then entry.invalidatedAt = invalidatedAt(entry, entry.tags) end
  return entry, guard and not invalidatedAt(guard) and guard or nil
end

