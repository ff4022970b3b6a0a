-- write.lua's P, D and C for a cache without indexes, which needs few of the shared fragments.
--
-- Arguments per key: a body and its native TTL or 0 for none; to delete, nothing twice. Then the keys' digests.
-- The values may be staged.
-- Reply:    as write.lua's.

if hasUntagged == 0 and string.find(actions, 'P', 1, true) then call('SETRANGE', stateKey, UNTAGGED_AT, '\1') end

-- Small puts suggest small entries, and then one command for all of them is cheapest.
local seen = count > 1 and stagedCount == 0 and ARGV[4] ~= '' and #ARGV[4] < 1024 and call('MGET', unpack(KEYS, 1, count))

-- MGET does not show keys of other types.
local shown = 0
for i = 1, seen and count or 0 do
  if seen[i] then shown = shown + 1 end
end
local showsAll = seen and (shown == count or call('EXISTS', unpack(KEYS, 1, count)) == shown)

local reply = {micros, unpack(KEYS, 1, count)} -- of its full size at once
for i = 1, count do
  local key, body, ttl, outcome = KEYS[i], ARGV[2 * i + 2], ARGV[2 * i + 3], 1
  local held = seen and seen[i] or (body == '' or not showsAll) and read(key, true)
  if isForeign(key, held) then
    outcome = (body ~= '' or byte(held) == FORMER_MAGIC) and NOT_OURS or 1
  elseif body ~= '' then
    outcome = set(key, dating .. body, ttl ~= '0' and ttl, staged[i]) or 1
  elseif held then
    call('UNLINK', key)
  end
  reply[i + 1] = outcome
end
noteChanges(ARGV[#ARGV])
dropStaged()
return reply
