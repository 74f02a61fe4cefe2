import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

function node(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: new URL("../..", import.meta.url),
    encoding: "utf8",
  });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test("a user's types survive wrapping", () => {
  assert.equal(node("node_modules/typescript/bin/tsc", "--project", "tests/adapters/types"), "");
});

for (const name of ["wrap", "ai", "openai-agents", "langchain", "claude"]) {
  test(`examples/${name}.mjs shows a loop being warned, refused and halted`, () => {
    assert.match(node(`examples/${name}.mjs`), /^warn .*^refuse .*^halt /ms);
  });
}
