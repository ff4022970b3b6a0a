-- commit.lua for a cache without indexes, which needs few of the shared fragments.
--
-- Arguments per key: a body, stamped with the lease's token, and its native TTL or 0 for none. The value may be staged.
-- Reply:    now, then per key 1 (stored), 0 (overtaken), or an error's text.

local oldest, reply = math.max(floor, untaggedFloor), call('MGET', unpack(KEYS, 1, count))
for i = count, 1, -1 do
  local raw, body, ttl, outcome = reply[i], ARGV[2 * i + 2], ARGV[2 * i + 3], 0
  if raw and #raw >= HEADER then
    local leased, kind, token = unpackBytes('>I6Bc8', raw, 8)
    if kind == 76 and token == sub(body, 2, 9) and leased >= oldest and leased <= version then -- 'L'
      outcome = set(KEYS[i], dating .. body, ttl ~= '0' and ttl, staged[i]) or 1
    end
  end
  reply[i + 1] = outcome
end
reply[1] = now
dropStaged()
return reply
