-- Applies users' writes, in order. Each replaces whatever the key holds, so it voids a lease.
--
-- Arguments per key: a body, and a detail. Then the digests of the keys to note as changed.
-- Actions:  P put                 N put if absent
--           A put, with the ending in the detail
--           X give a live value that ending
--           U replace a live value, with that ending, if it has the stamp that follows
--           I restart the idle timeout of a value that was read, whose deadline was the time in the detail
--           D delete              R delete, and return a live value
--           C delete, unless the cache is an expiring one
--           K delete, but return a live value instead unless it has the stamp in the detail
--           T delete if it has the tag in the detail
--           G give the body's tags to the value with its stamp
--           W put if the condition in the detail holds, or else delete. An expiring cache puts, unless another
--             value has been stored since the condition's time.
--           F put if absent and the condition holds
--           M adopt an entry from another place if the condition holds; the time of its writing follows that
-- The values of P, N and F may be staged, and in an ordinary cache those of W.
-- An ending is @ and an instant, + and a time from now, or = and zero for the old value's; then the lifetime that
-- reads restart, or zero. With such a lifetime, the ending is the entry's limit.
-- A condition is a time, whether a missing record of changes shows that there were none, and digests. It holds
-- if none of those is known to have changed since that time.
-- Reply:    the time in microseconds, then per key 1 (done), 0 (not applicable), -1 (overtaken), the removed
--           entry, or an error's text. It stops early, and leaves the other keys alone, once it holds a megabyte.

local function isLive(entry)
  return entry and entry.kind == 'V' and not entry.invalidatedAt and entry.deadline > now
end

local function isLiveValue(entry)
  return isLive(entry) and (reliable or entry.schema == schema)
end

local function storeUntil(key, old, entry, tags, how, time, idle)
  local ends = how == '@' and time or how == '+' and now + time or old.written + (old.limit or old.lifetime)
  if ends <= now and not reliable then return delete(key, old) end
  if idle == 0 and how == '=' and old.limit then idle = old.lifetime end
  local written = math.min(now, ends)
  local left = ends >= FOREVER and FOREVER or ends - written
  local limit = idle > 0 and idle < left and left
  return store(key, rewritten(entry, tags, {written = written, lifetime = limit and idle or left, limit = limit}), old)
end

local changedHere, records, latest = {}, {}, nil

-- Returns nil where the record cannot tell.
local function holds(key, condition)
  local since, trusted, digests = unpackBytes('>I7BI2c0', condition)
  if changedHere[key] then return false end
  if since <= blindUntil or since > micros then return nil end
  latest = latest or tonumber(call('HGET', changesKey, 'n')) or 0
  for n = latest, math.max(1, latest - RING + 1), -1 do
    records[n] = records[n] or call('HGET', changesKey, integer(n % RING))
    if unpackBytes('>I7', records[n]) < since then return true end
    for at = 1, #digests, 4 do
      if string.find(records[n], sub(digests, at, at + 3), 8, true) then return false end
    end
  end
  return latest <= RING and (trusted == 1 or (tonumber(call('HGET', changesKey, 'from')) or since) < since) or nil
end

-- Without the record, the entry's own time tells, unless a read can have set it.
local function isOvertaken(key, old, body, condition)
  local since = unpackBytes('>I7', condition)
  if not isLive(old) or since == 0 or (old.written + 1) * 1000 <= since then return false end
  if sub(old.raw, old.size + 1) == sub(dating .. body, parse(dating .. body).size + 1) then return false end
  local unchanged = holds(key, condition)
  return unchanged == false or (unchanged == nil and not old.limit and old.written * 1000 > since)
end

local perform = {}

function perform.P(key, old, body, _, stagedKey)
  return store(key, dating .. body, old, stagedKey)
end

function perform.A(key, old, body, ending)
  local entry = parse(dating .. body)
  return storeUntil(key, old, entry, entry.tags, unpackBytes('>c1I6I6', ending))
end

function perform.N(key, old, body, _, stagedKey)
  return isLiveValue(old) and 0 or perform.P(key, old, body, nil, stagedKey)
end

function perform.X(key, old, _, ending)
  return isLiveValue(old) and storeUntil(key, old, old, tagsOf(key, old), unpackBytes('>c1I6I6', ending)) or 0
end

function perform.U(key, old, body, detail)
  return isLive(old) and old.stamp == sub(detail, -8) and perform.A(key, old, body, detail) or 0
end

-- A value that was written before that deadline is the one that was read, or has replaced it in time.
function perform.I(key, old, _, deadline)
  if not isLive(old) or old.written >= unpackBytes('>I6', deadline) then return 0 end
  if not old.limit then return 1 end
  call('PERSIST', key) -- first, so that this works at maxmemory
  return storeUntil(key, old, old, tagsOf(key, old), '=', 0, 0)
end

perform.D = delete

function perform.C(key, old)
  return reliable and 0 or delete(key, old)
end

function perform.R(key, old)
  delete(key, old)
  return isLiveValue(old) and old.raw or 0
end

function perform.K(key, old, _, stamp)
  local live = isLiveValue(old)
  if live and old.stamp ~= stamp then return old.raw end
  delete(key, old)
  return live and 1 or 0
end

function perform.T(key, old, _, tag, _, raw)
  local mayHaveIt = old and (hasTag(old.tags, tag) or not (old.tags or reliable)) -- An expire can have dropped them.
  return (not raw or mayHaveIt) and delete(key, old) or 0
end

function perform.G(key, old, body)
  local given = parse(dating .. body)
  if not isLiveValue(old) or old.stamp ~= given.stamp then return 0 end
  return store(key, rewritten(old, given.tags), old)
end

function perform.W(key, old, body, condition, stagedKey)
  if reliable then return isOvertaken(key, old, body, condition) and -1 or perform.P(key, old, body) end
  if holds(key, condition) then return perform.P(key, old, body, nil, stagedKey) end
  delete(key, old)
  return 0
end

function perform.F(key, old, body, condition, stagedKey)
  return holds(key, condition) and perform.N(key, old, body, nil, stagedKey) or 0
end

-- Of two entries for one key the later stays, and the earlier is an event if it was due by then.
function perform.M(key, old, body, detail)
  if not holds(key, detail) then return 0 end
  local entry = parse(pack('>BI6I6', MAGIC, unpackBytes('>I6', detail, #detail - 5), version) .. body)
  if old and old.stamp == entry.stamp then return 1 end
  call('ZREM', overdueKey, '') -- a removal first, so that this works at maxmemory
  if not old or old.kind ~= 'V' or old.written <= entry.written then return store(key, entry.raw, old) end
  if entry.deadline <= old.written then addOverdue(idOf(key), entry) end
  return 1
end

local reply, bytes = {micros}, 0
for i = 1, count do
  local key, action, outcome = KEYS[i], sub(actions, i, i), nil
  local blind = tierCount == 0 and string.find('PADCW', action, 1, true) -- The old entry does not matter.
  local raw = read(key, blind)
  if not isForeign(key, raw) then
    outcome = perform[action](key, not blind and judged(raw) or nil, ARGV[2 + 2 * i], ARGV[3 + 2 * i], staged[i], raw)
  elseif string.find('PANM', action, 1, true) or (byte(raw) == FORMER_MAGIC and action ~= 'T') then
    outcome = NOT_OURS -- A read could take an entry of format 0xF9 for its own, so deleting it must not seem done.
  else
    outcome = 0
  end
  changedHere[key] = changedHere[key] or not string.find('FI', action, 1, true)
  reply[i + 1] = outcome
  if type(outcome) == 'string' then
    bytes = bytes + #outcome
    if bytes > 1048576 then break end
  end
end
noteChanges(ARGV[#ARGV])
if tagged then tidyTags() end
dropStaged()
return reply
