-- Lists a page of dead letters in the order of their ids: up to 100, or a megabyte. Uses lib/group.
--
-- Argument: the last id of the previous page, or nothing.
-- Reply:    each event's id, note and entry.

local reply, bytes = {}, 0
for _, id in ipairs(call('ZRANGEBYLEX', deadKey, '(' .. ARGV[2], '+', 'LIMIT', 0, 100)) do
  local note, raw = call('HGET', notesKey, id), call('HGET', eventsKey, id)
  if note and raw then
    reply[#reply + 1], reply[#reply + 2], reply[#reply + 3] = id, note, raw
    bytes = bytes + #raw
    if bytes > 1048576 then break end
  end
end
return reply
