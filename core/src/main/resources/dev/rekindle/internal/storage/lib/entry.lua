-- The cache's settings, and the entry format.
--
-- KEYS     the entries that the script works on, then the cache's own keys: one sorted set per indexed
--          tier; pending, events, dead, claims and acks with reliable expiry; the tag index's two with tags
-- ARGV[2]  the settings, packed as read below
-- ARGV[3]  one letter per item, naming its action
-- ARGV[4]  and on: the items' arguments

if late then return late end

local KEYS, ARGV, try = KEYS, ARGV, redis.pcall
local byte, sub, format, pack, unpackBytes = string.byte, string.sub, string.format, struct.pack, struct.unpack

local retention, leaseTime, longestLoad, schema, prefixLength, reliable, tagged, tierCount, tiersAt =
  unpackBytes('>I6I6I6I2I2BBB', ARGV[2])
reliable, tagged = reliable == 1, tagged == 1
local actions = ARGV[3]
local count = #actions

local MAGIC, HEADER, FOREVER = 0xF9, 24, 2 ^ 48 - 1
local KINDS = {V = 'entry', A = 'entry', E = 'entry', L = 'guard', B = 'guard'}
local writtenNow = pack('>BI6', MAGIC, now)

local function header(written, kind, stamp, lifetime, version)
  return pack('>BI6c1c8I6I2', MAGIC, written, kind, stamp, lifetime, version)
end

local function parse(raw)
  if not raw or #raw < HEADER then return nil end
  local magic, written, kind, stamp, lifetime, version = unpackBytes('>BI6c1c8I6I2', raw)
  if magic ~= MAGIC or not KINDS[kind] then return nil end
  return {raw = raw, kind = kind, stamp = stamp, lifetime = lifetime, deadline = written + lifetime, version = version}
end

-- Returns what a key's string holds: an entry, and the lease or back-off in front of it. Either may be nil.
local function occupant(raw)
  local first = parse(raw)
  if not first or KINDS[first.kind] == 'entry' then return first end
  local carried = parse(sub(raw, HEADER + 1))
  return carried and KINDS[carried.kind] == 'entry' and carried or nil, first
end

-- A key of another type counts as foreign data, like a string without a header.
local function read(key)
  local raw = try('GET', key)
  if type(raw) ~= 'table' then return raw end
  if not string.find(raw.err, 'WRONGTYPE') then error(raw) end
  return ''
end

local function isLease(raw, token)
  return raw and sub(raw, 9, 16) == token and byte(raw, 8) == 76 -- 'L'
end

-- A body is an entry. One that lacks its first seven bytes gets Redis's time here, at the price of a copy.
local function dated(body)
  return byte(body) == MAGIC and body or writtenNow .. body
end

-- A key without the cache's prefix, as the indexes list it.
local function idOf(key)
  return sub(key, prefixLength + 1)
end

local function integer(number)
  return format('%d', number)
end
