-- Counts the expiry work that waits. Beyond the first 1,000 lapsed claims, events count as held.
--
-- Reply:    events due and not held, events held or backing off, dead letters, the oldest due one's age.

local oldest = now

local function countDue(key)
  local due = call('ZCOUNT', key, '-inf', integer(now))
  if due > 0 then oldest = math.min(oldest, tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2])) end
  return due
end

local lapsed, unclaimed = countDue(pendingKey), 0
if countDue(claimsKey) > 0 then
  for _, token in ipairs(call('ZRANGE', claimsKey, '-inf', integer(now), 'BYSCORE', 'LIMIT', 0, 1000)) do
    lapsed = lapsed + openIn(call('HGET', acksKey, token) or '')
  end
end
for t = 1, tierCount do unclaimed = unclaimed + countDue(KEYS[ownKeys + t]) end

local events = call('ZCARD', pendingKey) + (tonumber(call('HGET', acksKey, OPEN)) or 0)
return {unclaimed + lapsed, events - lapsed, call('ZCARD', deadKey), now - oldest}
