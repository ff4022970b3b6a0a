-- Begins every script: Redis's time, and the reply that refuses a command which was stuck in a dead
-- connection, so that it cannot land on top of later writes.
--
-- ARGV[1]  the deadline: the time after which this call must not run

local call = redis.call
local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

local late = now > tonumber(ARGV[1]) and redis.error_reply('LATE the command arrived after its deadline')
