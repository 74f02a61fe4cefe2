import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { openGuard } from "curbline";
import { redisStore } from "curbline/stores/redis";
import { Redis } from "ioredis";
import { createClient } from "redis";
import { startRedis } from "../support/redis.mjs";
import { contract, listed } from "./contract.mjs";
import { race } from "./race.mjs";

const server = await startRedis();
const redis = await createClient({ url: server.url }).connect();
const ioredis = new Redis(server.url);
beforeEach(() => redis.flushAll());
after(async () => {
  redis.destroy();
  ioredis.disconnect();
  await server.stop();
});

const [STATE, LOG] = ["curbline:{run}:state", "curbline:{run}:events"];
const page = (guard, n) => guard.record({ tool: "read", args: { n } }, { output: `page ${n}` });

for (const [library, client] of Object.entries({ redis, ioredis })) {
  for (const [name, check] of Object.entries(contract))
    test(`${name} (${library})`, () => check(redisStore(client), "run"));
}

test("processes on both clients race and lose no acknowledged update", (t) => race(t, server.url, redisStore(redis)));

test("keys take the prefix, and expire together", async () => {
  await page(await openGuard({ store: redisStore(ioredis, { prefix: "app:", ttlMs: 3_600_000 }), runId: "a b" }), 1);
  const keys = (await redis.keys("*")).sort();
  assert.deepEqual(keys, ["app:{a%0020b}:events", "app:{a%0020b}:state"]);
  for (const key of keys) assert.ok((await redis.pTTL(key)) > 0);
});

test("a commit that the client sends twice counts once", async () => {
  const rival = await openGuard({ store: redisStore(redis), runId: "run" });
  let resend = true;
  const resending = {
    async eval(script, options) {
      if (resend && options.arguments.length > 0) {
        resend = false;
        await redis.eval(script, options);
        await page(rival, 2);
      }
      return redis.eval(script, options);
    },
  };
  await page(await openGuard({ store: redisStore(resending), runId: "run" }), 1);
  assert.equal((await rival.inspect()).calls, 2);
});

const harms = {
  "an evicted state": [() => redis.del(STATE), /state in .* is missing/],
  "an evicted log": [() => redis.del(LOG), /holds 0 events/],
  "a state key of the wrong type": [() => redis.set(STATE, "text"), /is a string, not a hash/],
  "a log key of the wrong type": [() => redis.set(LOG, "text"), /is a string, not a list/],
  "a state that is not base64": [() => redis.hSet(STATE, "state", "!"), /not base64/],
};
for (const [name, [harm, message]] of Object.entries(harms)) {
  test(`${name} fails closed`, async () => {
    const guard = await openGuard({ store: redisStore(redis), runId: "run" });
    await page(guard, 1);
    await harm();
    await assert.rejects(page(guard, 2), { code: "store_damaged", message });
    await assert.rejects(openGuard({ store: redisStore(ioredis), runId: "run" }), { code: "store_damaged", message });
  });
}

test("a server that hangs or dies fails closed", async (t) => {
  const doomed = await startRedis();
  const client = new Redis(doomed.url, { retryStrategy: () => null }).on("error", () => {});
  t.after(() => doomed.stop());
  const guard = await openGuard({ store: redisStore(client), runId: "run" });
  await page(guard, 1);

  doomed.signal("SIGSTOP");
  const impatient = openGuard({ store: redisStore(client), runId: "run", timeoutMs: 50 });
  await assert.rejects(impatient, { code: "store_unavailable", message: /50 ms/ });
  doomed.signal("SIGCONT");
  assert.equal((await guard.inspect()).calls, 1);

  await doomed.stop();
  await assert.rejects(guard.decide({ tool: "read" }), { code: "store_unavailable" });
});

test("a wrong client or option is refused at once", () => {
  assert.throws(() => redisStore(server.url), { code: "invalid_value", path: "client" });
  assert.throws(() => redisStore(redis, { ttlMs: 0 }), { code: "invalid_value", path: "ttlMs" });
});

test("a run that expired is told from one that was deleted", async () => {
  const open = (runId, ttlMs) => openGuard({ store: redisStore(redis, { ttlMs }), runId });
  const [idle, robbed] = [await open("idle", 30), await open("run", 3_600_000)];
  await page(idle, 1);
  await page(robbed, 1);
  await redis.del([STATE, LOG]);
  while ((await redis.keys("*")).length > 0) await new Promise((resolve) => setTimeout(resolve, 20));
  await assert.rejects(page(idle, 2), { code: "run_expired" });
  await assert.rejects(page(robbed, 2), { code: "store_damaged" });
  assert.equal((await (await open("idle", 30)).inspect()).calls, 0);
});

test("a listing keeps to the store's prefix and the client's", async (t) => {
  const prefixed = new Redis(server.url, { keyPrefix: "app:" });
  t.after(() => prefixed.disconnect());
  const stores = [redisStore(redis), redisStore(prefixed), redisStore(redis, { prefix: "c*" })];
  for (const [n, store] of stores.entries()) await store.commit(`run-${n}`, undefined, Uint8Array.of(1), []);
  assert.deepEqual(await Promise.all(stores.map((store) => listed(store))), [["run-0"], ["run-1"], ["run-2"]]);
});
