-- Ends or changes the handling of pending events. Every action removes first, so that it works at maxmemory.
--
-- Arguments per event: its id; and the attempt that the caller holds, a delay and a reason, packed.
-- Actions:  A acknowledge, whoever holds it now
--           V make it visible after the delay    U hand it back undelivered    P park it
--           Q requeue a dead letter              D discard a dead letter
-- Reply:    now, then per event 1 (done) or 0 (no longer the caller's to change).

local function settle(action, id, attempt, delay, reason)
  if action == 'D' then
    return call('ZREM', deadKey, id) == 1 and call('HDEL', eventsKey, id)
  end
  local record = call('HGET', eventsKey, id)
  if not record then return false end
  local attempts, reasonLength, at = unpackBytes('>I4B', record)
  if action == 'Q' then
    if call('ZREM', deadKey, id) == 0 then return false end
  elseif attempts ~= attempt or call('ZREM', pendingKey, id) == 0 then
    return false
  end
  if action ~= 'V' then
    attempts = action == 'P' and attempts or action == 'U' and attempts - 1 or 0
    call('HSET', eventsKey, id, eventRecord(attempts, reason, sub(record, at + reasonLength)))
  end
  if action == 'P' then return call('ZADD', deadKey, 0, id) end
  return call('ZADD', pendingKey, integer(now + delay), id)
end

local reply, acknowledged = {now}, {}
for i = 1, count do
  local action, id = sub(actions, i, i), ARGV[2 + 2 * i]
  if action == 'A' then
    acknowledged[#acknowledged + 1] = id
    reply[i + 1] = 1
  else
    reply[i + 1] = settle(action, id, unpackBytes('>I4I6Bc0', ARGV[3 + 2 * i])) and 1 or 0
  end
end
if #acknowledged > 0 then
  if call('ZREM', pendingKey, unpack(acknowledged)) < #acknowledged then call('ZREM', deadKey, unpack(acknowledged)) end
  call('HDEL', eventsKey, unpack(acknowledged))
end
return reply
