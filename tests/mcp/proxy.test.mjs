// The proxy between a real client and a real server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { behaves, connectTo, SDKS, serverCommand, textOf } from "./behaviour.mjs";
import { proxyCommand } from "./command.mjs";

behaves((t, sdk, { policy, elicit }) => connectTo(t, sdk, proxyCommand(t, serverCommand(sdk), { policy }), elicit));

const read = async (client, page = 0) => textOf(await client.callTool({ name: "read", arguments: { page } }));

test("a loop is warned, refused and halted, also while a slow call runs", async (t) => {
  const client = await connectTo(t, SDKS[0], proxyCommand(t, serverCommand(SDKS[0])));
  client.callTool({ name: "hang", arguments: {} }).catch(() => {});
  const stages = [];
  for (let repeat = 0; repeat < 16; repeat++) {
    const text = await read(client);
    const ran = text.startsWith("the text");
    stages.push(
      ran ? (text.includes("[curbline]") ? "warn" : "allow") : text.includes("lifts after 30") ? "halt" : "refuse",
    );
  }
  assert.deepEqual([...new Set(stages)], ["allow", "warn", "refuse", "halt"]);
  assert.match(await read(client, 1), /Call no more tools/);
});

test("a halt lifts after a quiet time", async (t) => {
  const client = await connectTo(
    t,
    SDKS[0],
    proxyCommand(t, serverCommand(SDKS[0]), { flags: ["--resume-after", "0.5"] }),
  );
  for (let repeat = 0; !(await read(client)).includes("lifts after 0.5"); repeat++) assert.ok(repeat < 100);
  await sleep(600);
  assert.equal(await read(client), "the text of page ");
});

test("the example runs", () => {
  const output = execFileSync(process.execPath, [
    fileURLToPath(new URL("../../examples/mcp/agent.mjs", import.meta.url)),
  ]);
  assert.match(String(output), /^1\. No order matches A-17\.\n.*\[curbline\].*postgres:/s);
});

test("a rule's paths start at `--root`, and a call's at the working directory", async (t) => {
  const policy = { rules: [{ id: "private", when: { reads: "./private/**" }, effect: "refuse" }] };
  const flags = ["--root", "app"];
  const client = await connectTo(t, SDKS[0], proxyCommand(t, serverCommand(SDKS[0]), { policy, flags }));
  const cat = (path) => client.callTool({ name: "shell", arguments: { command: `cat ${path}` } });
  assert.equal(textOf(await cat("private/key")), "done");
  assert.match(textOf(await cat("app/private/key")), /^\[curbline\]/);
});
