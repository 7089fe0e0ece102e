-- Every script gets the same keys, which share the sale's hash tag.
--   state    a hash of the levels and marks; it has "open" only while the gate may admit
--   orders   id -> the stream id of its entry, or 0 if it came from the ledger; and a field
--            '@' .. link for each entry, by which a node tells that Redis has not lost its own
--   buyers   buyer -> held, paid and queued units, the number of the buyer's last entry, and a
--            tail with a scope and a count for each other limit that applies to them; and a field
--            '!' .. buyer for each one who is blocked, and '?' .. buyer for each whose counts are out of date
--   entries  the stream that the consumer drains
local state, orders, buyers, entries = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local call, sub, pack, unpacked = redis.call, string.sub, struct.pack, struct.unpack
local BUYER, MAX_UNITS, ORDERS_SCOPE = '>I4I4', 4e9, 0xffff

local function digits(n) return string.format('%.0f', n) end

-- Returns the tail with that much more in the scope, and the scope's new count.
local function counting(tail, scope, more)
  for at = 1, #tail, 6 do
    local found, count = unpacked('>I2I4', tail, at)
    if found == scope then
      return sub(tail, 1, at - 1) .. pack('>I2I4', scope, math.min(count + more, MAX_UNITS)) .. sub(tail, at + 6), count + more
    end
  end
  return tail .. pack('>I2I4', scope, more), more
end

-- Each hash has a placeholder field, so that a missing key is always a loss.
local function intact() return call('EXISTS', orders, buyers) == 2 end

-- A consumer that has lost its lease, as all do in a flush, may still open a gate that its
-- successor has closed and drained. The last entry's link then is a new one.
local function admitted_after(link)
  local last = call('HGET', state, 'link')
  return last and last ~= '0' and last ~= link
end
