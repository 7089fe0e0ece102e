-- Judges a batch and appends its winners as one entry. Sent twice, it finds them as repeats.
-- ARGV: the digest of the caller's terms, the offers, the cap on orders, paused, limit, the most backlog, the new
-- entry's link, the newest epoch and entry that the caller has seen, the heads, the records,
-- how many more orders the caller can keep, and the channel on which to tell the consumer, or ''.
-- A head is an order's id, its offer's number, its quantity and the size of its record. Quantity 0 only looks.
-- An offer is an item, the window for the buyer, whether the price has changed, and the item's scope and limit.
local s = call('HMGET', state, 'open', 'epoch', 'entry', 'link', 'digest', 'admitted', 'decided', 'ceilings', 'exact', 'blocks')
if not s[1] then return {'closed'} end
local epoch, entry = tonumber(s[2]), tonumber(s[3])
if not intact() or epoch == tonumber(ARGV[8]) and entry < tonumber(ARGV[9]) then
  call('HDEL', state, 'open')
  return {'closed'}
end
if s[5] ~= ARGV[1] then return {'terms', call('HGET', state, 'terms')} end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local most_orders, limit, admitted = tonumber(ARGV[3]), tonumber(ARGV[5]), tonumber(s[6])
local room = math.min(tonumber(ARGV[6]) - (admitted - tonumber(s[7])), tonumber(ARGV[12]))

local heads, records = ARGV[10], ARGV[11]
local count, ids, names = #heads / 22, {}, {}
for i = 1, count do
  ids[i], names[i] = sub(heads, i * 22 - 21, i * 22 - 6), sub(heads, i * 22 - 21, i * 22 - 14)
end
local known, stored = call('HMGET', orders, unpack(ids)), call('HMGET', buyers, unpack(names))
local blocked = {}
if s[10] then
  for i = 1, count do blocked[i] = '!' .. names[i] end
  blocked = call('HMGET', buyers, unpack(blocked))
end

local offers, taken, ceilings = {}, {}, {}
local function read_offer(number)
  local item, starts, ends, changed, scope, most = unpacked('>I2ddBI2I4', ARGV[2], number * 25 + 1)
  if not taken[item] then
    taken[item] = tonumber(call('HGET', state, 'taken:' .. item) or 0)
    ceilings[item] = unpacked('>I8', s[8], item * 8 + 1)
  end
  local shut = now >= ends and 'E' or ARGV[4] == '1' and 'P' or now < starts and 'N' or changed == 1 and 'C'
  offers[number] = {item = item, shut = shut, scope = scope, most = most}
  return offers[number]
end

local verdicts, won, units, tails, new_orders, spans = {}, {}, {}, {}, {}, {}
local winners, offset = 0, 0
for i = 1, count do
  local number, quantity, size = unpacked('>I2I2I2', heads, i * 22 - 5)
  local id, name, verdict = ids[i], names[i], nil
  local offer = quantity > 0 and (offers[number] or read_offer(number))
  if known[i] or won[id] then
    verdict = 'R'
  elseif not offer then
    verdict = '?'
  elseif blocked[i] then
    verdict = 'B'
  elseif offer.shut then
    verdict = offer.shut
  else
    local item, has = offer.item, units[name] or stored[i] and unpacked(BUYER, stored[i]) or 0
    local tail, of_product, made = tails[name] or stored[i] and sub(stored[i], 9) or '', 0, 0
    if offer.scope > 0 then tail, of_product = counting(tail, offer.scope, quantity) end
    if most_orders > 0 then tail, made = counting(tail, ORDERS_SCOPE, 1) end
    local free = ceilings[item] - taken[item]
    if limit > 0 and has + quantity > limit or offer.most > 0 and of_product > offer.most or made > most_orders then
      verdict = call('HEXISTS', buyers, '?' .. name) == 1 and 'U' or 'L'
    elseif free < quantity then
      verdict = free > 0 and 'F' or 'S'
    elseif winners >= room then
      verdict = 'O'
    else
      verdict, winners, won[id] = 'A', winners + 1, true
      units[name], taken[item] = has + quantity, taken[item] + quantity
      if tail ~= '' then tails[name] = tail end
      new_orders[winners * 2 - 1] = id
      new_orders[winners * 2] = false
      spans[winners * 2 - 1], spans[winners * 2] = offset + 1, offset + size
    end
  end
  verdicts[i], offset = verdict, offset + size
end

if winners > 0 then
  if winners < count then
    local kept = {}
    for i = 1, winners do kept[i] = sub(records, spans[i * 2 - 1], spans[i * 2]) end
    records = table.concat(kept)
  end
  entry, admitted = entry + 1, admitted + winners
  -- This is the gate's first write, so a Redis that is out of memory refuses before anything changed.
  local at = call('XADD', entries, '*', 'body',
    pack('>I8I8I8I8I8I8I8', 2, epoch, entry, tonumber(ARGV[7]), tonumber(s[4]), now, admitted) .. records)
  for i = 1, winners do new_orders[i * 2] = at end
  call('HSET', orders, '@' .. ARGV[7], '0', unpack(new_orders))

  local levels, n, values = {}, 0, {}
  for name, has in pairs(units) do
    values[has] = values[has] or pack(BUYER, math.min(has, MAX_UNITS), entry)
    levels[n + 1], levels[n + 2], n = name, tails[name] and values[has] .. tails[name] or values[has], n + 2
  end
  call('HSET', buyers, unpack(levels))

  local marks = {'entry', digits(entry), 'link', ARGV[7], 'admitted', digits(admitted)}
  for item, total in pairs(taken) do
    marks[#marks + 1] = 'taken:' .. item
    marks[#marks + 1] = digits(total)
  end
  call('HSET', state, unpack(marks))
  if ARGV[13] ~= '' then redis.pcall('PUBLISH', ARGV[13], state) end
end
return {'judged', table.concat(verdicts), digits(now), s[2], digits(entry), digits(admitted), s[9] or '0'}
