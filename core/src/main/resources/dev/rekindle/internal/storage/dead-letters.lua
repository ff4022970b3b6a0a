-- Lists a page of dead letters in the order of their ids: up to 100, or a megabyte.
--
-- Argument: the last id of the previous page, or nothing.
-- Reply:    now, the number listed, then each event's id and record.

local reply, bytes = {now, 0}, 0
for i, id in ipairs(call('ZRANGEBYLEX', deadKey, '(' .. ARGV[4], '+', 'LIMIT', 0, 100)) do
  local record = call('HGET', eventsKey, id)
  if record then
    reply[2] = reply[2] + 1
    reply[#reply + 1] = id
    reply[#reply + 1] = record
    bytes = bytes + #record
    if bytes > 1048576 then break end
  end
end
return reply
