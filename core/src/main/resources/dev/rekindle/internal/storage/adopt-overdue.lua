-- Takes in an overdue entry from another place, whose event no group has been given. Uses lib/tiers.
--
-- Arguments: its key, and the entry.
-- Reply:    1.

call('ZREM', overdueKey, '') -- a removal first, so that this works at maxmemory
addOverdue(ARGV[4], parse(ARGV[5]))
return 1
