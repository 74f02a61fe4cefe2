// Groups, as a program on `openGuard` and `openGroup` meets them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createGuard, loadPolicy, openGroup, openGuard, prune, verifyEvents } from "curbline";
import { memoryStore } from "curbline/stores/memory";
import { listed } from "./contract.mjs";

const limited = (limit, more) => ({
  rules: [{ id: "cap", when: { tool: "refund" }, limit: { ...limit, group: "tenant" }, effect: "refuse", ...more }],
});
const refund = (order = 1, more = {}) => ({ tool: "refund", args: { order }, ...more });
const codes = async (steps) => (await Promise.all(steps)).map(({ verdict }) => verdict.code).sort();
const codeOf = async (step) => (await step).verdict.code;

/** Runs of one tenant, on a clock that the test moves and a store that notes its commits. */
function fleet(policy, changeStore = (store) => store) {
  const [inner, commits, clock] = [memoryStore(), [], { ms: Date.now() }];
  const store = changeStore({ ...inner, commit: (...args) => commits.push(args) && inner.commit(...args) });
  const now = () => clock.ms;
  let runs = 0;
  const open = (runId = `run-${runs++}`, tenant = "acme") =>
    openGuard({ policy, store, runId, groups: { tenant }, now });
  const many = (count) => Promise.all(Array.from({ length: count }, () => open()));
  const groupWrites = () => commits.filter(([id]) => id.startsWith("curbline-group/"));
  return {
    store,
    open,
    many,
    clock,
    groupWrites,
    group: openGroup({ store, name: "tenant", id: "acme", policy, now }),
  };
}

test("a second chat gets no second refund, and another tenant is not held up", async () => {
  const { open, many } = fleet(limited({ count: 1, per: ["order"] }));
  const guards = await many(20);
  assert.deepEqual(await codes(guards.map((guard) => guard.decide(refund(42)))), [
    ...Array(19).fill("limit_reached"),
    "ok",
  ]);
  const { verdict } = await (await open()).decide(refund("42"));
  assert.deepEqual([verdict.rule, /tenant=acme.*1 used, 0 left/.test(verdict.advice)], ["cap", true]);
  assert.equal(await codeOf((await open()).decide(refund(43))), "ok");
  assert.equal(await codeOf((await open("other", "acme/2")).decide(refund(42))), "ok");
});

test("a call's id holds one share in its own run, and a result with no effect returns it once", async () => {
  const { many, group } = fleet(limited({ count: 2 }));
  const [a, b, c] = await many(3);
  const call = refund(1, { id: "call-1" });
  for (const guard of [a, a, b]) assert.equal(await codeOf(guard.decide(call)), "ok");
  assert.equal(await codeOf(c.decide(call)), "limit_reached");
  for (const _ of [1, 2]) await a.record(call, { status: "rejected" });
  await b.record(call, { error: "ETIMEDOUT" });
  assert.deepEqual((await group.inspect()).limits, [{ rule: "cap", used: 1, limit: 2 }]);
  await c.record(refund(2), { output: "done, with no decide" });
  assert.equal((await group.inspect()).limits[0].used, 2);
});

test("a lost race for the run takes no second share, and giving up returns the first", async () => {
  let losses = 3;
  const losing = (store) => ({
    ...store,
    commit: async (id, ...rest) => !(id === "run" && losses-- > 0) && store.commit(id, ...rest),
  });
  const { open, group } = fleet(limited({ count: 5 }), losing);
  const guard = await open("run");
  assert.equal(await codeOf(guard.decide(refund(1))), "ok");
  losses = Infinity;
  assert.equal(await codeOf(guard.decide(refund(2))), "retry_contention");
  assert.equal((await group.inspect()).limits[0].used, 1);
});

test("a call that waits for a person holds its share until they say no", async () => {
  const policy = limited({ count: 1 });
  policy.rules.push({ id: "check", when: { tool: "refund" }, effect: "ask" });
  const [a, b] = await fleet(policy).many(2);
  assert.equal((await a.decide(refund(1))).verdict.effect, "ask");
  assert.equal(await codeOf(b.decide(refund(2))), "limit_reached");
  await a.control({ type: "approve", call: refund(1), approvedBy: "ops", granted: false });
  assert.equal((await b.decide(refund(3))).verdict.effect, "ask");
  await b.control({ type: "approve", call: refund(3), approvedBy: "ops", granted: true });
  assert.equal(await codeOf(b.decide(refund(3))), "approved");
  assert.equal(await codeOf(a.decide(refund(4))), "limit_reached");
});

test("a call that passes a limit by approval, or in shadow mode, is counted", async () => {
  const asking = fleet(limited({ count: 0 }, { effect: "ask" }));
  const guard = await asking.open();
  assert.equal((await guard.decide(refund())).verdict.effect, "ask");
  await guard.control({ type: "approve", call: refund(), approvedBy: "ops", granted: true });
  assert.equal(await codeOf(guard.decide(refund())), "approved");
  const shadow = fleet(limited({ count: 0 }, { mode: "shadow" }));
  const { verdict, events } = await (await shadow.open()).decide(refund());
  assert.deepEqual([verdict.effect, events[0].rule, events[0].data.shadow], ["allow", "cap", true]);
  for (const { group } of [asking, shadow]) assert.equal((await group.inspect()).limits[0].used, 1);
});

test("only the calls that a rule concerns write to the group, each key to a small blob of its own", async () => {
  const { open, groupWrites } = fleet({ ...limited({ count: 1, per: ["order"] }), breaker: { group: "tenant" } });
  const guard = await open();
  await guard.recordTurn({});
  await guard.decide({ tool: "read" });
  await guard.record({ tool: "read" }, { output: "text" });
  assert.deepEqual(groupWrites(), []);
  for (let order = 0; order < 200; order++) assert.equal(await codeOf(guard.decide(refund(order))), "ok");
  assert.equal(new Set(groupWrites().map(([id]) => id)).size, 200);
  assert.ok(groupWrites().every(([, , state, , { keepMs }]) => state.length < 80 && keepMs === Infinity));
});

test("the runs of one process share their commits to a busy counter", async () => {
  const { many, groupWrites } = fleet(limited({ count: 1000 }));
  await Promise.all((await many(100)).map((guard) => guard.decide(refund())));
  assert.ok(groupWrites().length <= 10, `${groupWrites().length} commits`);
});

test("a window says when to try again, stays small, and is pruned once it has passed", async () => {
  const { open, clock, store, groupWrites } = fleet(limited({ count: 300, withinMs: 60_000 }));
  clock.ms -= 600_000;
  const guard = await open("run");
  for (let order = 0; order < 300; order++, clock.ms += 100)
    assert.equal(await codeOf(guard.decide(refund(order))), "ok");
  assert.match((await guard.decide(refund(-1))).verdict.advice, /try again in 30 s/);
  clock.ms += 30_000;
  assert.deepEqual(
    [await codeOf(guard.decide(refund(-2))), await codeOf(guard.decide(refund(-3)))],
    ["ok", "limit_reached"],
  );
  const [key, , state, , { keepMs }] = groupWrites().at(-1);
  assert.ok(state.length < 1500 && keepMs >= 60_000 && keepMs < 125_000);
  const pruned = [];
  for await (const { runId } of prune(store, { olderThanMs: 3_600_000 })) pruned.push(runId);
  assert.deepEqual([pruned, await listed(store)], [[key], ["run"]]);
});

test("a halt stops each run at its next call or turn, and tells the model and the logs why", async () => {
  const { open, many, group, store } = fleet(undefined);
  const [a, b] = await many(2);
  await a.decide({ tool: "read" });
  await assert.rejects(group.halt({ reason: " " }), { code: "missing_field" });
  assert.equal((await group.halt({ reason: "bad deploy", by: "ops" })).halt.reason, "bad deploy");
  for (const step of [a.decide({ tool: "read" }), b.recordTurn({}), (await open()).decide({ tool: "read" })]) {
    const { verdict, events } = await step;
    assert.deepEqual([verdict.effect, verdict.code, verdict.rule], ["halt", "group_halted", "groups.tenant"]);
    for (const text of [verdict.advice, events.at(-1).reason]) assert.match(text, /bad deploy/);
  }
  await a.control({ type: "new_task" });
  assert.equal(await codeOf(a.decide({ tool: "list" })), "group_halted");
  assert.equal((await a.inspect()).outcome, "halted");
  assert.equal(await codeOf((await open("other", "beta")).decide({ tool: "read" })), "ok");

  const { halt, logId } = await group.resume({ by: "ops" });
  assert.deepEqual(
    [halt, await codeOf(a.decide({ tool: "read" })), (await a.inspect()).outcome],
    [undefined, "ok", "running"],
  );
  const log = await group.events();
  assert.deepEqual(
    log.map(({ type, data }) => `${type} ${data.by}`),
    ["group_halted ops", "group_resumed ops"],
  );
  assert.deepEqual([verifyEvents(loadPolicy(), undefined, log).ok, await store.events(logId)], [true, log]);
});

test("one run's failures open the breaker for all, and one probe closes it", async () => {
  const { many, clock, group } = fleet({ breaker: { group: "tenant", transportFailures: 3, coolDownMs: 1000 } });
  const guards = await many(12);
  const call = (page) => ({ tool: "mcp__crm__get", id: "same-id", args: { page } });
  const round = (page) => Promise.all(guards.map(async (guard) => (await guard.decide(call(page))).verdict.code));
  for (const guard of guards.slice(0, 3)) await guard.record(call(0), { error: "connect ECONNREFUSED" });
  assert.deepEqual(await round(1), Array(12).fill("circuit_open"));
  assert.deepEqual((await group.inspect()).breakers, [{ name: "crm", transport: true, failures: 3 }]);
  assert.equal(await codeOf(guards[0].decide({ tool: "mcp__mail__get" })), "ok");
  for (const [page, result] of [
    [2, { httpStatus: 503 }],
    [3, { output: "up" }],
  ]) {
    clock.ms += 1000;
    const answers = await round(page);
    assert.deepEqual([...answers].sort(), ["breaker_probe", ...Array(11).fill("circuit_open")]);
    await guards[answers.indexOf("breaker_probe")].record(call(page), result);
  }
  assert.deepEqual(await round(4), Array(12).fill("ok"));
});

test("a group's budgets warn each run once, and then halt them all", async () => {
  const calls = await fleet({ budget: { groups: { tenant: { calls: 5 } } } }).many(9);
  const verdicts = await Promise.all(calls.map(async (guard) => (await guard.decide({ tool: "read" })).verdict));
  assert.deepEqual(verdicts.map(({ allow }) => allow).filter(Boolean).length, 5);
  assert.equal(verdicts.find(({ allow }) => !allow).rule, "budget.groups.tenant.calls");

  const { many, group } = fleet({ budget: { groups: { tenant: { costUsd: 1 } } } });
  const [a, b, c] = await many(3);
  const spend = (guard, costUsd, id) => codeOf(guard.recordTurn({ id, usage: { costUsd } }));
  assert.equal(await codeOf(c.decide({ tool: "read" })), "budget_unmeasured");
  const said = [
    await spend(a, 0.4, "1"),
    await spend(a, 0.4, "1"),
    await spend(b, 0.45),
    await spend(b, 0.05),
    await spend(a, 0.1),
  ];
  assert.deepEqual(said, ["ok", "ok", "budget_low", "ok", "budget_spent"]);
  assert.equal(await codeOf(c.decide({ tool: "list" })), "budget_spent");
  assert.deepEqual((await group.inspect()).budgets.costUsd, { used: 1, limit: 1 });
});

test("a counter that is down or damaged fails closed for the calls that need it", async () => {
  let fault;
  const failing = (store) => ({ ...store, load: (id) => (id.includes("/limit/") && fault ? fault() : store.load(id)) });
  const guard = await fleet(limited({ count: 9 }), failing).open();
  fault = () => Promise.reject(new Error("down"));
  await assert.rejects(guard.decide(refund()), { code: "store_unavailable", message: /group's blob/ });
  const other = createGuard();
  other.record(refund(), { output: "done" });
  for (const blob of [Uint8Array.of(1, 2, 3), other.state]) {
    fault = async () => blob;
    const { verdict } = await guard.decide(refund());
    assert.deepEqual([verdict.effect, verdict.code], ["halt", "state_inconsistent"]);
  }
  assert.equal(await codeOf(guard.decide({ tool: "read" })), "ok");
});

test("a policy that names a group which the guard was not given is an error", async () => {
  const [store, missing] = [memoryStore(), { code: "group_missing", message: /tenant/ }];
  for (const policy of [
    limited({ count: 1 }),
    { breaker: { group: "tenant" } },
    { budget: { groups: { tenant: { turns: 1 } } } },
  ]) {
    await assert.rejects(openGuard({ policy, store, runId: "a" }), missing);
    await assert.rejects(openGuard({ policy, store, runId: "a", groups: { fleet: "prod" } }), missing);
    await assert.rejects((await openGuard({ store, runId: "a" })).setPolicy(policy), missing);
    assert.throws(() => createGuard({ policy }).decide({ tool: "read" }), missing);
  }
  for (const groups of [{ tenant: undefined }, { tenant: "" }, new Map(), ["acme"]]) {
    await assert.rejects(openGuard({ store, runId: "a", groups }), { name: "CurblineError" });
  }
  const alone = createGuard({ policy: loadPolicy(limited({ count: 1 })).alone() });
  assert.deepEqual(
    [1, 2].map((order) => alone.decide(refund(order)).verdict.code),
    ["ok", "limit_reached"],
  );
});

test("a stored event names its run, its policy and its rule", async () => {
  const [policy, store] = [loadPolicy({ allowTools: ["read"] }), memoryStore()];
  const guard = await openGuard({ policy, store, runId: "chat 1" });
  await guard.record({ tool: "read" }, { output: "text" });
  await guard.decide({ tool: "write" });
  const log = await store.events("chat 1");
  assert.deepEqual(
    log.map((event) => [event.runId, event.policy, event.rule]),
    [
      ["chat 1", policy.hash, undefined],
      ["chat 1", policy.hash, "allowTools"],
    ],
  );
  assert.equal(policy.hash, loadPolicy('{ "allowTools": ["read"], /* same */ }').hash);
  assert.equal(verifyEvents(policy, guard.state, log).ok, true);
  assert.equal(verifyEvents(policy, guard.state, [{ ...log[0], runId: "chat 2" }]).fault.code, "event_changed");
});

test("a run that changes while it is being pruned stays", async () => {
  const store = memoryStore();
  const guard = await openGuard({ store, runId: "run" });
  const wake = () => guard.control({ type: "new_task" });
  await wake();
  await new Promise((resolve) => setTimeout(resolve, 5));
  for (const method of ["delete", "load"]) {
    const racing = { ...store, [method]: async (...args) => (await wake()) && store[method](...args) };
    for await (const pruned of prune(racing, { olderThanMs: 1 })) assert.fail(pruned.runId);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  assert.deepEqual(await listed(store), ["run"]);
});
