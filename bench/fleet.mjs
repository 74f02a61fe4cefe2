// Eight processes with 25 runs each on one real Redis, with and without group rules.
// Each run decides and records calls one after another, as fast as it can. Run by itself, it takes a number that scales the work.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { openGroup, openGuard } from "curbline";
import { redisStore } from "curbline/stores/redis";
import { Redis } from "ioredis";
import { startRedis } from "../tests/support/redis.mjs";
import { percentile } from "./timing.mjs";

const [PROCESSES, RUNS_EACH] = [8, 25];
const WARM_UP_SHARE = 0.1;
const limited = (limit) => ({
  rules: [{ id: "cap", when: { tool: "send" }, effect: "refuse", limit: { ...limit, group: "fleet" } }],
});
const groups = { fleet: "prod" };
const CASES = [
  { name: "No group", calls: 30_000, policy: {} },
  { name: "A group, and no rule that the calls meet", calls: 30_000, policy: {}, groups },
  {
    name: "One counter that every call meets",
    calls: 30_000,
    policy: limited({ count: 1e9, withinMs: 3_600_000 }),
    groups,
  },
  {
    name: "A limit `per` key, and a new key for every call",
    calls: 100_000,
    policy: limited({ count: 1, per: ["to"] }),
    groups,
  },
];

/** One of the processes. It answers each case with the times of its decisions. */
async function member(url, index) {
  const store = redisStore(new Redis(url));
  process.on("disconnect", () => process.exit());
  process.on("message", async ({ policy, groups, callsEach, round }) => {
    const found = { decideMs: [], contended: 0, allowed: 0 };
    async function work(runId) {
      const guard = await openGuard({ policy, store, runId, groups, timeoutMs: 60_000 });
      for (let step = 0; step < callsEach; step++) {
        const [to, start] = [`${runId}-${step}`, performance.now()];
        const call = { tool: "send", id: to, args: { to } };
        const { verdict } = await guard.decide(call);
        found.decideMs.push(performance.now() - start);
        found.contended += verdict.code === "retry_contention";
        found.allowed += verdict.allow;
        if (verdict.allow) await guard.record(call, { output: `sent to ${to}` });
      }
    }
    await Promise.all(Array.from({ length: RUNS_EACH }, (_, run) => work(`${round}-${index}-${run}`)));
    process.send(found);
  });
  process.send("ready");
}

export async function fleet(scale = 1) {
  const server = await startRedis();
  const client = new Redis(server.url);
  const start = (index) => fork(fileURLToPath(import.meta.url), ["member", server.url, index], { execArgv: [] });
  const members = Array.from({ length: PROCESSES }, (_, index) => start(String(index)));
  const died = Promise.race(members.map((each) => once(each, "exit"))).then(() => "a process died");
  async function answers() {
    const all = await Promise.race([Promise.all(members.map((each) => once(each, "message"))), died]);
    assert.notEqual(typeof all, "string", all);
    return all.map(([message]) => message);
  }
  async function play({ policy, groups }, calls, round) {
    await client.flushall();
    const [callsEach, began] = [Math.ceil(calls / PROCESSES / RUNS_EACH), performance.now()];
    for (const each of members) each.send({ policy, groups, callsEach, round });
    return { found: await answers(), seconds: (performance.now() - began) / 1000 };
  }

  try {
    await answers();
    console.log(
      "\n| | Decisions | A second | Median | 99th percentile | `retry_contention` |\n|---|---|---|---|---|---|",
    );
    for (const each of CASES) {
      await play(each, CASES[0].calls * scale * WARM_UP_SHARE, "warm");
      const { found, seconds } = await play(each, each.calls * scale, "run");
      const times = found.flatMap(({ decideMs }) => decideMs);
      const [contended, allowed] = ["contended", "allowed"].map((key) => found.reduce((sum, it) => sum + it[key], 0));
      assert.equal(allowed + contended, times.length, "a call was refused");
      const { limits } = await openGroup({
        store: redisStore(client),
        name: "fleet",
        id: "prod",
        policy: each.policy,
      }).inspect();
      for (const { used } of limits) assert.equal(used, allowed, "the counter is off");
      const counts = [times.length, Math.round(times.length / seconds)].map((count) => count.toLocaleString("en-US"));
      const waits = [0.5, 0.99].map((share) => `${percentile(times, share).toFixed(0)} ms`);
      console.log(`| ${[each.name, ...counts, ...waits, contended].join(" | ")} |`);
    }
  } finally {
    for (const each of members) each.kill();
    client.disconnect();
    await server.stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [first, ...rest] = process.argv.slice(2);
  await (first === "member" ? member(...rest) : fleet(Number(first ?? 1)));
}
