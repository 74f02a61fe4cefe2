#!/usr/bin/env node
// What the `curbline` command runs first. It is CommonJS, and so is the hook, which is bundled with
// all that it needs: a process starts for each event, and Node's loader of ES modules is slow to start.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { defaultStateDir, withHome } from "./state-dir.js";

declare const require: (path: string) => { enableCompileCache?(folder: string): unknown };

if (process.argv[2] === "hook") {
  // From Node 22 on, compiled code is kept beside the hooks' notes, which only their user can read or write.
  const at = process.argv.indexOf("--state-dir");
  const notes = join(withHome((at < 0 ? undefined : process.argv[at + 1]) ?? defaultStateDir()), ".turns");
  if (existsSync(notes)) require("node:module").enableCompileCache?.(join(notes, ".code"));
  require("../hook.cjs");
} else {
  void import("../commands/main.js" as string);
}
