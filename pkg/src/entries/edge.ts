// The entry for Workers and edge runtimes, which refuse to compile wasm from bytes.
import module from "curbline:module";
import { setWasm } from "../wasm/engine.js";

export * from "../index.js";

setWasm(() => module);
