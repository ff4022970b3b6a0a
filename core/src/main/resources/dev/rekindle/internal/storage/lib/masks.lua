-- A claim's mask has a 0 for each of its events that is open, and a 1 for each that is acknowledged.

local OPEN = 'open' -- the field of `acks` that counts the open events of all claims

local function openIn(mask)
  if not string.find(mask, '1', 1, true) then return #mask end -- The usual masks are spared gsub, which is slow.
  return string.find(mask, '0', 1, true) and select(2, string.gsub(mask, '0', '')) or 0
end

