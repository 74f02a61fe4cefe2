// The entry for hosts that fetch or compile the wasm themselves.
import { setWasm } from "../wasm/engine.js";

export * from "../index.js";

/** Supplies `curbline/core.wasm`, as a `WebAssembly.Module` or as bytes. Call it once, before anything else. */
export function useWasm(wasm: object): void {
  setWasm(() => wasm);
}
