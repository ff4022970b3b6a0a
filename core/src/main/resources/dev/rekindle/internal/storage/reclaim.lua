-- The steps around a pass that deletes what was invalidated.
--
-- Arguments: the version at which the pass began; the name that it gave the tag index, or nothing; 1 if no
--            index can have been evicted.
-- Actions:  B begin. The reply is the state, and the index's name if it needs a check for lost entries.
--           S end a pass that has looked at every key
--           L end one that has followed the index, which counts only if that is still complete
-- Reply:    for S and L, the state.

local KEPT = 600000
local complete = tagged and (ARGV[6] == '1' or call('HGET', taggedKey, INDEX_PASSED))

if actions == 'B' then
  if reliable and tagged and hasUntagged == 1 then
    hasUntagged, retagging, untaggedFloor = 0, 1, advance()
    saveState()
  end
  if not tagged or complete or log == '' then return {state, ''} end
  -- The time of its first check names an index. One that is missing could never pass, so a record that stands
  -- for nothing keeps it for a while.
  local name = call('HGET', taggedKey, INDEX_NAME) or integer(micros)
  call('ZREM', tagsKey, '') -- a removal first, so that this works at maxmemory
  link('\255', now + KEPT, '')
  call('HSET', taggedKey, INDEX_NAME, name)
  tidyTags()
  return {state, name}
end

local began = tonumber(ARGV[4])
if began > version or began < version - 2 ^ 24 then return state end -- That state was lost.
if actions == 'S' then
  if unscanned <= began then unscanned = 0 end
  if tagged and (not reliable or untaggedFloor <= began) then retagging = 0 end
  if tagged and call('HGET', taggedKey, INDEX_NAME) == ARGV[5] then
    call('ZREM', tagsKey, '')
    call('HSET', taggedKey, INDEX_PASSED, 1)
  end
end
while (actions == 'S' or complete) and log ~= '' and unpackBytes('>I6', log) <= began do
  local length = unpackBytes('>I2', log, 13)
  log = sub(log, 15 + (length == 65535 and 0 or length))
end
saveState()
return state
