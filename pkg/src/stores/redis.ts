// Runs in Redis, on a client that the application already has.
//
// WATCH and MULTI need a connection of their own, so each operation is one script instead. The
// blob travels as base64 because the two clients ask for binary replies in different ways.

import type { Store } from "curbline";
import { fromBase64, toBase64 } from "../wasm/bytes.js";
import { damaged, invalid, keyOf, parseEvent, positions } from "./common.js";

interface NodeRedisClient {
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
}

interface IoRedisClient {
  defineCommand: unknown;
  eval(script: string, keyCount: number, ...keysAndArguments: string[]): Promise<unknown>;
}

/** A client or cluster of the `redis` or the `ioredis` package. */
export type RedisClient = NodeRedisClient | IoRedisClient;

export interface RedisStoreOptions {
  /** The start of every key. Default: `curbline:`. */
  prefix?: string | undefined;
  /** Forget a run this long after its last change. Absent: keep it. */
  ttlMs?: number | undefined;
}

// A script is not rolled back when it fails, so every check comes before the first write.
const CHECK = `
local kind, logKind = redis.call('TYPE', KEYS[1]).ok, redis.call('TYPE', KEYS[2]).ok
if kind ~= 'hash' and kind ~= 'none' then return {'damaged', KEYS[1] .. ' is a ' .. kind .. ', not a hash'} end
if logKind ~= 'list' and logKind ~= 'none' then return {'damaged', KEYS[2] .. ' is a ' .. logKind .. ', not a list'} end
local state, count, commits = unpack(redis.call('HMGET', KEYS[1], 'state', 'events', 'commits'))
local logged = redis.call('LLEN', KEYS[2])
if not state and (kind == 'hash' or logged > 0) then return {'damaged', 'the state in ' .. KEYS[1] .. ' is missing'} end
if state and tonumber(count) ~= logged then
  return {'damaged', KEYS[2] .. ' holds ' .. logged .. ' events, and ' .. tostring(count) .. ' were written'}
end
`;

const LOAD = `${CHECK}
if state then return {'found', state} end
return {'none'}`;

// A client that lost its connection may send a command again. The ids of the latest commits are
// kept so that the second copy is not taken for a lost race, and its update made twice.
const COMMIT = `${CHECK}
commits = commits or ''
if string.find(commits, ARGV[1], 1, true) then return {'done'} end
if (state or 'absent!') ~= ARGV[2] then return {'lost'} end
redis.call('HSET', KEYS[1], 'state', ARGV[3], 'events', logged + #ARGV - 4, 'commits', string.sub(ARGV[1] .. commits, 1, 1024))
for index = 5, #ARGV do redis.call('RPUSH', KEYS[2], ARGV[index]) end
for _, key in ipairs(KEYS) do
  if ARGV[4] == '' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ARGV[4]) end
end
return {'done'}`;

const EVENTS = `${CHECK}
local events = redis.call('LRANGE', KEYS[2], ARGV[1], ARGV[2])
table.insert(events, 1, 'found')
return events`;

/** A store in Redis. It neither connects nor closes `client`. */
export function redisStore(client: RedisClient, { prefix = "curbline:", ttlMs }: RedisStoreOptions = {}): Store {
  if (typeof client?.eval !== "function") throw invalid("client", "a client of the `redis` or `ioredis` package");
  if (ttlMs !== undefined && !(Number.isSafeInteger(ttlMs) && ttlMs > 0)) {
    throw invalid("ttlMs", "a whole number, 1 or more");
  }

  async function run(script: string, runId: string, args: string[] = []): Promise<string[]> {
    // The braces keep both keys of a run in one cluster slot.
    const keys = ["state", "events"].map((part) => `${prefix}{${keyOf(runId)}}:${part}`);
    const reply = await ("defineCommand" in client
      ? client.eval(script, keys.length, ...keys, ...args)
      : client.eval(script, { keys, arguments: args }));
    if (!Array.isArray(reply)) throw invalid("client", "a client whose `eval` returns a promise of the reply");
    const words = reply.map(String);
    if (words[0] === "damaged") throw damaged(runId, String(words[1]));
    return words;
  }

  return {
    async load(runId) {
      const [, state] = await run(LOAD, runId);
      try {
        return state === undefined ? undefined : fromBase64(state);
      } catch {
        throw damaged(runId, "its state is not base64");
      }
    },
    async commit(runId, expected, state, events) {
      const [outcome] = await run(COMMIT, runId, [
        toBase64(crypto.getRandomValues(new Uint8Array(12))),
        expected === undefined ? "absent!" : toBase64(expected),
        toBase64(state),
        String(ttlMs ?? ""),
        ...events.map((event) => JSON.stringify(event)),
      ]);
      return outcome === "done";
    },
    async events(runId, range) {
      const { start, end } = positions(range);
      if (start === end) return [];
      const [, ...lines] = await run(EVENTS, runId, [String(start), String(end - 1)]);
      return lines.map((line, index) => parseEvent(runId, line, start + index));
    },
  };
}
