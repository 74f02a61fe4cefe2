// The Worker example with a policy that counts across a group, on real Durable Objects.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { bundleWorker } from "./workerd.mjs";

const rule = (id, limit) => ({ id, when: { tool: "refund" }, effect: "refuse", limit: { ...limit, group: "tenant" } });
const worker = bundleWorker(undefined, {
  rules: [rule("once", { count: 1, per: ["order"] }), rule("hourly", { count: 25, withinMs: 3_600_000 })],
});
const start = () => worker.serve("groups", { API_TOKEN: "fake-token" });
let server = await start();
after(async () => {
  await server.kill();
  worker.remove();
});

async function ask(path, body) {
  const headers = { authorization: "Bearer fake-token", connection: "close" };
  const response = await fetch(server.url + path, {
    method: body ? "POST" : "GET",
    headers,
    body: JSON.stringify(body),
  });
  return { status: response.status, ...(await response.json()) };
}

test("runs that race never pass a group's limits, through a kill of the server", async () => {
  const refunded = [];
  const refund = async (run, order) => {
    const { verdict } = await ask(`/runs/r${run}/decide?group=tenant=acme`, {
      call: { tool: "refund", args: { order } },
    });
    if (verdict.allow) refunded.push(order);
    else assert.match(verdict.code, /limit_reached/);
  };
  const first = Array.from({ length: 12 }, (_, run) => refund(run, run % 6));
  await Promise.any(first);
  await server.kill();
  await Promise.allSettled(first);
  server = await start();
  await Promise.all(Array.from({ length: 72 }, (_, n) => refund(n % 36, n >> 1)));

  assert.equal(new Set(refunded).size, refunded.length);
  const { limits } = await ask("/groups/tenant=acme/inspect");
  // Each of the first twelve may have wasted a share.
  assert.ok(
    refunded.length >= 13 && refunded.length <= limits[0].used && limits[0].used <= 25,
    `${refunded.length} refunds`,
  );
});

test("a halt stops each run of the group at its next call, and no other", async () => {
  const read = async (path) => (await ask(path, { call: { tool: "read" } })).verdict;
  for (const run of "ab") assert.equal((await read(`/runs/${run}/decide?group=tenant=halted`)).allow, true);
  assert.equal((await ask("/groups/tenant=halted/halt", { reason: "bad deploy", by: "ops" })).halt.by, "ops");
  for (const path of ["/runs/a/decide", "/runs/b/decide?group=tenant=halted", "/runs/new/decide?group=tenant=halted"]) {
    const { effect, advice } = await read(path);
    assert.deepEqual([effect, /bad deploy/.test(advice)], ["halt", true]);
  }
  assert.equal((await read("/runs/c/decide?group=tenant=other")).allow, true);
  await ask("/groups/tenant=halted/resume", {});
  assert.equal((await read("/runs/a/decide")).allow, true);
});

test("a run names its groups, and keeps them", async () => {
  const code = async (path, body = { call: { tool: "read" } }) => (await ask(path, body)).error?.code;
  assert.equal(await code("/runs/d/decide"), "group_missing");
  assert.equal(await code("/runs/d/decide?group=tenant"), "invalid_group");
  assert.equal(await code("/runs/d/decide?group=tenant=one"), undefined);
  assert.equal(await code("/runs/d/decide?group=tenant=two"), "groups_fixed");
  assert.equal(await code("/groups/tenant=one/halt", {}), "missing_field");
});
