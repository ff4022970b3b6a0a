-- The partition's state, as PartitionState.java describes it. A partition without one, or with a closed one,
-- refuses the script, and the client opens it first.
--
-- While a slot moves, a script can name only one key. It is then `alone`: it has no own keys, and the state
-- that the client has just read follows the settings.

local STATE, UNTAGGED_AT, AHEAD = '>c1BBBBI6I6I6I6I6I7', 3, 65536
local stateKey, alone = KEYS[#KEYS], #ARGV[2] >= tiersAt + 12 * tierCount
local state = alone and sub(ARGV[2], tiersAt + 12 * tierCount) or call('GET', stateKey)
if not state or sub(state, 1, 2) ~= 'S\0' then return redis.error_reply('UNOPENED the partition is not open') end

local _, _, keepsFormer, hasUntagged, retagging, version, floor, untaggedFloor, unscanned, changedAt, blindUntil, logAt =
  unpackBytes(STATE, state)
if alone and micros >= blindUntil then return redis.error_reply('TRYAGAIN the state is too old') end

-- What a script puts in front of a body to make it an entry.
local dating = pack('>BI6I6', MAGIC, now, version)

