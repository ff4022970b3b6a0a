-- Returns the id of an entry's event: its stamp, and its key without the cache's prefix.
local function eventId(raw, id)
  local stampAt = string.byte(raw) == 0xF9 and 9 or 15
  return string.sub(raw, stampAt, stampAt + 7) .. id
end

