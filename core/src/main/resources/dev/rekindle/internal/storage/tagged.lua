-- The steps of invalidating a tag that touch only the tag index.
--
-- Arguments: the packed tag, and the page size.
-- Actions:  F void the loads in flight that would carry the tag, and list the first page
--           U note that a check for entries without a record begins
--           V note that it has passed, unless the index was lost meanwhile
-- Reply:    the page's t members; 1 if every record expires, else 0; and the field that says that the
--           check has passed, if any.

local BEGUN, PASSED = '\254u', '\254v'
local tag, reply = ARGV[4], {}

if actions == 'U' then
  if indexEnd > 0 then
    call('HDEL', taggedKey, BEGUN) -- a removal first, so that this works at maxmemory
    call('HSET', taggedKey, BEGUN, 1)
  end
elseif actions == 'V' then
  if call('HDEL', taggedKey, BEGUN) == 1 then call('HSET', taggedKey, PASSED, 1) end
else
  local loadsEnd = tonumber(call('HGET', taggedKey, LOADS_END))
  if loadsEnd and loadsEnd >= now then
    call('ZREM', tagsKey, '') -- a removal first, so that this works at maxmemory
    link('\255' .. tag, math.min(loadsEnd, indexEnd), '')
    tidyTags()
  end
  reply = call('ZRANGEBYLEX', tagsKey, '[t' .. tag, '(t' .. tag .. '\255', 'LIMIT', 0, ARGV[5])
end
reply[#reply + 1] = indexEnd < NO_EXPIRY and 1 or 0
reply[#reply + 1] = call('HGET', taggedKey, PASSED)
return reply
