-- Removes entries that were committed, and makes room in the backlog.
-- ARGV: the epoch and the running total of the last of them, the consumer's last push, the event
-- up to which the levels hold or '', then the entries' ids in the stream.
call('XDEL', entries, unpack(ARGV, 5))
local s = call('HMGET', state, 'epoch', 'admitted', 'decided', 'push')
local total = tonumber(ARGV[2])
if s[1] == ARGV[1] and total <= tonumber(s[2]) and total > tonumber(s[3]) then
  call('HSET', state, 'decided', ARGV[2])
  if s[4] == ARGV[3] and ARGV[4] ~= '' then call('HSET', state, 'events', ARGV[4], 'exact', ARGV[4]) end
end
return {'decided'}
