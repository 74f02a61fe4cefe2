// The store on a real cluster of two masters, and through Upstash's client.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis as Upstash } from "@upstash/redis";
import { redisStore } from "curbline/stores/redis";
import { Cluster, Redis } from "ioredis";
import { createCluster } from "redis";
import { createCluster as createCluster4 } from "redis4";
import { freePort, startRedis } from "../support/redis.mjs";
import { contract } from "./contract.mjs";

const dir = mkdtempSync(join(tmpdir(), "curbline-cluster-"));
const buses = [await freePort(), await freePort()];
const member = (bus) => ["--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-config-file", join(dir, bus)];
const servers = await Promise.all([...buses.map((bus) => startRedis(...member(String(bus)))), startRedis()]);
const admins = servers.map(({ url }) => new Redis(url));
await admins[0].cluster("ADDSLOTSRANGE", 0, 8191);
await admins[1].cluster("ADDSLOTSRANGE", 8192, 16383);
await admins[0].cluster("MEET", "127.0.0.1", servers[1].port, buses[1]);
for (const admin of admins.slice(0, 2)) while (!/cluster_state:ok/.test(await admin.cluster("INFO"))) await sleep(100);

// Upstash's REST protocol, in front of the single server.
const rest = createServer(async (request, response) => {
  const answer = async ([name, ...args]) => ({ result: await admins[2].call(name, ...args) });
  const body = await json(request);
  response.end(JSON.stringify(await (request.url === "/pipeline" ? Promise.all(body.map(answer)) : answer(body))));
}).listen(0, "127.0.0.1");
await once(rest, "listening");

// With no redirections, a script that is sent to the wrong node fails.
const options = { rootNodes: [{ url: servers[0].url }], maxCommandRedirections: 0 };
const clients = {
  "a cluster of redis 4": createCluster4(options),
  "a cluster of redis": createCluster(options),
  "a cluster of ioredis": new Cluster([{ host: "127.0.0.1", port: servers[0].port }]),
  Upstash: new Upstash({ url: `http://127.0.0.1:${rest.address().port}`, token: "fake", enableTelemetry: false }),
};
const [old, current, io] = Object.values(clients);
await Promise.all([old.connect(), current.connect()]);

beforeEach(() => Promise.all(admins.map((admin) => admin.flushall())));
after(async () => {
  await Promise.all([
    old.disconnect(),
    current.destroy(),
    io.disconnect(),
    ...admins.map((admin) => admin.disconnect()),
  ]);
  rest.close().closeAllConnections();
  await Promise.all(servers.map((server) => server.stop()));
  rmSync(dir, { recursive: true });
});

for (const [kind, client] of Object.entries(clients)) {
  for (const [name, check] of Object.entries(contract))
    test(`${name} (${kind})`, () => check(redisStore(client), "run"));
}
