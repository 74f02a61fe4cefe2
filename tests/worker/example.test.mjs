import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createGuard, loadPolicy, verifyEvents } from "curbline";
import { bundleWorker } from "./workerd.mjs";

const secrets = { API_TOKEN: "fake-token", STATE_KEY: "fake-key-fake-key-fake-key-fake-key" };
const worker = bundleWorker();
const main = await worker.serve("main", secrets);
after(async () => {
  await main.kill();
  worker.remove();
});

async function ask(path, body, { server = main, authorization = "Bearer fake-token", ...init } = {}) {
  const method = body === undefined ? "GET" : "POST";
  const headers = { authorization, connection: "close" };
  const text = body?.constructor === Object ? JSON.stringify(body) : body;
  const response = await fetch(server.url + path, { method, headers, body: text, duplex: "half", ...init });
  return { status: response.status, ...(await response.json()) };
}

const page = (n) => ({
  call: { tool: "read", id: `call-${n}`, args: { page: n } },
  result: { output: `page ${"i".repeat(n)}` },
});

test("200 concurrent requests lose no update, and a restart loses no state", async (t) => {
  let server = await worker.serve("restarted", secrets);
  t.after(() => server.kill());
  const answers = await Promise.all(Array.from({ length: 200 }, (_, n) => ask("/runs/a/record", page(n), { server })));
  assert.deepEqual(
    new Set(answers.map(({ status, verdict }) => `${status} ${verdict.effect}`)),
    new Set(["200 allow"]),
  );
  const command = { type: "open_circuit", scope: { type: "mission", id: "default" }, trigger: "manual" };
  answers.push(await ask("/runs/a/control", { command }, { server }));
  const before = await ask("/runs/a/inspect", undefined, { server });
  assert.equal(before.calls, 200);

  await server.kill();
  server = await worker.serve("restarted", secrets);
  assert.deepEqual(await ask("/runs/a/inspect", undefined, { server }), before);
  const { events } = await ask("/runs/a/events", undefined, { server });
  assert.deepEqual(
    events,
    answers.flatMap((answer) => answer.events).sort((a, b) => a.seq - b.seq),
  );
  assert.deepEqual(verifyEvents(loadPolicy(), undefined, events), {
    ok: true,
    verified: before.events,
    anchored: false,
  });
  assert.deepEqual((await ask("/runs/a/events?after=5&limit=2", undefined, { server })).events, events.slice(5, 7));
  const write = { call: { tool: "write" } };
  assert.equal((await ask("/runs/a/decide", write, { server })).verdict.allow, false);
  assert.equal((await ask("/runs/b/decide", write, { server })).verdict.allow, true);
});

test("the policy is applied, and a claim of done is judged", async () => {
  const { status, verdict } = await ask("/runs/c/decide", { call: { tool: "bash", args: { command: "rm -rf /srv" } } });
  assert.deepEqual([status, verdict.effect], [200, "refuse"]);
  assert.ok((await ask("/runs/c/stop", { payload: {} })).verdict.stop);
});

test("the model's turns are counted, with and without storage", async () => {
  const turn = { usage: { inputTokens: 90, outputTokens: 10 } };
  await ask("/runs/t/turn", { turn });
  assert.equal((await ask("/runs/t/inspect")).budgets.modelTokens.used, 100);
  const { state } = await ask("/stateless/t/turn", { turn });
  assert.equal((await ask("/stateless/t/inspect", { state })).budgets.modelTokens.used, 100);
});

test("a request needs the token, and a Worker without one serves nobody", async (t) => {
  for (const authorization of ["", "Bearer", "Bearer fake-toke", "Bearer fake-token2", "Basic fake-token"]) {
    assert.equal((await ask("/runs/d/record", page(1), { authorization })).status, 401);
  }
  assert.equal((await ask("/runs/d/inspect")).calls, 0);
  const server = await worker.serve("unset", {});
  t.after(() => server.kill());
  for (const authorization of ["", "Bearer ", "Bearer undefined"]) {
    assert.equal((await ask("/runs/d/inspect", undefined, { server, authorization })).error.code, "not_configured");
  }
});

test("a bad request is told why, and changes nothing", async () => {
  const huge = JSON.stringify({ call: { tool: "read", args: "x".repeat(1024 * 1024) } });
  for (const [path, body, status, code] of [
    ["/", undefined, 404, "not_found"],
    ["/runs/e/constructor", undefined, 404, "not_found"],
    ["/runs/e/decide", undefined, 405, "method_not_allowed"],
    ["/runs/e%20e/inspect", undefined, 400, "invalid_run_id"],
    ["/runs/e/events?after=-1", undefined, 400, "invalid_value"],
    ["/runs/e/decide", "{", 400, "invalid_json"],
    ["/runs/e/decide", "null", 400, "invalid_type"],
    ["/runs/e/decide", { tool: "read" }, 400, "unknown_field"],
    ["/runs/e/record", { call: { tool: "read" } }, 400, "missing_field"],
    ["/runs/e/decide", { call: { tool: 5 } }, 400, "invalid_type"],
    ["/runs/e/decide", huge, 413, "body_too_large"],
    ["/runs/e/decide", new Blob([huge]).stream(), 413, "body_too_large"],
    ["/stateless/e/decide", { call: { tool: "read" }, state: "!" }, 400, "invalid_value"],
    ["/stateless/e/control", { command: { type: "new_task" } }, 404, "not_found"],
  ]) {
    const answer = await ask(path, body);
    assert.deepEqual([path, answer.status, answer.error.code], [path, status, code]);
  }
  assert.equal((await ask("/runs/e/inspect")).revision, 0);
});

test("a client carries a signed state, and a forged one halts", async () => {
  const { state } = await ask("/stateless/f/record", page(1));
  const next = await ask("/stateless/f/record", { ...page(2), state });
  assert.equal((await ask("/stateless/f/inspect", { state: next.state })).calls, 2);

  const flipped = Buffer.from(state, "base64");
  flipped[flipped.length >> 1] ^= 1;
  const made = (policy) => {
    const guard = createGuard({ policy });
    guard.record(page(1).call, page(1).result);
    return Buffer.from(guard.state).toString("base64");
  };
  const otherKey = loadPolicy().signedWith({ key: secrets.STATE_KEY.toUpperCase(), runId: "f" });
  for (const [run, forged] of [
    ["f", flipped.toString("base64")],
    ["f", made()],
    ["f", made(otherKey)],
    ["f", ""],
    ["other", state],
  ]) {
    const { verdict } = await ask(`/stateless/${run}/decide`, { call: { tool: "read" }, state: forged });
    assert.deepEqual([verdict.effect, verdict.code], ["halt", "state_inconsistent"]);
  }
  assert.equal((await ask("/stateless/other/inspect", { state })).status, 409);
});
