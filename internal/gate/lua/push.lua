-- Sets the gate's levels to the ledger's. Sent twice, it sets the same levels again.
-- ARGV: the epoch, the push that this one follows, its own name, the ledger's entry and link, the
-- ceilings, the digest, the terms or '', the event up to which the levels hold or '', 'build',
-- 'open' or 'follow', the ids of stored orders that the gate may not know, the event for which the
-- counts are then exact or 0, and for each changed buyer their name, units, tail, and whether the
-- ledger got an order of theirs by another way than the stream.
-- Returns 'diverged', 'superseded', or 'pushed' and the buyers who must be pushed again.
local s = call('HMGET', state, 'epoch', 'push', 'entry', 'link', 'open', 'admitted')
local terms, events, mode = ARGV[8], ARGV[9], ARGV[10]
if s[1] ~= ARGV[1] or not intact() or not s[5] and mode == 'follow' then return {'diverged'} end
if s[2] ~= ARGV[2] and s[2] ~= ARGV[3] then return {'superseded'} end
local entry, applied = tonumber(s[3]), tonumber(ARGV[4])
if entry < applied or entry == applied and s[4] ~= ARGV[5] or entry > applied and call('XLEN', entries) == 0 then
  return {'diverged'}
end

for at = 1, #ARGV[11], 16 do call('HSETNX', orders, sub(ARGV[11], at, at + 15), '0') end

-- The ledger's count leaves out a buyer's queued units, so it is taken once none are queued.
local answer, exact = {'pushed'}, ARGV[12]
for i = 13, #ARGV, 4 do
  local stored, last = call('HGET', buyers, ARGV[i]), 0
  if stored then last = select(2, unpacked(BUYER, stored)) end
  if last > applied then
    answer[#answer + 1] = ARGV[i]
    call('HSET', buyers, '?' .. ARGV[i], '')
    -- The queued order may be the one that the ledger has. It has then lowered the ceiling as well.
    if ARGV[i + 3] == '1' then exact = '0' end
  else
    call('HDEL', buyers, '?' .. ARGV[i])
    call('HSET', buyers, ARGV[i], pack(BUYER, math.min(tonumber(ARGV[i + 1]), MAX_UNITS), last) .. ARGV[i + 2])
  end
end

call('HSET', state, 'push', ARGV[3], 'ceilings', ARGV[6], 'exact', exact, 'digest', ARGV[7])
if entry == applied then call('HSET', state, 'decided', s[6]) end
if terms ~= '' then call('HSET', state, 'terms', terms) end
-- A successor reads the events on from here, so the mark waits for those buyers.
if #answer == 1 and events ~= '' then call('HSET', state, 'events', events) end
if mode == 'open' then call('HSET', state, 'open', 1) end
return answer
