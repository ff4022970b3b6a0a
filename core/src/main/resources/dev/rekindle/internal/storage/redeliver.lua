-- Claims pending events that nobody holds: those that a write displaced, that wait for a retry, or whose
-- consumer went silent. Stops early once it has read a megabyte.
--
-- Arguments: the visibility timeout, then the events' ids.
-- Reply:    now, the number of ids looked at, then each event's id and record.

local visibleAt = integer(now + tonumber(ARGV[4]))
local reply, bytes = {now, 0}, 0

for i = 1, count do
  local id = ARGV[4 + i]
  local score = tonumber(call('ZSCORE', pendingKey, id))
  reply[2] = i
  if score and score <= now then
    call('ZREM', pendingKey, id) -- a removal first, so that this works at maxmemory
    local record = call('HGET', eventsKey, id)
    if record then
      record = pack('>I4', unpackBytes('>I4', record) + 1) .. sub(record, 5)
      call('HSET', eventsKey, id, record)
      call('ZADD', pendingKey, visibleAt, id)
      reply[#reply + 1] = id
      reply[#reply + 1] = record
      bytes = bytes + #record
      if bytes > 1048576 then break end
    end
  end
end
return reply
