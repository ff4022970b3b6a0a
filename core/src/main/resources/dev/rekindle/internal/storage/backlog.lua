-- Counts the work that waits for one group. Beyond the first 1,000 lapsed claims, events count as held.
-- Uses lib/group and lib/masks.
--
-- KEYS      after the group's, the sorted sets that all groups share
-- Reply:    events due and not held, events held or backing off, dead letters, the oldest due one's age.

local oldest = now

local function countDue(key)
  local due = call('ZCOUNT', key, '-inf', after(0))
  if due > 0 then oldest = math.min(oldest, tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2])) end
  return due
end

local lapsed, unclaimed = countDue(pendingKey), countDue(suspectsKey)
if countDue(claimsKey) > 0 then
  for _, token in ipairs(call('ZRANGE', claimsKey, '-inf', after(0), 'BYSCORE', 'LIMIT', 0, 1000)) do
    lapsed = lapsed + openIn(call('HGET', acksKey, token) or '')
  end
end
for i = GROUP_KEYS + 1, #KEYS do unclaimed = unclaimed + countDue(KEYS[i]) end

local events = call('ZCARD', pendingKey) + (tonumber(call('HGET', acksKey, OPEN)) or 0)
return {unclaimed + lapsed, events - lapsed, call('ZCARD', deadKey), now - oldest}
