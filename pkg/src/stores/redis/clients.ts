// The Redis clients that people have, each of which takes a script in a way of its own.

import { invalid } from "../common.js";

interface NodeRedisClient {
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
}

interface IoRedisClient {
  defineCommand: unknown;
  eval(script: string, keyCount: number, ...keysAndArguments: string[]): Promise<unknown>;
}

interface UpstashClient {
  createScript: unknown;
  eval(script: string, keys: string[], args: string[]): Promise<unknown>;
}

/** A client or cluster of the `redis` or the `ioredis` package, or a client of `@upstash/redis`. */
export type RedisClient = NodeRedisClient | IoRedisClient | UpstashClient;

interface NodeRedisCluster {
  getMasters(): { client?: RedisClient }[];
  /** From version 4.6. Before it, every master has its `client`. */
  nodeClient?(master: unknown): RedisClient | Promise<RedisClient>;
  sendCommand(firstKey: string | undefined, isReadOnly: boolean, words: string[]): Promise<unknown>;
}

function isNodeRedisCluster(client: object): client is NodeRedisCluster {
  return "getMasters" in client;
}

/** What the client puts before each key by itself. */
export function keyPrefixOf(client: RedisClient): string {
  const { options, _options } = client as object as Record<"options" | "_options", { keyPrefix?: unknown } | undefined>;
  return String((options ?? _options)?.keyPrefix ?? "");
}

/** Runs a script that answers with lines of text. Upstash's client would parse the items of a list as JSON. */
export async function evaluate(client: RedisClient, script: string, keys: string[], args: string[]): Promise<string[]> {
  const reply = await send(client, script, keys, args);
  if (typeof reply === "string") return reply.split("\n");
  if (reply instanceof Uint8Array) return new TextDecoder().decode(reply).split("\n");
  throw invalid("client", "a client whose `eval` returns a promise of the reply");
}

function send(client: RedisClient, script: string, keys: string[], args: string[]): Promise<unknown> {
  if ("defineCommand" in client) return client.eval(script, keys.length, ...keys, ...args);
  if ("createScript" in client) return client.eval(script, keys, args);
  // In version 4 a cluster's `eval` overlooks the keys, and picks a node at random.
  if (isNodeRedisCluster(client)) {
    const prefixed = keys.map((key) => keyPrefixOf(client) + key);
    return client.sendCommand(keys[0], false, ["EVAL", script, String(keys.length), ...prefixed, ...args]);
  }
  return client.eval(script, { keys, arguments: args });
}

/** A client for each server that holds a share of the keys. */
export async function mastersOf(client: RedisClient): Promise<RedisClient[]> {
  if (isNodeRedisCluster(client)) {
    return Promise.all(
      client.getMasters().map((master) => (client.nodeClient?.(master) ?? master.client) as RedisClient),
    );
  }
  const cluster = client as { nodes?(role: "master"): RedisClient[]; ping?(): Promise<unknown> };
  if (!cluster.nodes) return [client];
  // An ioredis cluster knows its nodes only once it is connected.
  await cluster.ping?.();
  return cluster.nodes("master");
}
