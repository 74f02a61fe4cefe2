// The Durable Object store, inside workerd.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { checks } from "./checks.mjs";
import { bundleWorker } from "./workerd.mjs";

const worker = bundleWorker("worker/store-checks.mjs");
const servers = { SQLite: await worker.serve("sql"), "key-value": await worker.serve("kv", {}, { sql: false }) };
after(async () => {
  for (const server of Object.values(servers)) await server.kill();
  worker.remove();
});

for (const [backend, { url }] of Object.entries(servers)) {
  for (const name of Object.keys(checks)) {
    test(`${name} (${backend})`, async () => {
      const response = await fetch(url, { method: "POST", body: name, headers: { connection: "close" } });
      assert.equal(await response.text(), "passed");
    });
  }
}
