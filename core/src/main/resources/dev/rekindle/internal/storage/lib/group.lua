-- One consumer group's events. An event's id is its entry's stamp and key, so it is unique to the write
-- that expired.
--
-- KEYS  pending   ids by when they are visible       events  each id's entry
--       notes     what has happened to each event    dead    the ids of dead letters
--       suspects  ids that are visible, and must be handled one at a time
--       claims    claims' tokens by when they lapse  acks    their masks
--       then the script's other keys

if late then return late end

local pendingKey, eventsKey, notesKey, deadKey, suspectsKey, claimsKey, acksKey = unpack(KEYS)
local GROUP_KEYS = 7

-- A note, which Event.java reads too. An event that was never delivered has none.
--
--   delivery  counts every delivery, and so names the one that may change the event
--   attempts  counts those that were not handed back or postponed
--   lapses    counts the latest deliveries in a row whose consumer went silent
--   held      1 from a delivery until its consumer reports
--   unread    since when no consumer could read it, or 0
--   why       for a dead letter, the reason's length, the reason and a message
local NOTE = '>I4I4BBI6'

local function readNote(raw)
  if not raw then return {delivery = 0, attempts = 0, lapses = 0, held = 0, unread = 0, why = ''} end
  local delivery, attempts, lapses, held, unread, at = struct.unpack(NOTE, raw)
  return {delivery = delivery, attempts = attempts, lapses = lapses, held = held, unread = unread,
    why = string.sub(raw, at)}
end

local function packNote(note)
  return struct.pack(NOTE, note.delivery, note.attempts, note.lapses, note.held, note.unread) .. note.why
end

local function forget(...)
  call('HDEL', eventsKey, ...)
  call('HDEL', notesKey, ...)
end

local function after(millis)
  return string.format('%d', now + millis)
end

