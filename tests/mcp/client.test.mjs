import assert from "node:assert/strict";
import { test } from "node:test";
import { CurblineRefusal, createGuard, openGuard } from "curbline";
import { guardClient } from "curbline/mcp";
import { memoryStore } from "curbline/stores/memory";
import { behaves, connectTo, SDKS, serverCommand, textOf } from "./behaviour.mjs";
import { SECRET, TOKEN } from "./tools.mjs";

behaves(async (t, sdk, { policy, elicit }) =>
  guardClient(createGuard({ policy }), await connectTo(t, sdk, serverCommand(sdk), elicit)),
);

for (const sdk of SDKS) {
  test(`a loop is warned, refused and halted, until a new task (${sdk.name})`, async (t) => {
    const guard = await openGuard({ store: memoryStore(), runId: "chat" });
    const seen = [];
    const onVerdict = (verdict, { call }) => seen.push({ effect: verdict.effect, traits: call.traits });
    const bare = await connectTo(t, sdk, serverCommand(sdk));
    const client = guardClient(guard, bare, { onVerdict });
    assert.ok(client instanceof bare.constructor);
    await client.listTools();
    const texts = [];
    await assert.rejects(async () => {
      for (let repeat = 0; repeat < 20; repeat++)
        texts.push(textOf(await client.callTool({ name: "read", arguments: {} })));
    }, CurblineRefusal);
    assert.deepEqual([...new Set(seen.map(({ effect }) => effect))], ["allow", "warn", "refuse", "halt"]);
    assert.deepEqual(seen[0].traits, { readOnly: true, server: "shop" });
    assert.ok(texts.some((text) => /^the text of page \n\[curbline\]/.test(text)));

    await guard.control({ type: "new_task" });
    assert.equal(textOf(await client.callTool({ name: "read", arguments: {} })), "the text of page ");
  });

  test(`timeouts and cancellations are recorded, and thrown as they were (${sdk.name})`, async (t) => {
    const guard = createGuard();
    const client = guardClient(guard, await connectTo(t, sdk, serverCommand(sdk)));
    const hang = (args, options) =>
      client.callTool({ name: "hang", arguments: args }, ...(sdk.major === 1 ? [undefined] : []), options);
    await assert.rejects(
      hang({ n: 1 }, { timeout: 1 }),
      (error) => error.code !== undefined && /timed out/.test(error.message),
    );
    const abort = new AbortController();
    const cancelled = hang({ n: 2 }, { signal: abort.signal });
    abort.abort();
    await assert.rejects(cancelled);
    const [{ failed, cancelled: gaveUp }] = guard.inspect().tools;
    assert.deepEqual([failed, gaveUp], [1, 1]);
  });
}

test("a run that is reopened for every call is still stopped", async (t) => {
  const [store, bare] = [memoryStore(), await connectTo(t, SDKS[0], serverCommand(SDKS[0]))];
  await assert.rejects(async () => {
    for (let repeat = 0; repeat < 20; repeat++) {
      await guardClient(await openGuard({ store, runId: "chat" }), bare).callTool({ name: "read", arguments: {} });
    }
  }, CurblineRefusal);
});

test("a protocol error is masked, and a raw request is guarded", async (t) => {
  const guard = createGuard({ policy: { allowTools: ["ghp_*"] } });
  const client = guardClient(guard, await connectTo(t, SDKS[1], serverCommand(SDKS[1])));
  await assert.rejects(client.callTool({ name: TOKEN }), (error) => {
    assert.equal(error.code, -32602);
    assert.doesNotMatch(`${error.message} ${error.stack}`, new RegExp(SECRET));
    return true;
  });
  assert.equal((await client.request({ method: "tools/call", params: { name: "shell" } })).isError, true);
});

test("a store that is down stops the call", async (t) => {
  const store = memoryStore();
  const guard = await openGuard({ store, runId: "chat" });
  const bare = await connectTo(t, SDKS[0], serverCommand(SDKS[0]));
  store.load = () => Promise.reject(new Error("disk on fire"));
  await assert.rejects(guardClient(guard, bare).callTool({ name: "shell", arguments: {} }), {
    effect: "halt",
    message: /disk on fire/,
  });
  assert.equal(textOf(await bare.callTool({ name: "ran" })), "");
});
