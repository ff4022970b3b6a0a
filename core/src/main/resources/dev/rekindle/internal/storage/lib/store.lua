-- The two ways in which an entry changes, each with its indexes.

-- Stores an entry over the old one, and returns 1. If Redis refuses, it returns the error and nothing has
-- changed: SET comes first, because at maxmemory Redis refuses only a script's first write.
local function store(key, raw, tags, old)
  local written, kind, lifetime = unpackBytes('>xI6c1xxxxxxxxI6', raw)
  local tier, ttl = nil, lifetime
  if kind == 'V' then
    tier = tierOf(lifetime)
    ttl = nativeTtl(lifetime, tier)
  end
  local refusal = (ttl and try('SET', key, raw, 'PX', integer(ttl)) or try('SET', key, raw)).err
  if refusal then return refusal end
  if old then displaced(key, old) end
  if tier then file(tier, key, written + lifetime) end
  if tagged and tags then link(idOf(key), now + (ttl or lifetime), tags) end
  return 1
end

local function delete(key, old)
  call('UNLINK', key)
  displaced(key, old)
  if tagged then unlink(idOf(key)) end
  return 1
end

-- Ends a lease without a result. The entry that it carried, if any, goes back behind `guard`.
local function release(key, raw, guard)
  local carried = occupant(raw)
  if not carried then
    delete(key)
    if guard ~= '' then call('SET', key, guard, 'PX', integer(parse(guard).lifetime)) end
    return 1
  end
  local ttl = call('PTTL', key)
  call('DEL', key) -- first, so that this works at maxmemory
  call('SET', key, guard .. carried.raw)
  if ttl >= 0 then call('PEXPIRE', key, integer(ttl + 1)) end
  return 1
end

-- Keeps a key at least as long as the lease that was just written to it.
local function outliveLease(key)
  local ttl = call('PTTL', key)
  if ttl >= 0 then call('PEXPIRE', key, integer(math.max(ttl, leaseTime))) end
end
