// The store's operations, in Lua. KEYS are a run's hash and its list. Each answer is lines of text.

// A script is not rolled back when it fails, so every check comes before the first write.
const CHECK = `
local kind, logKind = redis.call('TYPE', KEYS[1]).ok, redis.call('TYPE', KEYS[2]).ok
if kind ~= 'hash' and kind ~= 'none' then return 'damaged\\n' .. KEYS[1] .. ' is a ' .. kind .. ', not a hash' end
if logKind ~= 'list' and logKind ~= 'none' then return 'damaged\\n' .. KEYS[2] .. ' is a ' .. logKind .. ', not a list' end
local state, count, commits = unpack(redis.call('HMGET', KEYS[1], 'state', 'events', 'commits'))
local logged = redis.call('LLEN', KEYS[2])
if not state and (kind == 'hash' or logged > 0) then return 'damaged\\nthe state in ' .. KEYS[1] .. ' is missing' end
if state and tonumber(count) ~= logged then
  return 'damaged\\n' .. KEYS[2] .. ' holds ' .. logged .. ' events, and ' .. tostring(count) .. ' were written'
end
`;

/** In place of the expected state of a new run. It is not base64. */
export const ABSENT = "absent!";

export const LOAD = `${CHECK}
if state then return 'found\\n' .. redis.call('PTTL', KEYS[1]) .. '\\n' .. state end
return 'none'`;

// A client that lost its connection may send a command again. The ids of the latest commits are
// kept so that the second copy is not taken for a lost race, and its update made twice.
// Both keys get one deadline, since a run that had lost only one of them would look damaged.
export const COMMIT = `${CHECK}
commits = commits or ''
if string.find(commits, ARGV[1], 1, true) then return 'done' end
if (state or '${ABSENT}') ~= ARGV[2] then return 'lost' end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('HSET', KEYS[1], 'state', ARGV[3], 'events', logged + #ARGV - 4,
  'commits', string.sub(ARGV[1] .. commits, 1, 1024), 'at', string.format('%.0f', now))
for index = 5, #ARGV do redis.call('RPUSH', KEYS[2], ARGV[index]) end
for _, key in ipairs(KEYS) do
  if ARGV[4] == '' then redis.call('PERSIST', key) else redis.call('PEXPIREAT', key, string.format('%.0f', now + ARGV[4])) end
end
return 'done'`;

export const EVENTS = `${CHECK}
local events = redis.call('LRANGE', KEYS[2], ARGV[1], ARGV[2])
table.insert(events, 1, 'found')
return table.concat(events, '\\n')`;

export const DELETE = `
if ARGV[1] and redis.pcall('HGET', KEYS[1], 'state') ~= ARGV[1] then return 'kept' end
return redis.call('DEL', KEYS[1], KEYS[2]) > 0 and 'done' or 'kept'`;

export const CHANGED_AT = `
if redis.call('EXISTS', KEYS[1], KEYS[2]) == 0 then return 'none' end
local at = redis.pcall('HGET', KEYS[1], 'at')
return type(at) == 'string' and 'found\\n' .. at or 'found'`;

/** It takes no keys, but a cursor and a pattern. */
export const SCAN = `
local page = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)
table.insert(page[2], 1, 'found\\n' .. page[1])
return table.concat(page[2], '\\n')`;
