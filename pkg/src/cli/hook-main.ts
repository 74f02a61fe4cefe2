// The process of one hook event.

import { Failure, UsageError } from "./errors.js";
import { run } from "./hook.js";

function report(error: unknown): number {
  if (!(error instanceof Failure)) throw error;
  for (const line of error.lines) console.error(`error: ${line}`);
  if (!(error instanceof UsageError)) return 1;
  console.error("See `curbline hook --help`.");
  return 2;
}

run(process.argv.slice(3))
  .catch(report)
  // The answer has been written in full, and a natural end would wait for the wasm's optimiser.
  .then((code) => process.exit(code));
