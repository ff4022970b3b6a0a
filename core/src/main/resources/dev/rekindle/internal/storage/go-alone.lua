-- Prepares for scripts that must do without the state's key while its slot moves. They cannot note their
-- changes, or that their entries have no tags, so this does both for the next seconds.
--
-- Reply:    the state.

if blindUntil < micros + 5000000 then blindUntil = micros + 10000000 end
hasUntagged = 1
saveState()
return state
