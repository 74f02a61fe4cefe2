// The entry for Node itself, which reads the wasm as a file. Bundlers take the inlined one, by the
// `module` condition.
import { readFileSync } from "node:fs";
import path from "curbline:path";
import { setWasm } from "../wasm/engine.js";

export * from "../index.js";

setWasm(() => readFileSync(path));
