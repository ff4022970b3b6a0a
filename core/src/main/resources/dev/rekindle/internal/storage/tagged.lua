-- The steps of invalidating a tag that touch only the tag index.
--
-- Arguments: the packed tag, the last id of the previous page, and the page size.
-- Actions:  F void the loads in flight that would carry the tag, and list the first page
--           N list the next page
--           U note that a check for entries without a record begins
--           V note that it has passed, unless the index was lost meanwhile
-- Reply:    1 if every entry is known to have a record, else 0; then the page's ids.

local tag, reply = ARGV[4], {}

if actions == 'U' then
  if call('EXISTS', tagsKey) == 1 then
    call('ZREM', tagsKey, 'u') -- a removal first, so that this works at maxmemory
    call('ZADD', tagsKey, 0, 'u')
  end
elseif actions == 'V' then
  if call('ZREM', tagsKey, 'u') == 1 then call('ZADD', tagsKey, 0, 'v') end
else
  local loadsEnd = actions == 'F' and latestTime('l')
  if loadsEnd and loadsEnd >= now then
    call('ZREM', tagsKey, '') -- a removal first, so that this works at maxmemory
    link('\255' .. tag, math.min(loadsEnd, latestTime('e') or now), '')
    tidyTags()
  end
  for i, member in ipairs(members('t' .. tag, actions == 'N' and ARGV[5] or nil, ARGV[6])) do
    reply[i + 1] = sub(member, #tag + 2)
  end
end
reply[1] = call('ZSCORE', tagsKey, 'v') and 1 or 0
return reply
