-- MGET for a tracked connection to Redis 6.2. If a plain MGET expires a tracked key, that version writes
-- the push into the middle of the reply; from a script, the push comes first.

return redis.call('MGET', unpack(KEYS))
