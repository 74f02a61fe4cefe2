// The store that a command looks after: a folder, or a Redis URL.

import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { userInfo } from "node:os";
import { join } from "node:path";
import { CurblineError, type ManagedStore, type StoreEntry } from "curbline";
import { GROUP_PREFIX } from "../api/store.js";
import { problemText } from "../show/describe.js";
import { suggestion } from "../show/suggestion.js";
import { keyOf } from "../stores/common.js";
import { fileStore } from "../stores/file.js";
import { evaluate, type RedisClient } from "../stores/redis/clients.js";
import { redisStore } from "../stores/redis.js";
import { causeOf, Failure, UsageError } from "./errors.js";
import type { GroupName } from "./groups.js";
import { defaultStateDir, isUrl, withHome } from "./state-dir.js";

export const STORE_OPTIONS = { store: "string", "state-dir": "string", prefix: "string" } as const;

export const STORE_HELP = `  --store DIR|URL     a folder or a redis:// URL; or set CURBLINE_STORE. Default: the hooks' folder
  --state-dir DIR     the same, as the hooks name it
  --prefix TEXT       the start of the keys in Redis (default: curbline:)`;

const TIMEOUT_MS = 10_000;

export interface Place {
  store: ManagedStore;
  /** To show. It has no password. */
  name: string;
  /** Absent for Redis. */
  folder?: string;
}

type Values = { [Name in keyof typeof STORE_OPTIONS]?: string };

/** Opens the store for `work`, and turns what goes wrong with it into a message. */
export async function withStore(values: Values, work: (place: Place) => Promise<number>): Promise<number> {
  if (values.store && values["state-dir"]) throw new UsageError("give `--store` or `--state-dir`, not both");
  const where = values.store ?? values["state-dir"] ?? (process.env.CURBLINE_STORE || defaultStateDir());
  const { close, ...place } = isUrl(where) ? await inRedis(where, values) : inFolder(withHome(where), values);
  try {
    return await work(place);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const causes = error instanceof CurblineError ? error.problems.map(problemText) : [causeOf(error)];
    throw new Failure(...causes.map((cause) => `${place.name}: ${cause}`));
  } finally {
    await close?.();
  }
}

type Opened = Place & { close?(): unknown };

/** A folder that is not there is a typing mistake: halting a group in it would stop nobody. */
function inFolder(folder: string, { prefix }: Values): Opened {
  if (prefix !== undefined) throw new UsageError("`--prefix` is for a Redis URL");
  try {
    if (!statSync(folder).isDirectory()) throw new Error("it is a file, not a folder");
  } catch (error) {
    throw new Failure(`${folder}: ${causeOf(error)}, so no run is stored there`);
  }
  return { store: fileStore(folder), name: folder, folder };
}

async function inRedis(url: string, { prefix = "curbline:" }: Values): Promise<Opened> {
  const { protocol, host, pathname } = URL.canParse(url) ? new URL(url) : ({} as Partial<URL>);
  if (protocol !== "redis:" && protocol !== "rediss:") {
    throw new UsageError("a store is a folder, or a URL such as redis://localhost:6379");
  }
  const name = `${protocol}//${host}${pathname}`;
  const { client, close } = await connect(url).catch((error) => {
    throw error instanceof Failure ? error : new Failure(`${name}: cannot connect: ${causeOf(error) || error.code}`);
  });
  const store = redisStore(client, { prefix });
  // The command does not know the application's `ttlMs`, so a run keeps the time that it has left.
  const commit: ManagedStore["commit"] = async (runId, expected, state, events, options) => {
    const script = "return 'left\\n' .. redis.call('PTTL', KEYS[1])";
    const [, left] = await evaluate(client, script, [`${prefix}{${keyOf(runId)}}:state`], []);
    return store.commit(
      runId,
      expected,
      state,
      events,
      options ?? { keepMs: Number(left) > 0 ? Number(left) : Infinity },
    );
  };
  return { store: { ...store, commit }, name, close };
}

/** A package of the project that the command runs in, or else one that is installed beside Curbline. */
function installed(name: string): unknown {
  for (const from of [join(process.cwd(), "package.json"), import.meta.url]) {
    try {
      return createRequire(from)(name);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return undefined;
}

async function connect(url: string): Promise<{ client: RedisClient; close(): unknown }> {
  // Tried first, as it loads in a fraction of the other's time.
  const ioredis = installed("ioredis") as typeof import("ioredis") | undefined;
  if (ioredis) {
    const client = new ioredis.Redis(url, { lazyConnect: true, retryStrategy: () => null, commandTimeout: TIMEOUT_MS });
    // Its own rejection says only that the connection closed.
    await new Promise((resolve, reject) => client.on("error", reject).connect().then(resolve, reject)).catch(
      (error) => {
        client.disconnect();
        throw error;
      },
    );
    return { client, close: () => client.disconnect() };
  }
  const redis = installed("redis") as typeof import("redis") | undefined;
  if (!redis) throw new Failure("a Redis URL needs a client, and none is installed here: run `npm install ioredis`");
  const socket = { reconnectStrategy: false, connectTimeout: TIMEOUT_MS, socketTimeout: TIMEOUT_MS } as const;
  const client = redis.createClient({ url, socket });
  // A fault also rejects the command that meets it.
  await client.on("error", () => {}).connect();
  return { client, close: () => client.isOpen && client.disconnect() };
}

/** Who is giving a command, for the log. */
export function personOf({ by }: { by?: string }, command: string): string {
  try {
    return by ?? userInfo().username;
  } catch {
    throw new UsageError("this account has no name; say who you are with `--by`", command);
  }
}

/** The runs of a store, which also holds the blobs of groups. */
export async function* runsOf(store: ManagedStore, only?: string) {
  for await (const entry of store.list(only)) if (!entry.runId.startsWith(GROUP_PREFIX)) yield entry;
}

export interface Contents {
  /** The oldest first. */
  runs: StoreEntry[];
  /** Each group that has a blob, by `NAME=ID`. */
  groups: Map<string, GroupName & { blobs: string[] }>;
}

export async function contentsOf(store: ManagedStore): Promise<Contents> {
  const { runs, groups }: Contents = { runs: [], groups: new Map() };
  for await (const entry of store.list()) {
    if (!entry.runId.startsWith(GROUP_PREFIX)) runs.push(entry);
    else {
      const [, name = "", id = ""] = entry.runId.split("/", 3).map(decodeURIComponent);
      const group = groups.get(`${name}=${id}`) ?? { name, id, blobs: [] };
      group.blobs.push(entry.runId);
      groups.set(`${name}=${id}`, group);
    }
  }
  return { runs: runs.sort((a, b) => (a.changedAtMs ?? 0) - (b.changedAtMs ?? 0)), groups };
}

/** It may be a real group all the same: a run that only reads the stop switch leaves no trace. */
export function noRecord({ name, id }: GroupName, { groups }: Contents): string {
  const shown = `${name}=${id}`;
  const hint =
    suggestion(
      shown,
      [...groups.keys()].filter((other) => other !== shown),
    ) || "; check the spelling";
  return `the store had no record of the group \`${shown}\`, which it gets with a first halt or count${hint}`;
}

export function noSuchRun(runId: string, { name }: Place): Failure {
  const isFolder = statSync(runId, { throwIfNoEntry: false })?.isDirectory();
  let hint = "it never began, was pruned, or has expired";
  if (isFolder || runId.includes("://")) hint = "name a store with `--store`";
  else if (runId.includes("=")) hint = `to see a group, write \`curbline status --group ${runId}\``;
  return new Failure(`${name} holds no run \`${runId.replace(/:\/\/.*@/, "://")}\`: ${hint}`);
}
