// What a real client must see, whether the guard is in the client or in a proxy.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { IMAGE, SECRET } from "./tools.mjs";

export const SDKS = [
  { name: "SDK 1", major: 1 },
  { name: "SDK 2, protocol 2026", major: 2 },
];

export const serverCommand = ({ major }) => [
  process.execPath,
  fileURLToPath(new URL("server.mjs", import.meta.url)),
  String(major),
];
export const textOf = (result) => result.content.map((block) => block.text).join("\n");

export async function connectTo(t, { major }, [command, ...args], elicit) {
  const options = {
    capabilities: elicit ? { elicitation: { form: {} } } : {},
    versionNegotiation: { mode: { pin: "2026-07-28" } },
  };
  const client = new (major === 1 ? Client1 : Client2)({ name: "test", version: "1.0.0" }, options);
  if (elicit)
    client.setRequestHandler(major === 1 ? ElicitRequestSchema : "elicitation/create", ({ params }) => elicit(params));
  await client.connect(new (major === 1 ? Stdio1 : Stdio2)({ command, args, stderr: "ignore" }));
  t.after(() => client.close());
  return client;
}

/** `connect(t, sdk, { policy, elicit })` gives a guarded client. */
export function behaves(connect) {
  for (const sdk of SDKS) {
    const check = (name, options, body) =>
      test(`${name} (${sdk.name})`, async (t) => {
        const client = await connect(t, sdk, options);
        await client.listTools();
        const call = (tool, args = {}) => client.callTool({ name: tool, arguments: args });
        await body({ call, ran: async () => textOf(await call("ran")) });
      });

    check(
      "healthy work is untouched, and a forbidden call never runs",
      { policy: { refuseCommands: ["rm -rf"] } },
      async ({ call, ran }) => {
        for (let page = 1; page <= 12; page++) {
          assert.deepEqual((await call("read", { page })).content, [
            { type: "text", text: `the text of page ${"i".repeat(page)}` },
          ]);
        }
        const refusal = await call("shell", { command: "cd /srv && rm -fr data" });
        assert.equal(refusal.isError, true);
        assert.match(textOf(refusal), /^\[curbline\] .*rm -rf/);
        assert.doesNotMatch(await ran(), /shell/);
      },
    );

    check("calls in flight together are one turn", {}, async ({ call }) => {
      const slow = call("hang").catch(() => {});
      const results = await Promise.all(
        Array.from({ length: 12 }, (_, n) => call("typed", { count: `x${"y".repeat(n)}` })),
      );
      for (const result of results) assert.match(textOf(result), /validation/i);
      assert.equal(textOf(await Promise.race([slow, call("typed", { count: 1 })])), "counted 1");
    });

    check("secrets are masked and long results capped, and images survive", {}, async ({ call }) => {
      const leak = await call("leak");
      assert.doesNotMatch(JSON.stringify(leak), new RegExp(SECRET));
      assert.deepEqual(
        leak.content.map((block) => block.type),
        ["text", "text", "image", "resource"],
      );
      assert.deepEqual([leak.content[0].text, leak.content[2], leak.structuredContent.user], ["first", IMAGE, "ada"]);
      assert.match(leak.content[3].resource.text, /^GITHUB_TOKEN=/);

      const flood = await call("flood");
      assert.doesNotMatch(JSON.stringify(flood), new RegExp(SECRET));
      assert.ok(!flood.isError);
      assert.ok(flood.content[0].text.length <= 128 * 1024);
      assert.deepEqual(flood.content.slice(1, 3), [IMAGE, { type: "text", text: "last" }]);
      assert.match(flood.content.at(-1).text, /cut short/);
      assert.ok(JSON.stringify(flood.structuredContent).length <= 128 * 1024);
      assert.equal(flood.structuredContent.total, 20_000);
      assert.match(flood.structuredContent.rows[0].note, /^row 0 /);
    });

    check("shadow mode changes nothing", { policy: { mode: "shadow", allowTools: ["read"] } }, async ({ call }) => {
      const leak = await call("leak");
      assert.deepEqual([leak.content.length, leak.structuredContent.password], [4, SECRET]);
    });

    check("an annotation makes a repeat ask, which is refused where nobody can answer", {}, async ({ call, ran }) => {
      for (const tool of ["charge", "charge", "unhinted", "unhinted"]) await call(tool);
      assert.equal(await ran(), "charge,unhinted,unhinted");
    });

    check(
      "the policy outranks an annotation",
      { policy: { tools: { charge: { idempotent: true } } } },
      async ({ call, ran }) => {
        for (const tool of ["charge", "charge"]) await call(tool);
        assert.equal(await ran(), "charge,charge");
      },
    );

    const rules = [
      { id: "two", when: { tool: "typed" }, limit: { count: 2 }, effect: "refuse" },
      { id: "big", when: { args: { count: { gt: 100 } } }, effect: "ask" },
    ];
    check(
      "parallel calls cannot pass a limit, and an unanswered ask holds no share",
      { policy: { rules } },
      async ({ call, ran }) => {
        await call("typed", { count: 500 });
        await Promise.all([1, 2, 3, 4].map((count) => call("typed", { count })));
        assert.equal(await ran(), "typed,typed");
      },
    );

    const questions = [];
    const elicit = ({ message }) => ({
      action: ["cancel", "accept", "decline"][questions.push(message) - 1],
      content: { allow: true },
    });
    check("an ask goes to elicitation", { elicit }, async ({ call, ran }) => {
      const charge = () => call("charge", { cents: 500, password: SECRET });
      await charge();
      assert.match(textOf(await charge()), /^\[curbline\]/);
      assert.match(textOf(await charge()), /^request timed out/);
      assert.match(textOf(await charge()), /^\[curbline\]/);
      assert.equal(await ran(), "charge,charge");
      assert.equal(questions.length, 3);
      assert.match(questions[0], /"charge".*"cents":500/s);
      assert.doesNotMatch(questions[0], new RegExp(SECRET));
    });

    if (sdk.major === 2) {
      const accept = () => ({ action: "accept", content: {} });
      check("nine rounds of input_required are one call", { elicit: accept }, async ({ call }) => {
        assert.equal(textOf(await call("wizard")), "finished");
      });
    }
  }
}
