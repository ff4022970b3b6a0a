-- Applies a small batch that holds nothing but puts, for a cache without indexes. It is write.lua's P with
-- all that Lua need not do done by the client, at half the cost to Redis.
--
-- KEYS     the entries
-- ARGV[1]  the deadline: the time after which this call must not run
-- Arguments per key: the whole entry, and its native TTL or 0 for none.
-- Reply:    1.

if late then return late end
local keys, args = KEYS, ARGV
for i = 1, #keys do
  local ttl = args[2 * i + 1]
  if ttl == '0' then
    call('SET', keys[i], args[2 * i])
  else
    call('SET', keys[i], args[2 * i], 'PX', ttl)
  end
end
return 1
