-- Whose a key is. Uses lib/settings.

local NOT_OURS = 'a key of this cache holds data that the cache did not write: give it another name or a keyPrefix'

-- Returns the key's string, or its start; false if there is no key; and nothing of a key of another type.
local function read(key, onlyTheStart)
  local raw = onlyTheStart and try('GETRANGE', key, '0', '55')
  if raw == '' then return call('EXISTS', key) == 1 and raw end
  if type(raw) ~= 'string' then raw = try('GET', key) end -- An ACL may lack GETRANGE.
  if type(raw) ~= 'table' then return raw end
  if not string.find(raw.err, 'WRONGTYPE') then error(raw) end
  return ''
end

-- Two caches can name one key only with prefixes of different lengths, so that length says whose an entry is.
-- Format 0xF9 does not say. There, a deadline without a native TTL marks the data of an expiring cache.
local function isForeign(key, raw)
  if not raw then return false end
  if byte(raw) == MAGIC then return #raw < HEADER or unpackBytes('>I2', raw, 31) % HAS_LIMIT ~= prefixLength end
  if reliable or byte(raw) ~= FORMER_MAGIC or not string.find(raw, '^.......[VAELB]................') then return true end
  local carries = #raw >= 2 * FORMER_HEADER and string.find(raw, '^.......[LB]')
  return unpackBytes('>I6', raw, carries and FORMER_HEADER + 17 or 17) ~= FOREVER and call('PTTL', key) == -1
end

