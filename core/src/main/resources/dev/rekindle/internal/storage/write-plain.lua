-- write.lua's P, D and C for a cache without indexes, which needs few of the shared fragments.
--
-- Arguments per key: a body and its native TTL or 0 for none; to delete, nothing twice. Then the keys' digests.
-- Reply:    as write.lua's.

if hasUntagged == 0 and string.find(actions, 'P', 1, true) then call('SETRANGE', stateKey, UNTAGGED_AT, '\1') end

local function set(key, raw, ttl, ...)
  if ttl == '0' then return try('SET', key, raw, ...) end
  return try('SET', key, raw, 'PX', ttl, ...)
end

-- Small puts suggest small entries, and then one command for all of them is cheapest.
local seen = count > 1 and ARGV[4] ~= '' and #ARGV[4] < 1024 and call('MGET', unpack(KEYS, 1, count))

local reply = {micros, unpack(KEYS, 1, count)} -- of its full size at once
for i = 1, count do
  local key, body, ttl, outcome = KEYS[i], ARGV[2 * i + 2], ARGV[2 * i + 3], 1
  local raw, held = body ~= '' and dating .. body, seen and seen[i]
  local answer = raw and seen and not held and set(key, raw, ttl, 'NX') -- MGET does not show other types.
  if not answer then
    held = held or read(key, true)
    if isForeign(key, held) then
      outcome = (raw or byte(held) == FORMER_MAGIC) and NOT_OURS or 1
    elseif raw then
      answer = set(key, raw, ttl)
    elseif held then
      call('UNLINK', key)
    end
  end
  reply[i + 1] = answer and answer.err or outcome
end
noteChanges(ARGV[#ARGV])
return reply
