-- Changes a partition's consumer groups, which are one string of names with commas between them.
--
-- KEYS      that string
-- Arguments: the names to add, and a name to remove or nothing.
-- Reply:    the string.

if late then return late end

local before, names, seen = call('GET', KEYS[1]) or '', {}, {[ARGV[3]] = true}
for name in string.gmatch(before .. ',' .. ARGV[2], '[^,]+') do
  if not seen[name] then names[#names + 1], seen[name] = name, true end
end
local groups = table.concat(names, ',')
if groups ~= before then
  call('DEL', KEYS[1]) -- a removal first, so that this works at maxmemory
  if groups ~= '' then call('SET', KEYS[1], groups) end
end
return groups
