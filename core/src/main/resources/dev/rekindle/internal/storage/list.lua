-- Lists due members of a sorted set. In a backlog it passes over those that it has handed to other callers,
-- which are the set's first. That only saves work: it hides nothing, and a claim decides who gets a member.
--
-- KEYS      the set; a hash with the number of its members that are handed out, and its head
-- Argument: how many members the caller can take now.
-- Reply:    the number of due members that it leaves out, then the members.

if late then return late end

local FEW, MOST, SHARE, STUCK_MILLIS, KEPT_MILLIS = 128, 4096, 16, 1000, 5000
local set, listedKey = KEYS[1], KEYS[2]

local due = call('ZCOUNT', set, '-inf', string.format('%d', now))
if due == 0 then return {0} end
local from, size = 0, math.min(due, MOST, math.max(FEW, tonumber(ARGV[2]), math.floor(due / SHARE)))

if due > FEW then
  local head, mark = call('ZRANGE', set, 0, 0)[1], call('HGET', listedKey, '^' .. set)
  local since = mark and string.sub(mark, 7) == head and struct.unpack('>I6', mark) or now
  from = tonumber(call('HGET', listedKey, set)) or 0
  -- If the head stays, whoever was handed it has stopped.
  if from < 0 or from >= due or now - since > STUCK_MILLIS then from, since = 0, now end
  size = math.min(size, due - from)
  redis.pcall('HSET', listedKey, set, from + size, '^' .. set, struct.pack('>I6', since) .. head) -- not at maxmemory
  call('PEXPIRE', listedKey, KEPT_MILLIS)
end

local reply = call('ZRANGE', set, from, from + size - 1)
table.insert(reply, 1, due - size)
return reply
