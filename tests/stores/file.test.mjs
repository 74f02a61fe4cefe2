import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { openGuard } from "curbline";
import { fileStore } from "curbline/stores/file";
import { contract, listed } from "./contract.mjs";
import { race } from "./race.mjs";

const root = fs.mkdtempSync(join(tmpdir(), "curbline-stores-"));
after(() => fs.rmSync(root, { recursive: true }));
const newDir = () => join(fs.mkdtempSync(join(root, "case-")), "runs");
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

async function usedRun() {
  const dir = newDir();
  const guard = await openGuard({ store: fileStore(dir), runId: "run" });
  for (const page of [1, 2]) await guard.record({ tool: "read", args: { page } }, { output: `page ${page}` });
  return { dir, guard, at: (name) => join(dir, "run", name) };
}

for (const fsync of [false, true]) {
  for (const [name, check] of Object.entries(contract)) {
    test(`${name} (fsync: ${fsync})`, async () => {
      const dir = newDir();
      await check(fileStore(dir, { fsync }), "run");
      assert.deepEqual(
        fs.readdirSync(join(dir, "..")).filter((entry) => entry !== "runs"),
        [],
      );
    });
  }
}

test("processes that race lose no acknowledged update", async (t) => {
  const dir = newDir();
  await race(t, dir, fileStore(dir));
  assert.equal(fs.readdirSync(join(dir, "race")).filter((name) => name.startsWith("head.")).length, 1);
});

for (const existing of [false, true]) {
  test(`a writer killed at any step of ${existing ? "a later" : "the first"} commit leaves all of it or none`, async () => {
    const before = existing ? { state: Uint8Array.of(1), log: [{ seq: 1 }] } : { state: undefined, log: [] };
    const whole = { state: Uint8Array.of(2, 2), log: [...before.log, { seq: 2 }] };
    const outcomes = new Set();
    for (let steps = 0, killed = true; killed; steps++) {
      const dir = newDir();
      const store = fileStore(dir);
      if (existing) await store.commit("run", undefined, before.state, before.log);
      const writer = spawnSync(process.execPath, [here("dying-writer.mjs"), dir, String(steps)], { encoding: "utf8" });
      killed = writer.signal === "SIGKILL";
      assert.ok(killed || writer.status === 0, writer.stderr);

      const found = { state: await store.load("run"), log: await store.events("run") };
      const committed = found.state?.[0] === 2;
      assert.deepEqual(found, committed ? whole : before);
      outcomes.add(`${killed ? "killed" : "lived"} ${committed ? "after" : "before"}`);

      assert.equal(await store.commit("run", found.state, Uint8Array.of(3), [{ seq: 3 }]), true);
      assert.deepEqual(await store.events("run"), [...found.log, { seq: 3 }]);
      assert.equal(fs.readdirSync(join(dir, "run")).length, 3);
    }
    assert.deepEqual([...outcomes], ["killed before", ...(existing ? ["killed after"] : []), "lived after"]);
  });
}

test("only the owner can read a run", { skip: process.platform === "win32" }, async () => {
  const { dir, at } = await usedRun();
  const modes = [dir, at("."), at("state"), at("events.jsonl")].map((path) => fs.statSync(path).mode & 0o777);
  assert.deepEqual(modes, [0o700, 0o700, 0o600, 0o600]);
});

test("the command reads a run's files as they are", async () => {
  const { at } = await usedRun();
  const { bin } = JSON.parse(fs.readFileSync(here("../../package.json"), "utf8"));
  const curbline = (...args) =>
    spawnSync(process.execPath, [here(`../../${bin.curbline}`), ...args], { encoding: "utf8" });
  for (const run of [curbline("inspect", at("state")), curbline("audit", at("events.jsonl"))]) {
    assert.equal(run.status, 0, run.stderr);
    assert.match(run.stdout, /\b2\b/);
  }
});

const head = (at) => at(fs.readdirSync(at(".")).find((name) => name.startsWith("head.")));
const harms = {
  "a missing state": [(at) => fs.rmSync(at("state")), /state is missing/],
  "a missing log": [(at) => fs.rmSync(at("events.jsonl")), /events\.jsonl is missing/],
  "a log cut short": [(at) => fs.truncateSync(at("events.jsonl"), 10), /holds 10 bytes/],
  "a log with an added line": [(at) => fs.appendFileSync(at("events.jsonl"), "{}\n"), /were written/],
  "a missing head": [(at) => fs.rmSync(head(at)), /`head` file/],
};
for (const [name, [harm, message]] of Object.entries(harms)) {
  test(`${name} fails closed, and nothing is written`, async () => {
    const { dir, guard, at } = await usedRun();
    harm(at);
    const files = fs.readdirSync(at("."));
    await assert.rejects(guard.decide({ tool: "read" }), { code: "store_damaged", message });
    await assert.rejects(openGuard({ store: fileStore(dir), runId: "run" }), { code: "store_damaged", message });
    assert.deepEqual(fs.readdirSync(at(".")), files);
  });
}

test("an emptied state file halts the run", async () => {
  const { dir, at } = await usedRun();
  fs.truncateSync(at("state"));
  const guard = await openGuard({ store: fileStore(dir), runId: "run" });
  const { verdict } = await guard.record({ tool: "read" }, { output: "page" });
  assert.deepEqual([verdict.effect, verdict.code], ["halt", "state_inconsistent"]);
  assert.equal(fs.statSync(at("state")).size, 0);
});

test("a directory that cannot be used says why", async () => {
  const dir = newDir();
  fs.writeFileSync(dir, "a file");
  await assert.rejects(openGuard({ store: fileStore(dir), runId: "run" }), {
    code: "store_unavailable",
    message: /ENOTDIR/,
  });
  assert.throws(() => fileStore(""), { code: "invalid_value", path: "dir" });
});

test("a page of a long log is found without reading the rest", async (t) => {
  const store = fileStore(newDir());
  const log = Array.from({ length: 20_000 }, (_, n) => ({ seq: n + 1, reason: "é".repeat(n % 997 ? n % 90 : 20_000) }));
  await store.commit("run", undefined, Uint8Array.of(1), log);
  const [whole, reads] = [t.mock.method(fs, "readFileSync"), t.mock.method(fs, "readSync")];
  for (const after of [0, 1, 996, 997, 998, 7777, 19_995, 20_000, 30_000]) {
    reads.mock.resetCalls();
    assert.deepEqual(await store.events("run", { after, limit: 10 }), log.slice(after, after + 10));
    assert.ok(reads.mock.calls.reduce((bytes, call) => bytes + call.result, 0) < 500_000);
  }
  assert.ok(whole.mock.calls.every((call) => !String(call.arguments[0]).endsWith(".jsonl")));
});

test("on Windows, a rename waits for another process to close the file", async (t) => {
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "win32" });
  t.after(() => Object.defineProperty(process, "platform", { value: platform }));
  const { renameSync } = fs;
  let renames = 0;
  t.mock.method(fs, "renameSync", (from, to) => {
    if (++renames % 3) throw Object.assign(new Error("operation not permitted"), { code: "EPERM" });
    renameSync(from, to);
  });
  const { dir, guard } = await usedRun();
  assert.equal((await guard.inspect()).calls, 2);
  assert.equal(await fileStore(dir).commit("run", undefined, Uint8Array.of(1), []), false);
  assert.equal(await fileStore(dir).delete("run", guard.state), true);
});

test("a listing has damaged runs and those with no `id` file, and nothing else", async () => {
  const { dir, at } = await usedRun();
  const store = fileStore(dir);
  fs.rmSync(at("state"));
  await store.commit("Chat 1", undefined, Uint8Array.of(1), []);
  const name = fs.readdirSync(dir).find((entry) => entry.startsWith("Chat"));
  fs.rmSync(join(dir, name, "id"));
  for (const other of [".turns", "photos"]) fs.mkdirSync(join(dir, other));
  fs.writeFileSync(join(dir, "notes"), "");
  assert.deepEqual(await listed(store), [`./${name}`, "run"]);
  assert.deepEqual(await store.load(`./${name}`), Uint8Array.of(1));
});
