-- Takes the lease on each key, unless it holds something that the caller can use or must wait for.
--
-- Arguments: the token of all these leases; and per key the stamp of an entry that is no answer, or zeros.
-- Actions:  M for a miss
--           W for a miss that has waited for another's load, and so accepts an empty result
--           R for a refresh, which also honours a back-off
-- Reply:    now, then per key 1 (leased), 2 (leased, and the entry to replace is still there), what the
--           key holds, 0 in place of that if it is large, or an error's text.

local token, leaseTtl = ARGV[4], integer(leaseTime)
local bareLease = header(now, 'L', token, leaseTime, 0)

local LARGE = 16384

local function occupied(raw)
  return #raw > LARGE and 0 or raw
end

local function lock(key, lease)
  local reply = try('SET', key, lease, 'NX', 'PX', leaseTtl)
  if not reply then return nil end
  if tagged and not reply.err then link(idOf(key), now + longestLoad, '') end
  return reply.err or 1
end

local function contend(key, replace, action)
  local raw = read(key)
  local entry, guard = occupant(raw)
  if entry and entry.deadline > now and (entry.kind ~= 'E' or action == 'W') then
    -- A reliable cache's value is data: it is never replaced before its deadline.
    if entry.stamp ~= replace or (reliable and entry.kind == 'V') then return occupied(raw) end
  end
  if guard and guard.deadline > now and (guard.kind == 'L' or action == 'R') then return occupied(raw) end

  local lease = header(now, 'L', token, leaseTime, guard and guard.version or 0) -- It counts failed loads.
  -- An empty result stays too, or a busy key's next miss would take it from those who wait for it.
  local carry = entry and entry.deadline + (entry.kind == 'V' and retention or 0) > now
  local record = carry and tagged and recordOf(idOf(key))
  if not carry or (tagged and not record) then
    delete(key, entry)
    return lock(key, lease)
  end
  -- The lease goes in front of the entry, which others can still read.
  local reply = try('SET', key, lease .. entry.raw, 'KEEPTTL')
  if reply.err then return reply.err end
  outliveLease(key)
  if record then link(idOf(key), math.max(record.expiry, now + longestLoad), record.tags) end
  return entry.stamp == replace and 2 or 1
end

local reply = {now}
for i = 1, count do
  reply[i + 1] = lock(KEYS[i], bareLease) or contend(KEYS[i], sub(ARGV[5], 8 * i - 7, 8 * i), sub(actions, i, i))
end

if tagged then
  if (tonumber(call('HGET', taggedKey, LOADS_END)) or 0) < now + longestLoad then
    try('HSET', taggedKey, LOADS_END, integer(now + longestLoad)) -- refused only if no lease was taken
  end
  tidyTags()
end
return reply
