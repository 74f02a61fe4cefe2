// The adapters' tests once more, on the oldest version of each SDK that the peer ranges admit.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const root = join(here, "../..");
const manifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

// From a copy in this folder, both the tests and the package find this folder's SDKs.
const copy = mkdtempSync(join(here, ".copy-"));
after(() => rmSync(copy, { recursive: true }));
for (const path of ["package.json", "dist", "examples/scripted", "tests/adapters"]) {
  cpSync(join(root, path), join(copy, path), { recursive: true });
}

test("each peer range starts at the version that is installed here", () => {
  for (const [name, range] of Object.entries(manifest(root).peerDependencies)) {
    const { version } = manifest(join(here, "node_modules", name));
    assert.ok(range.match(/(?<=\^|>=)[\d.]+/g).includes(version), `${name} ${version} is no start of ${range}`);
  }
});

/** Each test of the Claude SDK starts Claude Code, so only a halt and a masked result are tried. */
const PICKS = {
  ai: ".",
  "openai-agents": ".",
  "openai-tools": ".",
  langchain: ".",
  claude: "^Claude Agent SDK (a looping model|secrets are masked)",
};

for (const [name, pattern] of Object.entries(PICKS)) {
  test(`${name}.test.mjs passes`, () => {
    const args = ["--test-reporter=tap", `--test-name-pattern=${pattern}`, `tests/adapters/${name}.test.mjs`];
    const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: copy, env, encoding: "utf8" });
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, /^# pass [1-9]/m);
  });
}
