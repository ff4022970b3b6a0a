-- Takes in a group's event from another place, unless it is here already. Uses lib/group.
--
-- Arguments: P for a pending event or D for a dead letter; its id, its entry, its note or nothing, and when it
--            is visible.
-- Reply:    1.

local id = ARGV[3]
if call('ZSCORE', pendingKey, id) or call('ZSCORE', suspectsKey, id) or call('ZSCORE', deadKey, id) then return 1 end
forget(id) -- a removal first, so that this works at maxmemory
call('HSET', eventsKey, id, ARGV[4])
if ARGV[5] ~= '' then call('HSET', notesKey, id, ARGV[5]) end
call('ZADD', ARGV[2] == 'D' and deadKey or pendingKey, ARGV[6], id)
return 1
