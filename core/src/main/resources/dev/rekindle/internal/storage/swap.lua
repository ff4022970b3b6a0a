-- Replaces or deletes a string, if it still starts as the caller saw it.
--
-- KEYS     the string
-- Arguments: its start, or nothing if there was no key; 1 if that is all of it; the new string, or nothing.
-- Reply:    1, or 0 if it has changed.

if late then return late end
local held = redis.pcall('GET', KEYS[1]) or ''
if type(held) ~= 'string' or (ARGV[3] == '1' and held or string.sub(held, 1, #ARGV[2])) ~= ARGV[2] then return 0 end
if ARGV[4] == '' then return call('UNLINK', KEYS[1]) end
call('PERSIST', KEYS[1]) -- At maxmemory, Redis refuses only a script's first write.
call('SET', KEYS[1], ARGV[4])
return 1
