-- The tiers' sorted sets (id by due time), and the move of an overdue entry to the events that no group has been given.
-- Uses lib/entry.

local BACKUP = 60000 -- how long after it is due an indexed entry's native TTL ends

local ownKeys = #KEYS - tierCount - (reliable and 2 or 0) - (tagged and 2 or 0) - 2
local overdueKey, displacedKey = unpack(KEYS, ownKeys + tierCount + 1)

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

-- Keeps an overdue entry that has lost its key, until distribute.lua gives it to the groups.
local function addOverdue(id, entry)
  call('HSET', displacedKey, entry.stamp .. id, entry.raw)
  call('ZADD', overdueKey, integer(entry.deadline), entry.stamp .. id)
end

-- Call when an entry has been overwritten or deleted.
local function displaced(key, entry)
  if not entry or entry.kind ~= 'V' then return end
  local tier = tierOf(entry.lifetime)
  if tier and call('ZREM', tier, idOf(key)) == 0 then -- It was moved here, or filed by another table.
    for i = 1, tierCount do call('ZREM', KEYS[ownKeys + i], idOf(key)) end
  end
  if reliable and entry.deadline <= (entry.invalidatedAt or now) then
    addOverdue(idOf(key), entry)
  end
end
