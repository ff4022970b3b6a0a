-- Invalidates a tag, and voids the loads in flight that would carry it. A few entries are listed for the
-- caller to delete. For more, or if eviction may have left the index incomplete, the tag goes in the log.
--
-- Arguments: the packed tag; the digests to note as changed; 1 if no index can have been evicted.
-- Actions:  T unless there are entries whose tags must be found first    O they have just been looked for
-- Reply:    the time in microseconds, then 1 and the t members if that is all, or 2 and perhaps members if there
--           is something to reclaim. Without any change: 0 if the log is full, -1 if tags must be found.

local FEW, tag = 100, ARGV[4]

if actions == 'T' and (retagging == 1 or (reliable and hasUntagged == 1)) then return {micros, -1} end

local members = call('ZRANGEBYLEX', tagsKey, '[t' .. tag, '(t' .. tag .. '\255', 'LIMIT', 0, FEW + 1)
local logged = #members > FEW or not (ARGV[6] == '1' or call('HGET', taggedKey, INDEX_PASSED))
if logged and logIsFull then return {micros, 0} end

local loadsEnd = tonumber(call('HGET', taggedKey, LOADS_END))
if loadsEnd and loadsEnd >= now then
  call('ZREM', tagsKey, '') -- a removal first, so that this works at maxmemory
  link('\255' .. tag, math.min(loadsEnd, indexEnd), '')
  call('HSET', taggedKey, LAST_INVALIDATED, integer(micros))
  tidyTags()
end
noteChanges(ARGV[5])

local before = version
keepsFormer = 0
if hasUntagged == 1 and not reliable then -- A copy whose tags are unknown may have this one.
  untaggedFloor = advance()
  hasUntagged, unscanned = 0, version
end
if logged then addToLog(tag) end
saveState()
return {micros, version > before and 2 or 1, unpack(logged and {} or members)}
