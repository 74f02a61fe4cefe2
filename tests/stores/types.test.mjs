import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

test("the stores and the MCP wrapper take the real libraries' types", () => {
  const flags =
    "--ignoreConfig --noEmit --strict --skipLibCheck --allowImportingTsExtensions --module nodenext --types node";
  const tsc = [path("../../node_modules/typescript/bin/tsc"), ...flags.split(" "), path("types.mts")];
  const { status, stdout } = spawnSync(process.execPath, tsc, { cwd: path("../.."), encoding: "utf8" });
  assert.equal(status, 0, stdout);
});
