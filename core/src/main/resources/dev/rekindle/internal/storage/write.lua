-- Applies users' writes, in order. Each replaces whatever the key holds, so it voids a lease.
--
-- Arguments per key: a body (for A and X always without its time), and tags if the cache has them.
-- Actions:  P put                 A put until the instant in the body's lifetime field
--           N put if absent       X give a live value the body's stamp and lifetime
--           D delete              R delete, and return a live value
--           T delete if tagged    U delete a value that the tag index has lost
-- Reply:    now, then per key 1 (done), 0 (not applicable), the removed entry, or an error's text.
--           It stops early, and leaves the other keys alone, once it holds a megabyte.

local function isLiveValue(entry)
  return entry and entry.kind == 'V' and entry.deadline > now and (reliable or entry.version == schema)
end

-- Without indexes, a write that does not depend on the old entry need not read it.
local function indexedEntry(key)
  return tierCount > 0 and occupant(read(key)) or nil
end

local perform = {}

function perform.P(key, body, tags)
  return store(key, dated(body), tags, indexedEntry(key))
end

function perform.A(key, body, tags)
  local stamp, deadline = unpackBytes('>xc8I6', body)
  if deadline <= now and not reliable then return delete(key, indexedEntry(key)) end
  local written = math.min(now, deadline)
  return store(key, header(written, 'V', stamp, deadline - written, schema) .. sub(body, 18), tags, indexedEntry(key))
end

function perform.N(key, body, tags)
  local old = occupant(read(key))
  return isLiveValue(old) and 0 or store(key, dated(body), tags, old)
end

function perform.X(key, body)
  local old = occupant(read(key))
  if not isLiveValue(old) then return 0 end
  local stamp, lifetime = unpackBytes('>xc8I6', body)
  local record = tagged and recordOf(idOf(key))
  return store(key, header(now, 'V', stamp, lifetime, old.version) .. sub(old.raw, HEADER + 1), record and record.tags, old)
end

function perform.D(key)
  return delete(key, indexedEntry(key))
end

function perform.R(key)
  local old = occupant(read(key))
  delete(key, old)
  return isLiveValue(old) and old.raw or 0
end

function perform.T(key, _, tag)
  return call('ZSCORE', tagsKey, 't' .. tag .. idOf(key)) and perform.D(key) or 0
end

function perform.U(key)
  local old = occupant(read(key))
  return old and old.kind == 'V' and not recordOf(idOf(key)) and delete(key, old) or 0
end

local reply, stride, bytes = {now}, tagged and 2 or 1, 0
for i = 1, count do
  local at = 4 + (i - 1) * stride
  local outcome = perform[sub(actions, i, i)](KEYS[i], ARGV[at], tagged and ARGV[at + 1])
  reply[i + 1] = outcome
  if outcome ~= 1 and outcome ~= 0 then
    bytes = bytes + #outcome
    if bytes > 1048576 then break end
  end
end
if tagged then tidyTags() end
return reply
