-- Invalidates everything in a partition. It names no key but the state, so it works while the slot moves.
--
-- Reply:    the time in microseconds, then 1, or 0 if the log is full.

if not reliable then
  floor, keepsFormer, retagging, log = advance(), 0, 0, ''
elseif logIsFull then
  return {micros, 0}
else
  addToLog(EVERYTHING) -- with its time, because an entry that was due by now still owes its event
end
unscanned, blindUntil = version, math.max(blindUntil, micros)
saveState()
return {micros, 1}
