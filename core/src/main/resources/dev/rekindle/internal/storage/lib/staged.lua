-- Large values, which Lua would copy and hash. Staging.java has put each in a key of its own, behind a gap for
-- its header. Such an item has a lower-case action, and its body ends before the value. The staged keys follow
-- the entries' keys. Uses lib/settings.
--
-- If one is missing, or the user may not rename it, the script changes nothing and answers no item.

local staged, stagedCount = {}, 0 -- the keys, by item

-- Ends every script that takes staged values, as some may not have been stored. A slot that has just begun to
-- move refuses this, and they expire.
local function dropStaged()
  if stagedCount > 0 then try('UNLINK', unpack(KEYS, count + 1, count + stagedCount)) end
end

actions = string.upper(actions)
if actions ~= ARGV[3] then
  for item in string.gmatch(ARGV[3], '()%l') do
    stagedCount = stagedCount + 1
    staged[item] = KEYS[count + stagedCount]
  end
  -- The trial is also the first write. Redis has found room for these values, and refuses nothing after it.
  local first = KEYS[count + 1]
  if call('EXISTS', unpack(KEYS, count + 1, count + stagedCount)) < stagedCount or try('RENAME', first, first).err then
    dropStaged()
    return {0}
  end
end

-- Sets a key to an entry, with a native TTL unless that is nil. With a staged key, `raw` is only the entry's start.
-- Returns the error if Redis refuses.
local function set(key, raw, ttl, stagedKey)
  if not stagedKey then return (ttl and try('SET', key, raw, 'PX', ttl) or try('SET', key, raw)).err end
  call('SETRANGE', stagedKey, '0', raw)
  call('RENAME', stagedKey, key)
  if ttl then call('PEXPIRE', key, ttl) else call('PERSIST', key) end
end

