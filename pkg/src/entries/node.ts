// The entry for Node itself, which reads the wasm as a file. Bundlers take the inlined one, by the
// `module` condition.

import path from "curbline:path";
import { readFileSync } from "node:fs";
import { setWasm } from "../wasm/engine.js";

export * from "../index.js";

setWasm(() => readFileSync(path));
