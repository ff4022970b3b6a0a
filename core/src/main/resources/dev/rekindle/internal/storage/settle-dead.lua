-- Requeues or discards those of the next 256 dead letters that have a reason. Uses lib/group and lib/dead.
--
-- Arguments: Q to requeue or D to discard; the last id of the previous page, or nothing; the reason after its
--            length, or nothing for any.
-- Reply:    how many it changed, then the page's last id unless the page was empty.

local ids, changed = call('ZRANGEBYLEX', deadKey, '(' .. ARGV[3], '+', 'LIMIT', 0, 256), 0
for _, id in ipairs(ids) do
  local note = readNote(call('HGET', notesKey, id))
  if string.sub(note.why, 1, #ARGV[4]) == ARGV[4] and leaveDead[ARGV[2]](id, note) then changed = changed + 1 end
end
return {changed, ids[#ids]}
