-- Deletes what has been invalidated, and brings the tag index in line with each key.
--
-- Actions:  T only that    I also make the tiers list each key's value, and nothing else under its id
-- Reply:    now, then per key four times the number of records dropped, plus 2 if it is an expiring
--           cache's value that needs tags, plus 1 if the entry was filed. It stops once it has read a megabyte.

local bytes = 0

local function refile(key, entry, guard)
  -- The tier follows from the lifetime in the header, so the header restarts from the time left.
  local written, at = math.min(now, entry.deadline), guard and guard.size or 0
  local left = entry.deadline - written
  local tier = tierOf(left)
  if not entry.limit then -- There, the lifetime is also what a read restarts.
    call('SETRANGE', key, at + 1, pack('>I6', written))
    call('SETRANGE', key, at + 22, pack('>I6', left))
  end
  local ttl = nativeTtl(left, tier)
  if not ttl then
    call('PERSIST', key)
  elseif not guard then
    call('PEXPIREAT', key, integer(written + ttl))
  end
  if tier then file(tier, key, entry.deadline) end
  return tier
end

-- Returns what the key holds once it is rid of what was invalidated.
local function survivors(key, id, action)
  local raw = read(key, true)
  if not raw or isForeign(key, raw) then return nil end
  raw = #raw < 56 and raw or read(key)
  bytes = bytes + #raw
  local entry, guard = judged(raw)
  local record = tagged and recordOf(id)
  -- An entry of format 0xF9 with such a name could be the data of a cache whose prefix is longer.
  if entry and not entry.version and entry.lifetime == FOREVER and not record and string.find(id, ':', 1, true) then
    return nil
  end
  if not entry or entry.invalidatedAt then
    if guard and not entry then return nil, guard end
    delete(key, entry)
    return nil
  end
  local outdated = not entry.version and (action == 'I' or (tagged and retagging == 1))
  -- A lease has no right to a new record: it may have missed an invalidation.
  if outdated or (#raw > #entry.raw and (not guard or (tagged and entry.tags and not record))) then
    local ttl = call('PTTL', key)
    raw = outdated and rewritten(entry, tagsOf(key, entry)) or entry.raw
    call('PERSIST', key) -- first, so that this works at maxmemory
    call('SET', key, raw)
    if ttl >= 0 then call('PEXPIRE', key, integer(ttl + 1)) end
    entry, guard = parse(raw), nil
    if not entry.tags then noteUntagged() end
  end
  return entry, guard
end

local reply = {now}
for i = 1, count do
  local key, action, outcome = KEYS[i], sub(actions, i, i), 0
  local id = idOf(key)
  local entry, guard = survivors(key, id, action)
  if action == 'I' then
    local home = entry and entry.kind == 'V' and tierOf(entry.lifetime)
    if home and tonumber(call('ZSCORE', home, id)) ~= entry.deadline + retention then
      home = refile(key, entry, guard)
      outcome = home and 1 or 0
    end
    for t = 1, tierCount do
      local tier = KEYS[ownKeys + t]
      if tier ~= home then outcome = outcome + 4 * call('ZREM', tier, id) end
    end
  end
  if tagged then
    local record, tags = recordOf(id), entry and tagsOf(key, entry)
    if tags and not record then
      call('ZREM', tagsKey, '') -- a removal first, so that this works at maxmemory
      link(id, entry.deadline + retention + BACKUP, tags)
    elseif record and not tags and not guard then
      unlink(id, record)
      outcome = outcome + 4
    end
    if reliable and entry and entry.kind == 'V' and not tags then outcome = outcome + 2 end
  end
  reply[i + 1] = outcome
  if bytes > 1048576 then break end
end
if tagged then tidyTags() end
return reply
