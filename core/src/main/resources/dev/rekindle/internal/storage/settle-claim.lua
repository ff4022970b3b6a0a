-- Records which events of a claim are acknowledged, and deletes the claim once all are. Spilling it turns
-- the others into pending events of their own, which can be retried, extended and parked one by one.
--
-- KEYS      the claim's list
-- Arguments: the claim's token, and a mask with a 1 for each acknowledged event.
-- Actions:  A acknowledge    S acknowledge and spill    L spill if its visibility timeout has passed
-- Reply:    1, or 0 if the claim was gone already.

local listKey, token = KEYS[1], ARGV[4]
local stored = call('HGET', acksKey, token)
local visibleAt = call('ZSCORE', claimsKey, token)
if not stored then
  call('ZREM', claimsKey, token)
  return 0
end
if actions == 'L' and tonumber(visibleAt) > now then return 1 end

local mask = actions ~= 'L' and openIn(ARGV[5]) < openIn(stored) and ARGV[5] or stored
local stillOpen = actions == 'A' and openIn(mask) or 0

call('HDEL', acksKey, token) -- a removal first, so that this works at maxmemory
if call('HINCRBY', acksKey, OPEN, integer(stillOpen - openIn(stored))) == 0 then call('HDEL', acksKey, OPEN) end
if stillOpen > 0 then
  call('HSET', acksKey, token, mask)
  return 1
end

if openIn(mask) > 0 then
  local list = call('LRANGE', listKey, 0, -1)
  for i = 1, #list / 2 do
    if sub(mask, i, i) == '0' then addPending(list[#mask + i], parse(list[i]), 1, visibleAt) end
  end
end
call('UNLINK', listKey)
call('ZREM', claimsKey, token)
return 1
