-- The steps of invalidating a tag that touch only the tag index.
--
-- Arguments: the packed tag, and the page size.
-- Actions:  F void the loads in flight that would carry the tag, and list the first page.
--             The reply is the page's t members, then 1 if every record expires, else 0.
--           U note that a check for entries without a record begins
--           V note that it has passed, unless the index was lost meanwhile
--           C change nothing
-- Reply:    but for F, 1 if every entry is known to have a record, else 0.

local BEGUN, PASSED = '\254u', '\254v'

if actions == 'F' then
  local tag, loadsEnd = ARGV[4], tonumber(call('HGET', taggedKey, LOADS_END))
  if loadsEnd and loadsEnd >= now then
    call('ZREM', tagsKey, '') -- a removal first, so that this works at maxmemory
    link('\255' .. tag, math.min(loadsEnd, indexEnd), '')
    tidyTags()
  end
  local reply = call('ZRANGEBYLEX', tagsKey, '[t' .. tag, '(t' .. tag .. '\255', 'LIMIT', 0, ARGV[5])
  reply[#reply + 1] = indexEnd < NO_EXPIRY and 1 or 0
  return reply
elseif actions == 'U' and indexEnd > 0 then
  call('HDEL', taggedKey, BEGUN) -- a removal first, so that this works at maxmemory
  call('HSET', taggedKey, BEGUN, 1)
elseif actions == 'V' and call('HDEL', taggedKey, BEGUN) == 1 then
  call('HSET', taggedKey, PASSED, 1)
end
return call('HGET', taggedKey, PASSED) and 1 or 0
