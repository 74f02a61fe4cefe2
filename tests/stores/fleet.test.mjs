// Eight processes race for a group's limits on real Redis, and some are killed on the way.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { openGroup } from "curbline";
import { redisStore } from "curbline/stores/redis";
import { Redis } from "ioredis";
import { startRedis } from "../support/redis.mjs";

const [PROCESSES, RUNS_EACH, REFUNDS, KILLS] = [8, 10, 300, 4];
const rule = (id, limit) => ({ id, when: { tool: "refund" }, effect: "refuse", limit: { ...limit, group: "tenant" } });
const policy = {
  preset: "none",
  rules: [
    rule("once", { count: 1, per: ["order"], withinMs: 600_000 }),
    rule("total", { sum: "amount", max: REFUNDS / 10 }),
  ],
};

test("processes that race and die never pass a group's limits", async (t) => {
  const server = await startRedis();
  const client = new Redis(server.url);
  t.after(() => {
    client.disconnect();
    return server.stop();
  });
  const refunded = [];
  let contended = 0;
  const killAt = new Map(Array.from({ length: KILLS }, (_, n) => [n * 50 + 1 + Math.floor(Math.random() * 49), n]));
  const members = Array.from({ length: PROCESSES }, (_, name) => {
    const args = [server.url, String(name), JSON.stringify(policy)];
    const member = fork(new URL("member.mjs", import.meta.url), args, {
      stdio: ["ignore", "pipe", "inherit", "ipc"],
      execArgv: [],
    });
    t.after(() => member.kill("SIGKILL"));
    createInterface({ input: member.stdout }).on("line", (line) => {
      if (line === "contended") contended++;
      else members[killAt.get(refunded.push(line))]?.kill("SIGKILL");
    });
    return member;
  });
  const ends = Promise.all(members.map((member) => once(member, "close")));
  await Promise.all(members.map((member) => Promise.race([once(member, "message"), once(member, "close")])));
  for (const member of members) member.send("go");
  assert.deepEqual(await ends, [...Array(KILLS).fill([null, "SIGKILL"]), ...Array(PROCESSES - KILLS).fill([0, null])]);

  const [{ used }] = (await openGroup({ store: redisStore(client), name: "tenant", id: "acme", policy }).inspect())
    .limits;
  const shares = Math.round(used * 10);
  t.diagnostic(
    `${refunded.length} refunds on ${shares} shares, killed at ${[...killAt.keys()]}; retry_contention ${contended} times`,
  );
  assert.equal(new Set(refunded).size, refunded.length);
  assert.ok(refunded.length <= shares && shares <= REFUNDS);
  // A run that dies wastes at most the share in its hand, and one that lives may return its last too late.
  assert.ok(shares - refunded.length <= KILLS * RUNS_EACH && shares >= REFUNDS - PROCESSES * RUNS_EACH);

  // The runs expire with the store's time to live, a window with its own, and the total never.
  const ttl = async (pattern) => client.pttl((await client.keys(pattern))[0]);
  assert.equal(await ttl("*limit*total*:state"), -1);
  const window = await ttl("*limit*once*:state");
  assert.ok(window > 0 && window <= 660_000);
});
