// The reference data lives beside the repository, not in it.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const shared = process.env.CURBLINE_SHARED ?? fileURLToPath(new URL("../../../shared", import.meta.url));

/** Options for a test that reads the reference data: `test("...", needsShared(), ...)`. */
export function needsShared() {
  if (existsSync(shared)) return {};
  if (process.env.CI) throw new Error(`${shared} is missing, and CI never skips`);
  console.error(`*** SKIPPED: ${shared} is missing ***`);
  return { skip: `${shared} is missing` };
}
