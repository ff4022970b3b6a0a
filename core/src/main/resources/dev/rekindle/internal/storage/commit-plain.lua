-- commit.lua for a cache without indexes, with all that Lua need not do done by the client. It may arrive
-- late: a lease that is still there shows that nothing was written meanwhile.
--
-- KEYS     the entries
-- Arguments per key: the whole entry, stamped with the lease's token, and its native TTL or 0 for none.
-- Reply:    0, then per key 1 (stored), 0 (overtaken), or an error's text.

local try, keys, args, byte, read = redis.pcall, KEYS, ARGV, string.byte, struct.unpack
local reply = redis.call('MGET', unpack(keys))
for i = #keys, 1, -1 do
  local raw, body, ttl, outcome = reply[i], args[2 * i - 1], args[2 * i], 0
  local leased = raw and #raw >= 16 and byte(raw, 8) == 76 and read('c8', raw, 9) == read('c8', body, 9) -- 'L'
  if leased then
    outcome = (ttl == '0' and try('SET', keys[i], body) or try('SET', keys[i], body, 'PX', ttl)).err or 1
  end
  reply[i + 1] = outcome
end
reply[1] = 0
return reply
