-- The steps of invalidating a tag that touch only the tag index.
--
-- Arguments: for F the packed tag and the page size; for V what U replied.
-- Actions:  F void the loads in flight that would carry the tag, and list the first page.
--             The reply is the page's t members, then 1 if every record expires, else 0.
--           U begin a check for entries without a record. The reply names the index.
--           V note that it has passed, unless the index was lost meanwhile
--           C change nothing
-- Reply:    for V and C, 1 if every entry is known to have a record, else 0.

local NAME, PASSED, KEPT = '\254u', '\254v', 600000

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
end

-- The time of its first check names an index. One that is missing could never pass, so a record that stands
-- for nothing keeps it for a while.
local name = call('HGET', taggedKey, NAME)
if actions == 'U' then
  name = name or integer(micros)
  call('ZREM', tagsKey, '') -- a removal first, so that this works at maxmemory
  link('\255', now + KEPT, '')
  call('HSET', taggedKey, NAME, name)
  tidyTags()
  return name
end
if actions == 'V' and name == ARGV[4] then
  call('ZREM', tagsKey, '')
  call('HSET', taggedKey, PASSED, 1)
end
return call('HGET', taggedKey, PASSED) and 1 or 0
