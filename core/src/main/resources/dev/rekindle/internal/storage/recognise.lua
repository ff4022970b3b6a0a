-- Tells by its type and a sample whether a key with a reserved name can be the cache's own.
--
-- KEYS      that key
-- Argument: changes, tags, tagged or due, for what it should be.
-- Reply:    1 if it can be, or is missing, and else 0.

local key = KEYS[1]
if redis.call('EXISTS', key) == 0 then return 1 end

local recognise = {}

function recognise.changes()
  local from = redis.pcall('HGET', key, 'from')
  return type(from) == 'string' and tonumber(from) and tonumber(redis.call('HGET', key, 'n') or '')
end

function recognise.tags()
  local first = redis.pcall('ZRANGE', key, 0, 0, 'WITHSCORES')
  return not first.err and tonumber(first[2]) == 0 and string.find(first[1], '^e[%z\1-\31\128].....')
end

function recognise.tagged()
  if type(redis.pcall('HGET', key, '')) == 'table' then return false end
  local page = redis.pcall('HSCAN', key, 0, 'COUNT', 1)
  local field, record = unpack(page.err and {} or page[2]) -- An ACL may lack HSCAN.
  return not field or string.byte(field) == 254 or (#record >= 19 and string.byte(record, 13) < 32)
end

function recognise.due()
  local last = redis.pcall('ZRANGE', key, -1, -1, 'WITHSCORES')
  return not last.err and tonumber(last[2]) > 1e12
end

return recognise[ARGV[1]]() and 1 or 0
