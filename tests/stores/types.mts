// Compiled, never run: the real clients and storage fit, and keep their types.
import type { DurableObjectStorage } from "@cloudflare/workers-types/index.ts";
import type { Client as Client2 } from "@modelcontextprotocol/client";
import type { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { Redis as Upstash } from "@upstash/redis";
import { openGuard } from "curbline";
import { guardClient } from "curbline/mcp";
import { durableObjectStore } from "curbline/stores/durable-object";
import { redisStore } from "curbline/stores/redis";
import { Cluster, Redis } from "ioredis";
import { createClient, createCluster } from "redis";

declare const storage: DurableObjectStorage;
declare const clients: [Client1, Client2];

redisStore(createClient());
redisStore(createCluster({ rootNodes: [] }));
redisStore(new Redis());
redisStore(new Cluster([]));
redisStore(new Upstash({ url: "", token: "" }));
// @ts-expect-error A URL is not a client.
redisStore("redis://localhost");

const guard = await openGuard({ store: durableObjectStore(storage), runId: "run" });
export const first: Client1 = guardClient(guard, clients[0]);
export const second: Client2 = guardClient(guard, clients[1]);
// @ts-expect-error A call needs a name.
guardClient(guard, clients[1]).callTool({});
