-- The partition's latest changes: a hash with a count `n`, the time `from` which it has been kept, and a ring of
-- records. Each record is a script's time and the 4-byte digests of the keys or tags that it changed.
-- Uses lib/state.

local RING, CHANGES_TTL, changesKey = 512, '3600000', KEYS[#KEYS - 1]

local function noteChanges(digests)
  if alone then return end -- The state says that changes go unrecorded.
  local n = try('HINCRBY', changesKey, 'n', '1')
  if type(n) == 'table' then
    call('HDEL', changesKey, '') -- a removal first, so that this works at maxmemory
    n = call('HINCRBY', changesKey, 'n', '1')
  end
  if n == 1 then call('HSET', changesKey, 'from', format('%d', micros)) end
  call('HSET', changesKey, format('%d', n % RING), pack('>I7', micros) .. digests)
  call('PEXPIRE', changesKey, CHANGES_TTL)
end

