-- The ways in which an entry changes, each with its indexes. Uses lib/validity, lib/tiers, lib/tags and lib/staged.

local function noteUntagged()
  if hasUntagged == 1 then return end
  call('SETRANGE', stateKey, UNTAGGED_AT, '\1')
  hasUntagged = 1
end

-- Stores an entry over the old one, and returns 1. If Redis refuses, it returns the error and nothing has
-- changed: SET comes first, because at maxmemory Redis refuses only a script's first write.
local function store(key, raw, old, stagedKey)
  local written, kind, lifetime, owner, at = unpackBytes('>xI6xxxxxxc1xxxxxxxxI6xxI2', raw)
  local left = math.max(0, written + lifetime - now)
  local tier, ttl = nil, lifetime
  if kind == 'V' then
    tier = lifetime ~= FOREVER and tierOf(left) -- A tier's floor holds for the time that is left.
    ttl = nativeTtl(lifetime, tier)
  end
  local refusal = set(key, raw, ttl and integer(ttl), stagedKey)
  if refusal then return refusal end
  if old then displaced(key, old) end
  if tier then file(tier, key, written + lifetime) end
  if owner < HAS_TAGS then
    noteUntagged()
  else
    if owner >= HAS_TAGS + HAS_LIMIT then at = at + 6 end
    link(idOf(key), now + (ttl or lifetime), sub(raw, at + 4, at + 3 + unpackBytes('>I4', raw, at)))
  end
  return 1
end

local function delete(key, old)
  call('UNLINK', key)
  displaced(key, old)
  if tagged then unlink(idOf(key)) end
  return 1
end

-- Returns an entry's tags, or nil if this instance cannot know them. Format 0xF9 has them only in the index.
local function tagsOf(key, entry)
  if not tagged then return nil end
  local record = not entry.version and recordOf(idOf(key))
  return entry.tags or record and record.tags or nil
end

-- Returns an entry with other tags, and with other times if they are given.
local function rewritten(entry, tags, times)
  times = times or entry
  return pack('>BI6I6', MAGIC, times.written, version) ..
    bodyStart(entry.kind, entry.stamp, times.lifetime, entry.schema, tags, times.limit) .. sub(entry.raw, entry.size + 1)
end

local function guardOf(kind, token, lifetime, failures)
  return dating .. bodyStart(kind, token, lifetime, failures, tagged and '' or nil)
end

-- Returns the lease with this token if the key's string starts with it, even one that was invalidated.
local function leaseIn(raw, token)
  return raw and byte(raw, 14) == 76 and sub(raw, 15, 22) == token and parse(raw) -- 'L'
end

-- Ends a lease without a result. The entry that it carried, if any, goes back behind `guard`.
local function release(key, raw, guard)
  local carried = occupant(raw)
  if not carried then
    if guard == '' then return delete(key) end
    call('PERSIST', key) -- first, so that this works at maxmemory
    call('SET', key, guard, 'PX', integer(parse(guard).lifetime))
    if tagged then unlink(idOf(key)) end
    return 1
  end
  local ttl = call('PTTL', key)
  call('PERSIST', key) -- first, so that this works at maxmemory
  call('SET', key, guard .. carried.raw)
  if ttl >= 0 then call('PEXPIRE', key, integer(ttl + 1)) end
  return 1
end

-- Keeps a key at least as long as the lease that was just written to it.
local function outliveLease(key)
  local ttl = call('PTTL', key)
  if ttl >= 0 then call('PEXPIRE', key, integer(math.max(ttl, leaseTime))) end
end

