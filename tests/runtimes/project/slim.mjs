import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as curbline from "curbline/slim";
import { decision } from "./decision.mjs";

curbline.useWasm(readFileSync(createRequire(import.meta.url).resolve("curbline/core.wasm")));
console.log(JSON.stringify(decision(curbline)));
