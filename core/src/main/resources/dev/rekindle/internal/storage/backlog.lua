-- Counts the expiry work that waits.
--
-- Reply:    events due and not held, events held or backing off, dead letters, the oldest due one's age.

local backlog, oldest = 0, now

local function countDue(key)
  local due = call('ZCOUNT', key, '-inf', integer(now))
  if due > 0 then oldest = math.min(oldest, tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2])) end
  backlog = backlog + due
  return due
end

for t = 1, tierCount do countDue(KEYS[ownKeys + t]) end
local held = call('ZCARD', pendingKey) - countDue(pendingKey)
return {backlog, held, call('ZCARD', deadKey), now - oldest}
