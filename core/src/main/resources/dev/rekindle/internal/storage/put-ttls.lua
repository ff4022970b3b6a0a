-- Follows the MSET of a large batch of puts in one transaction, so that the values never pass through
-- Lua, which copies and hashes every byte. After the deadline, the puts become invalidations.
--
-- KEYS     the entries
-- Argument per key: its native TTL, or 0 for none.
-- Reply:    1.

if late then
  call('UNLINK', unpack(KEYS))
  return late
end
local keys, args = KEYS, ARGV
for i = 1, #keys do
  if args[i + 1] == '0' then
    call('PERSIST', keys[i]) -- an earlier put in this batch may have given it a TTL
  else
    call('PEXPIRE', keys[i], args[i + 1])
  end
end
return 1
