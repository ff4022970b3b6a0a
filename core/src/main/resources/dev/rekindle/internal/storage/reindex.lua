-- Makes the tiers list each key's value, and nothing else under its id, and drops the tags of a key
-- that is gone.
--
-- Reply:    now, then per key twice the number of records dropped, plus 1 if the entry was filed.

local function refile(key, entry, guard)
  -- The tier follows from the lifetime in the header, so the header restarts from the time left.
  local written = math.min(now, entry.deadline)
  local left = entry.deadline - written
  local tier = tierOf(left)
  call('SETRANGE', key, guard and HEADER or 0, header(written, 'V', entry.stamp, left, entry.version))
  local ttl = nativeTtl(left, tier)
  if not ttl then
    call('PERSIST', key)
  elseif not guard then
    call('PEXPIREAT', key, integer(written + ttl))
  end
  if tier then file(tier, key, entry.deadline) end
  return tier
end

local reply = {now}
for i = 1, count do
  local key, outcome = KEYS[i], 0
  local id = idOf(key)
  local entry, guard = occupant(read(key))
  local home = entry and entry.kind == 'V' and tierOf(entry.lifetime)
  if home and (tonumber(call('ZSCORE', home, id)) ~= entry.deadline + retention or (reliable and call('PTTL', key) >= 0)) then
    home = refile(key, entry, guard)
    outcome = home and 1 or 0
  end
  for t = 1, tierCount do
    local tier = KEYS[ownKeys + t]
    if tier ~= home then outcome = outcome + 2 * call('ZREM', tier, id) end
  end
  if tagged and not entry and not guard and recordOf(id) then
    unlink(id)
    outcome = outcome + 2
  end
  reply[i + 1] = outcome
end
if tagged then tidyTags() end
return reply
