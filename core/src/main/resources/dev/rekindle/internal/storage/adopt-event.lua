-- Takes in an event from another place, unless it is here already.
--
-- Arguments: its id, its record, and when it is visible.
-- Actions:  P a pending event    D a dead letter
-- Reply:    1.

local id = ARGV[4]
if call('ZSCORE', pendingKey, id) or call('ZSCORE', deadKey, id) then return 1 end
call('HDEL', eventsKey, id) -- a removal first, so that this works at maxmemory
call('HSET', eventsKey, id, ARGV[5])
call('ZADD', actions == 'D' and deadKey or pendingKey, ARGV[6], id)
return 1
