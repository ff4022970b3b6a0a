-- The entry format, as Entry.java describes it. Uses lib/settings.

local KINDS = {V = 'entry', A = 'entry', E = 'entry', L = 'guard', B = 'guard'}

-- An entry of format 0xF9 has no version. One that an instance without tags wrote has nil for its tags.
local function parse(raw)
  local size = raw and (byte(raw) == MAGIC and HEADER or byte(raw) == FORMER_MAGIC and FORMER_HEADER)
  if not size or #raw < size then return nil end
  local written, entryVersion, kind, stamp, lifetime, entrySchema, owner, limit, tags
  if size == HEADER then
    written, entryVersion, kind, stamp, lifetime, entrySchema, owner = unpackBytes('>xI6I6c1c8I6I2I2', raw)
  else
    written, kind, stamp, lifetime, entrySchema = unpackBytes('>xI6c1c8I6I2', raw)
  end
  if not KINDS[kind] then return nil end
  if owner and owner % HAS_TAGS >= HAS_LIMIT and KINDS[kind] == 'entry' then
    if #raw < size + 6 then return nil end
    limit, size = unpackBytes('>I6', raw, size + 1), size + 6
  end
  if owner and owner >= HAS_TAGS then
    tags = ''
    if KINDS[kind] == 'entry' then
      local length = #raw >= size + 4 and unpackBytes('>I4', raw, size + 1)
      if not length or #raw < size + 4 + length then return nil end
      tags, size = sub(raw, size + 5, size + 4 + length), size + 4 + length
    end
  end
  return {raw = raw, size = size, kind = kind, stamp = stamp, written = written, lifetime = lifetime,
    deadline = written + lifetime, limit = limit, schema = entrySchema, version = entryVersion, tags = tags}
end

-- Returns what a key's string holds: an entry, and the lease or back-off in front of it. Either may be nil.
local function occupant(raw)
  local first = parse(raw)
  if not first or KINDS[first.kind] == 'entry' then return first end
  local carried = parse(sub(raw, first.size + 1))
  return carried and KINDS[carried.kind] == 'entry' and carried or nil, first
end

-- A body is an entry from its kind on. This returns one without its payload.
local function bodyStart(kind, stamp, lifetime, entrySchema, tags, limit)
  local owner = prefixLength + (tags and HAS_TAGS or 0) + (limit and HAS_LIMIT or 0)
  local start = pack('>c1c8I6I2I2', kind, stamp, lifetime, entrySchema, owner) .. (limit and pack('>I6', limit) or '')
  return tags and KINDS[kind] == 'entry' and start .. pack('>I4', #tags) .. tags or start
end

-- A key without the cache's prefix, as the indexes list it.
local function idOf(key)
  return sub(key, prefixLength + 1)
end

local function integer(number)
  return format('%d', number)
end

-- Iterates over tags, which are packed as length and text: for _, tag in nextTag, tags, 1
local function nextTag(tags, from)
  if from > #tags then return nil end
  local to = from + 2 + unpackBytes('>I2', tags, from)
  return to, sub(tags, from, to - 1)
end

local function hasTag(tags, wanted)
  for _, tag in nextTag, tags or '', 1 do
    if tag == wanted then return true end
  end
end

