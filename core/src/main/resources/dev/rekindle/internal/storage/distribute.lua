-- Gives every group the events of overdue entries that a write has displaced: up to 128, or a megabyte.
--
-- KEYS      overdue, displaced, groups; then each group's pending and events
-- Argument: the groups as the caller knows them.
-- Reply:    0 if those are not the groups, or else 1.

if late then return late end
if call('GET', KEYS[3]) ~= ARGV[2] then return 0 end

local overdue, bytes = call('ZRANGE', KEYS[1], 0, 127, 'WITHSCORES'), 0
for i = 1, #overdue, 2 do
  local id = overdue[i]
  local raw = call('HGET', KEYS[2], id)
  call('ZREM', KEYS[1], id) -- a removal first, so that this works at maxmemory
  for group = 4, raw and #KEYS or 0, 2 do
    call('HSET', KEYS[group + 1], id, raw)
    call('ZADD', KEYS[group], 'NX', overdue[i + 1], id)
  end
  call('HDEL', KEYS[2], id)
  bytes = bytes + #(raw or '')
  if bytes > 1048576 then break end
end
return 1
