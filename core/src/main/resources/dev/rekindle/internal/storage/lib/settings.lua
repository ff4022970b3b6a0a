-- The cache's settings.
--
-- KEYS     the entries that the script works on, any staged values, then the cache's own keys: one sorted set
--          per indexed tier; overdue and displaced with reliable expiry; the tag index's two with
--          tags; changes; state
-- ARGV[2]  the settings, packed as read below
-- ARGV[3]  one letter per item, naming its action
-- ARGV[4]  and on: the items' arguments

if late then return late end

local KEYS, ARGV, try = KEYS, ARGV, redis.pcall
local byte, sub, format, pack, unpackBytes = string.byte, string.sub, string.format, struct.pack, struct.unpack

local retention, leaseTime, longestLoad, schema, prefixLength, reliable, tagged, tierCount, tiersAt =
  unpackBytes('>I6I6I6I2I2BBB', ARGV[2])
reliable, tagged = reliable == 1, tagged == 1
local actions = ARGV[3]
local count = #actions

local MAGIC, FORMER_MAGIC, HEADER, FORMER_HEADER, FOREVER = 0xFA, 0xF9, 32, 24, 2 ^ 48 - 1
local HAS_TAGS, HAS_LIMIT = 2 ^ 15, 2 ^ 14 -- the flags in a header's owner

