-- Begins every script: Redis's time, and the refusal of a command that was stuck in a dead connection,
-- which must not land on top of later writes.
--
-- ARGV[1]  the time after which the client has given up on this call

local call = redis.call
local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

if now > tonumber(ARGV[1]) then
  return redis.error_reply('TRYAGAIN the command arrived after its timeout')
end
