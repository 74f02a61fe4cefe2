// One process of a fleet: ten runs that refund until the tenant's limit is reached. It prints each refund that it makes.
import { writeSync } from "node:fs";
import { openGuard } from "curbline";
import { redisStore } from "curbline/stores/redis";
import { Redis } from "ioredis";

const [url, name, policy] = process.argv.slice(2);
const store = redisStore(new Redis(url), { ttlMs: 3_600_000 });
const open = (run) =>
  openGuard({ policy, store, runId: `${name}-${run}`, groups: { tenant: "acme" }, timeoutMs: 120_000 });
const guards = await Promise.all(Array.from({ length: 10 }, (_, run) => open(run)));
// Loads the engine, so that all processes start together.
await guards[0].decide({ tool: "read" });
process.send("ready");
await new Promise((resolve) => process.once("message", resolve));

async function work(guard) {
  for (let step = 0; ; step++) {
    const order = Math.floor(Math.random() * 800);
    const call = { tool: "refund", id: `${process.pid}-${step}`, args: { order, amount: 0.1 } };
    const { verdict } = await guard.decide(call);
    if (verdict.code === "retry_contention") writeSync(1, "contended\n");
    if (verdict.rule === "total") return;
    if (!verdict.allow) continue;
    const runs = step % 5 !== 4;
    if (runs) writeSync(1, `${order}\n`);
    await guard.record(call, runs ? { output: "refunded" } : { status: "rejected" });
  }
}

await Promise.all(guards.map(work));
process.exit(0);
