-- Takes the lease on each key, unless it holds something that the caller can use or must wait for.
--
-- Argument: per key the lease's token, and the stamp of an entry that is no answer, or zeros.
-- Actions:  M for a miss
--           W for a miss that has waited for another's load, and so accepts an empty result
--           R for a refresh, which also honours a back-off
-- Reply:    now, then per key 1 (leased), 2 (leased, and the entry to replace is still there), what the
--           key holds, 0 in place of that if it is large, or an error's text.

local leaseTtl = integer(leaseTime)

local LARGE = 16384

local function occupied(raw, entry, guard)
  if #raw > LARGE then return 0 end
  return (guard and sub(raw, 1, guard.size) or '') .. (entry and entry.raw or '')
end

local function lock(key, lease, ...)
  local reply = try('SET', key, lease, 'PX', leaseTtl, ...)
  if not reply then return nil end
  if reply.err then return reply.err end
  if tagged then link(idOf(key), now + longestLoad, '') else noteUntagged() end
  return 1
end

local function contend(key, token, replace, action)
  local raw = read(key)
  if isForeign(key, raw) then return NOT_OURS end
  local old, guard = judged(raw)
  local entry = old and not old.invalidatedAt and old
  if entry and entry.deadline > now and (entry.kind ~= 'E' or action == 'W') then
    -- A reliable cache's value is data: it is never replaced before its deadline.
    if entry.stamp ~= replace or (reliable and entry.kind == 'V') then return occupied(raw, entry, guard) end
  end
  if guard and guard.deadline > now and (guard.kind == 'L' or action == 'R') then return occupied(raw, entry, guard) end

  local lease = guardOf('L', token, leaseTime, guard and guard.schema or 0) -- It counts failed loads.
  -- An empty result stays too, or a busy key's next miss would take it from those who wait for it.
  if not entry or entry.deadline + (entry.kind == 'V' and retention or 0) <= now then
    call('PERSIST', key) -- first, so that this works at maxmemory
    displaced(key, old)
    return lock(key, lease)
  end
  -- The lease goes in front of the entry, which others can still read.
  local reply = try('SET', key, lease .. entry.raw, 'KEEPTTL')
  if reply.err then return reply.err end
  outliveLease(key)
  if tagged then
    link(idOf(key), math.max(entry.deadline + retention + BACKUP, now + longestLoad), tagsOf(key, entry) or '')
  else
    noteUntagged()
  end
  return entry.stamp == replace and 2 or 1
end

local reply, lastToken, bareLease = {now}, nil, nil
for i = 1, count do
  local token, replace = unpackBytes('c8c8', ARGV[4], 16 * i - 15)
  if token ~= lastToken then lastToken, bareLease = token, guardOf('L', token, leaseTime, 0) end
  reply[i + 1] = lock(KEYS[i], bareLease, 'NX') or contend(KEYS[i], token, replace, sub(actions, i, i))
end

if tagged then
  if (tonumber(call('HGET', taggedKey, LOADS_END)) or 0) < now + longestLoad then
    try('HSET', taggedKey, LOADS_END, integer(now + longestLoad)) -- refused only if no lease was taken
  end
  tidyTags()
end
return reply
