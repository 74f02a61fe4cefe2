import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { CurblineRefusal, createGuard, openGuard } from "curbline";
import { memoryStore } from "curbline/stores/memory";
import { SECRET, times } from "./support.mjs";

const guards = {
  createGuard: async (policy) => createGuard({ policy }),
  openGuard: (policy) => openGuard({ policy, store: memoryStore(), runId: "run" }),
};

/** Fails with each error in turn, then works. */
function flaky(...errors) {
  const fn = async () => {
    const error = errors[fn.runs++];
    if (error) throw error;
    return "worked";
  };
  return Object.assign(fn, { runs: 0 });
}

const reset = () => Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" });

/** Runs timers at once, and lists how long each would have taken. */
function skipWaits(t) {
  const waits = [];
  const real = setTimeout;
  t.mock.method(globalThis, "setTimeout", (callback, ms) => {
    waits.push(ms);
    return real(callback, 0);
  });
  return waits;
}

for (const [name, open] of Object.entries(guards)) {
  describe(`wrap, on ${name}`, () => {
    test("arguments, `this`, the value and the error pass as they are", async () => {
      const guard = await open();
      const value = { at: new Date(0), ids: new Map([[1n, "a"]]), bytes: new Uint8Array(3) };
      for (const each of [value, undefined, null, 0, false, "", [], new Date(0), 1n, Number.NaN, new Response("hi")]) {
        assert.equal(await (await open()).wrap("get", async () => each)(), each);
      }
      const counter = {
        base: 1,
        add: guard.wrap("add", function (a, b) {
          return this.base + a + b;
        }),
      };
      assert.equal(await counter.add(2, 3), 6);
      const error = reset();
      await assert.rejects(guard.wrap("fail", flaky(error))(), (thrown) => thrown === error);
    });

    test("a refusal is thrown, or told to the model", async () => {
      const fn = flaky();
      const shell = (await open({ refusePatterns: ["sudo"] })).wrap("shell", fn);
      await assert.rejects(
        shell("ls", "sudo"),
        (error) => error instanceof CurblineRefusal && error.effect === "refuse",
      );
      assert.match(await shell.forModel({ command: "sudo ls" }), /^\[curbline\] /);
      assert.equal(fn.runs, 0);
    });

    test("a loop is warned, refused and halted", async () => {
      const search = (await open()).wrap("search", async () => "No page matches.");
      const shown = [];
      await assert.rejects(
        async () => {
          while (shown.length < 30) shown.push(await search.forModel({ query: "docs" }));
        },
        { effect: "halt" },
      );
      assert.ok(shown.some((text) => text.startsWith("No page matches.\n\n[curbline] ")));
      assert.match(shown.at(-1), /^\[curbline\] /);
    });

    test("secrets are masked and text is capped, and the value keeps its type", async () => {
      const echo = (await open()).wrap("echo", async (value) => value, { call: () => ({ args: Math.random() }) });
      assert.match(await echo(`key ${SECRET}`), /^key (?!.*FAKE)/);
      assert.match((await echo({ note: `key ${SECRET}` })).note, /^key (?!.*FAKE)/);
      const flood = times(50_000, () => "lorem ipsum");
      assert.ok((await echo(flood.join("\n"))).length < 140_000);
      assert.ok((await echo.forModel(flood)).length < 140_000);
      const whole = await echo([...flood, SECRET]);
      assert.deepEqual([whole.length, whole.includes(SECRET)], [50_001, false]);
    });

    test("an ask goes to onAsk, and is refused without it", async () => {
      for (const [onAsk, runs] of [
        [undefined, 1],
        [async () => false, 1],
        [async () => true, 2],
      ]) {
        const fn = flaky(new Error("timed out"));
        const guard = await open({ tools: { charge: { idempotent: false } } });
        const charge = guard.wrap("charge", fn, { onAsk, retry: true });
        await assert.rejects(charge({ cents: 5 }), /timed out/);
        assert.match(await charge.forModel({ cents: 5 }), runs === 2 ? /^worked/ : /^\[curbline\] /);
        assert.equal(fn.runs, runs);
      }
    });

    test("an abort ends the wait for the function, and is recorded as cancelled", async () => {
      const guard = await open();
      const controller = new AbortController();
      const hang = guard.wrap("hang", () => new Promise(() => controller.abort()), {
        signal: controller.signal,
        retry: true,
      });
      await assert.rejects(hang(), { name: "AbortError" });
      await assert.rejects(hang.forModel(), { name: "AbortError" });
      const { calls, tools } = await guard.inspect();
      assert.deepEqual([calls, tools[0].cancelled, tools[0].failed], [1, 1, 0]);
    });
  });
}

test("transient failures are retried after the engine's waits, each as a new attempt", async (t) => {
  const waits = skipWaits(t);
  const records = [];
  const onVerdict = (verdict, { phase, call }) =>
    phase === "record" && records.push([call.id, verdict.failure?.retryAfterMs]);
  const get = createGuard().wrap("get", flaky(reset(), reset()), {
    retry: true,
    onVerdict,
    call: { id: "a", turn: 1 },
  });
  assert.equal(await get(), "worked");
  assert.deepEqual(records, [
    ["a", waits[0]],
    ["a#2", waits[1]],
    ["a#3", undefined],
  ]);
  assert.ok(waits[0] > 0);
});

test("retries run out, with the function's own error", async (t) => {
  skipWaits(t);
  for (const mode of ["enforce", "shadow"]) {
    const fn = flaky(...times(100, reset));
    await assert.rejects(createGuard({ policy: { mode } }).wrap("get", fn, { retry: true })(), { code: "ECONNRESET" });
    assert.ok(fn.runs > 1 && fn.runs < 10);
  }
});

test("nothing else is retried, and nothing unless asked", async () => {
  for (const [error, retry] of [
    [reset(), undefined],
    [new Error("invalid argument"), true],
    [new Error("401 Unauthorized"), true],
  ]) {
    const fn = flaky(error);
    await assert.rejects(createGuard().wrap("get", fn, { retry })());
    assert.equal(fn.runs, 1);
  }
});

test("an abort ends the wait for a retry", async () => {
  const controller = new AbortController();
  const onVerdict = (verdict) => verdict.failure && setImmediate(() => controller.abort());
  const fn = flaky(reset());
  const get = createGuard().wrap("get", fn, { retry: true, onVerdict, signal: (signal) => signal });
  await assert.rejects(get(controller.signal), { name: "AbortError" });
  assert.equal(fn.runs, 1);
});

test("an onVerdict that throws is logged, and loses no result", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  assert.equal(await createGuard().wrap("get", flaky(), { onVerdict: () => assert.fail("broken") })(), "worked");
  assert.equal(logged.mock.callCount(), 2);
});

test("a mistyped option is an error", () => {
  assert.throws(() => createGuard().wrap("get", flaky(), { retries: 3 }), { code: "unknown_field" });
});

test("a long structure that JSON cannot hold is masked all the same", async () => {
  const rows = createGuard().wrap("rows", () => ({ key: SECRET, id: 1n, text: "word ".repeat(50_000) }));
  const { key, text } = await rows();
  assert.deepEqual([key, text.length], ["[curbline:redacted]", 250_000]);
});

test("an MCP result keeps its shape, though its text is JSON", async () => {
  const resultOf = (key) => ({ content: [{ type: "text", text: JSON.stringify({ key }) }] });
  const get = createGuard().wrap("get", resultOf);
  assert.deepEqual(await get("plain"), resultOf("plain"));
  assert.deepEqual(await get(SECRET), resultOf("[curbline:redacted]"));
});

test("a budget that nothing measures is reported at the first call, once", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const echo = createGuard({ policy: { budget: { costUsd: 2 } } }).wrap("echo", (word) => word);
  assert.equal(await echo("apple"), "apple");
  assert.match(warn.mock.calls[0].arguments[0], /^curbline: `budget.costUsd` is not enforced/);
  await echo("birch");
  assert.equal(warn.mock.callCount(), 1);
});

test("a call that is aborted before it starts spends nothing", async () => {
  const guard = createGuard({ policy: { budget: { calls: 5 } } });
  const abort = new AbortController();
  const never = guard.wrap("never", assert.fail, { signal: abort.signal, onVerdict: () => abort.abort() });
  await assert.rejects(never(), { name: "AbortError" });
  assert.deepEqual([guard.inspect().budgets.calls.used, guard.inspect().tools[0].rejected], [0, 1]);
});

test("parallel calls cannot pass a limit, and an ask that nobody answers holds no share", async () => {
  const rules = [
    { id: "two", when: { tool: "pay" }, limit: { count: 2 }, effect: "refuse" },
    { id: "big", when: { args: { amount: { gt: 100 } } }, effect: "ask" },
  ];
  const paid = [];
  const pay = createGuard({ policy: { rules } }).wrap("pay", async ({ amount }) => paid.push(amount));
  await assert.rejects(pay({ amount: 500 }), CurblineRefusal);
  await Promise.allSettled([1, 1, 1, 1].map((amount) => pay({ amount })));
  assert.deepEqual(paid, [1, 1]);
});

test("a duplicate that nobody approves stays refused, however often it is tried", async () => {
  let runs = 0;
  const pay = createGuard({ policy: { tools: { pay: { idempotent: false } } } }).wrap("pay", () => ++runs);
  await pay();
  for (let tries = 0; tries < 3; tries++) await assert.rejects(pay(), CurblineRefusal);
  assert.equal(runs, 1);
});
