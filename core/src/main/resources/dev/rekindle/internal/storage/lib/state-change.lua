-- Changing the state. Uses lib/state.

local EVERYTHING = '\255\255' -- in the log, in place of a tag
local log = sub(state, logAt)

-- Every read fetches the log, so it stays short.
local logIsFull = #log > 850

local function advance()
  version, changedAt = version + 1, now
  return version
end

local function addToLog(tag)
  log = log .. pack('>I6I6', advance(), now) .. tag
end

local function saveState()
  local changed = pack(STATE, 'S', 0, keepsFormer, hasUntagged, retagging, version, floor, untaggedFloor,
    unscanned, changedAt, blindUntil) .. log
  if changed == state then return end
  call('PERSIST', stateKey) -- At maxmemory, Redis refuses only a script's first write.
  call('SET', stateKey, changed)
  state = changed
end

