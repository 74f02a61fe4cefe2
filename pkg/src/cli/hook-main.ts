// The process of one hook event.

import { Failure, UsageError } from "./errors.js";
import { run } from "./hook.js";

declare const require: (name: "node:v8") => typeof import("node:v8");

function report(error: unknown): number {
  if (!(error instanceof Failure)) throw error;
  for (const line of error.lines) console.error(`error: ${line}`);
  if (!(error instanceof UsageError)) return 1;
  console.error("See `curbline hook --help`.");
  return 2;
}

// A process that lives for one event gains nothing from optimising the wasm, or from checking the
// parts that it never runs. From Node 22 on, a changed flag would cost it the cache of `start.ts`.
if (Number.parseInt(process.versions.node, 10) < 22) {
  require("node:v8").setFlagsFromString("--wasm-tiering-budget=1000000000 --wasm-lazy-validation");
}

run(process.argv.slice(3))
  .catch(report)
  // The answer has been written in full, and a natural end would wait for the wasm's optimiser.
  .then((code) => process.exit(code));
