-- Takes a key off a former tier's sorted set, unless an old instance has just written it again.
--
-- KEYS     the set, and the entry
-- ARGV[1]  the member

local raw = redis.pcall('GET', KEYS[2])
if type(raw) == 'string' and string.find(raw, '^\249......V') then return 0 end
return redis.call('ZREM', KEYS[1], ARGV[1])
