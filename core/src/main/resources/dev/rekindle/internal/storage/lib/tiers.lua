-- The tiers' sorted sets (id by due time), and the move of an overdue entry to the pending events.
-- Uses lib/entry.

local BACKUP = 60000 -- how long after it is due an indexed entry's native TTL ends

local ownKeys = #KEYS - tierCount - (reliable and 5 or 0) - (tagged and 2 or 0) - 2
local pendingKey, eventsKey, deadKey, claimsKey, acksKey = unpack(KEYS, ownKeys + tierCount + 1)

local OPEN = 'open' -- the field of `acks` that counts the unacknowledged events of all claims

local function openIn(mask)
  if not string.find(mask, '1', 1, true) then return #mask end -- The usual masks are spared gsub, which is slow.
  return string.find(mask, '0', 1, true) and select(2, string.gsub(mask, '0', '')) or 0
end

-- Returns the sorted set for entries of this lifetime, or nil if their tier has none.
local function tierOf(lifetime)
  for i = 1, tierCount do
    local floor, bound = unpackBytes('>I6I6', ARGV[2], tiersAt + 12 * (i - 1))
    if lifetime <= bound then
      return (lifetime > floor or floor == 0) and KEYS[ownKeys + i] or nil
    end
  end
end

-- Returns the native TTL for a value with this much time left, or nil for none.
local function nativeTtl(lifetime, tier)
  if reliable or lifetime == FOREVER then return nil end
  return lifetime + retention + (tier and BACKUP or 0)
end

local function file(tier, key, deadline)
  local due = deadline + retention
  call('ZADD', tier, integer(due), idOf(key))
  if not reliable and call('PTTL', tier) < due + BACKUP - now then
    call('PEXPIREAT', tier, integer(due + BACKUP))
  end
end

-- A pending event's record is its deliveries so far, the reason it was parked, and the entry.
local function eventRecord(attempts, reason, raw)
  return pack('>I4Bc0', attempts, #reason, reason) .. raw
end

-- Its id is unique to the write that expired.
local function addPending(id, entry, attempts, visibleAt)
  call('HSET', eventsKey, entry.stamp .. id, eventRecord(attempts, '', entry.raw))
  call('ZADD', pendingKey, visibleAt, entry.stamp .. id)
end

-- Call when an entry has been overwritten or deleted.
local function displaced(key, entry)
  if not entry or entry.kind ~= 'V' then return end
  local tier = tierOf(entry.lifetime)
  if tier and call('ZREM', tier, idOf(key)) == 0 then -- It was moved here, or filed by another table.
    for i = 1, tierCount do call('ZREM', KEYS[ownKeys + i], idOf(key)) end
  end
  if reliable and entry.deadline <= (entry.invalidatedAt or now) then
    addPending(idOf(key), entry, 0, integer(entry.deadline))
  end
end
