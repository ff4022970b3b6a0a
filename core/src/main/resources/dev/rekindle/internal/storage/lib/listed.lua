-- Tells list.lua that members which it handed out have left their set.

local function noteTaken(listedKey, set, members)
  if members > 0 and call('HGET', listedKey, set) then call('HINCRBY', listedKey, set, -members) end
end

