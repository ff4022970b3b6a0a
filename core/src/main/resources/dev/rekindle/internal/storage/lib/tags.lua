-- The tag index, which is two keys. The hash `tagged` has these fields:
--
--   <id>         a key's record: expiry, the expiry it is filed under, since when, and its tags.
--                A lease has one too, from its start.
--   \255 <tag>   the record of an invalidation that must void loads
--   \254 i       the microsecond of the last invalidation of any tag while loads were in flight
--   \254 l       no load in flight can commit after this time
--   \254 u, v    the index's name, once it is checked for entries without a record; that it has passed
--
-- The sorted set `tags` is in lexical order:
--
--   t <tag> <id>      for finding a tag's keys
--   e <expiry> <id>   for pruning. A record that lives longer is filed anew only when this comes due.
--
-- A record can outlast its entry. Entries carry their tags, so a lost index can be made again.
-- Uses lib/state and lib/entry.

local tagsKey, taggedKey = KEYS[#KEYS - 3], KEYS[#KEYS - 2]
local LAST_INVALIDATED, LOADS_END, INDEX_NAME, INDEX_PASSED, NO_EXPIRY = '\254i', '\254l', '\254u', '\254v', 2 ^ 47
local indexEnd, recordOf, link, unlink, tidyTags

if tagged then -- Defining a function costs as much as a command.
  local ttl = call('PTTL', tagsKey)
  if call('EXISTS', taggedKey) == (ttl == -2 and 1 or 0) then
    call('UNLINK', tagsKey, taggedKey) -- One was evicted, and half an index is no use.
    ttl = -2
  end
  indexEnd = ttl == -2 and 0 or ttl == -1 and NO_EXPIRY or now + ttl
  local linked, endBefore = false, indexEnd

  function recordOf(id)
    local raw = call('HGET', taggedKey, id)
    if not raw then return nil end
    local expiry, filed, since, at = unpackBytes('>I6I6I7', raw)
    return {expiry = expiry, filed = filed, since = since, tags = sub(raw, at)}
  end

  local function expiryMember(id, filed)
    return pack('>c1I6c0', 'e', filed, id)
  end

  local function save(id, expiry, filed, since, tags, old, members)
    if not old or old.filed ~= filed then
      if old then call('ZREM', tagsKey, expiryMember(id, old.filed)) end
      members[#members + 1] = '0'
      members[#members + 1] = expiryMember(id, filed)
    end
    if #members > 0 then call('ZADD', tagsKey, unpack(members)) end
    call('HSET', taggedKey, id, pack('>I6I6I7c0', expiry, filed, since, tags))
    indexEnd, linked = math.max(indexEnd, expiry), true
  end

  local function unlist(id, tags, members)
    for _, tag in nextTag, tags, 1 do members[#members + 1] = 't' .. tag .. id end
    if #members > 0 then call('ZREM', tagsKey, unpack(members)) end
  end

  function unlink(id, known)
    local record = known or recordOf(id)
    if not record then return end
    unlist(id, record.tags, {expiryMember(id, record.filed)})
    call('HDEL', taggedKey, id)
  end

  function link(id, expiry, tags)
    local old, members = recordOf(id), {}
    if old and old.tags ~= tags then unlist(id, old.tags, {}) end
    for _, tag in nextTag, tags, 1 do
      members[#members + 1] = '0'
      members[#members + 1] = 't' .. tag .. id
    end
    expiry = math.min(expiry, NO_EXPIRY)
    local filed = old and old.filed - now <= 2 * (expiry - now) and old.filed or expiry
    save(id, expiry, filed, micros, tags, old, members)
  end

  -- Ends every script that changes the index: prunes more than the script can have added, and lets the
  -- index expire with its longest-lived record.
  function tidyTags()
    -- An expiring cache's entry outlasts its deadline, and must still be found if the log hides it.
    local most = reliable and #state >= logAt and 0 or 2 * count + 8
    for _, member in ipairs(call('ZRANGEBYLEX', tagsKey, '[e', '(e' .. pack('>I6', now), 'LIMIT', 0, most)) do
      local id = sub(member, 8)
      local record = recordOf(id)
      if record.expiry < now then
        unlink(id, record)
      else
        save(id, record.expiry, record.expiry, record.since, record.tags, record, {})
      end
    end
    if call('EXISTS', tagsKey) == 0 then return call('DEL', taggedKey) end
    if not linked then return end
    for _, key in ipairs({tagsKey, taggedKey}) do
      if reliable or indexEnd == NO_EXPIRY then -- with a TTL, it could be evicted
        call('PERSIST', key)
      elseif indexEnd > endBefore or call('PTTL', key) == -1 then
        call('PEXPIREAT', key, integer(indexEnd + 1))
      end
    end
  end
end
