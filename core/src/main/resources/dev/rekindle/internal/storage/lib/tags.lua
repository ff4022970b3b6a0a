-- The tag index. It is one sorted set in lexical order, so that eviction takes all of it or nothing:
--
--   k <id> <expiry> <since> <tags>   a key's record; a lease has one too, from its start
--   t <tag> <id>                     for finding a tag's keys
--   e <expiry> <id>                  for pruning, and for the index's own TTL
--   l <time>                         no load in flight can commit after this
--   u, v                             a check that no entry lacks a record has begun, has passed
--
-- Tags are packed as length and text. An invalidation that must void loads is the record of the id
-- '\255' .. tag, which no key has.

local tagsKey = KEYS[#KEYS]
local NO_EXPIRY = 2 ^ 47

local function members(prefix, after, limit)
  return call('ZRANGEBYLEX', tagsKey, after and '(' .. prefix .. after or '[' .. prefix, '(' .. prefix .. '\255', 'LIMIT', 0, limit)
end

local function latestTime(letter)
  local last = call('ZREVRANGEBYLEX', tagsKey, '(' .. letter .. '\255', '[' .. letter, 'LIMIT', 0, 1)[1]
  return last and unpackBytes('>I6', last, 2), last
end

local function eachTag(tags)
  local at = 1
  return function()
    if at > #tags then return nil end
    local from = at
    at = at + 2 + unpackBytes('>I2', tags, at)
    return sub(tags, from, at - 1)
  end
end

local function recordPrefix(id)
  return pack('>c1I2c0', 'k', #id, id)
end

local function recordOf(id)
  local prefix = recordPrefix(id)
  local member = members(prefix, nil, 1)[1]
  if not member then return nil end
  local expiry, since, at = unpackBytes('>I6I7', member, #prefix + 1)
  return {expiry = expiry, since = since, tags = sub(member, at)}
end

-- Returns a record's k and e members, and the t members of the given tags.
local function membersOf(id, record, tags)
  local expiry = pack('>I6', record.expiry)
  local all = {recordPrefix(id) .. expiry .. pack('>I7', record.since) .. record.tags, 'e' .. expiry .. id}
  for tag in eachTag(tags) do all[#all + 1] = 't' .. tag .. id end
  return all
end

local function unlink(id)
  local record = recordOf(id)
  if record then call('ZREM', tagsKey, unpack(membersOf(id, record, record.tags))) end
end

local function link(id, expiry, tags)
  local old, scored = recordOf(id), {}
  local same = old and old.tags == tags
  if old then call('ZREM', tagsKey, unpack(membersOf(id, old, same and '' or old.tags))) end
  local record = {expiry = math.min(expiry, NO_EXPIRY), since = micros, tags = tags}
  for i, member in ipairs(membersOf(id, record, same and '' or tags)) do
    scored[2 * i - 1], scored[2 * i] = '0', member
  end
  call('ZADD', tagsKey, unpack(scored))
end

-- Ends every script that changes the index: prunes more than the script can have added, and lets the
-- index expire with its last record.
local function tidyTags()
  if not tagged then return end
  for _, member in ipairs(call('ZRANGEBYLEX', tagsKey, '[e', '(e' .. pack('>I6', now), 'LIMIT', 0, 2 * count + 8)) do
    unlink(sub(member, 8))
  end
  local expiry = latestTime('e')
  if not expiry then
    call('DEL', tagsKey)
  elseif reliable or expiry == NO_EXPIRY then -- with a TTL, it could be evicted
    call('PERSIST', tagsKey)
  else
    call('PEXPIREAT', tagsKey, integer(expiry + 1))
  end
end
