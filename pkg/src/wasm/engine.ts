// The wasm instance: made on first use, and made anew after a trap.
import * as glue from "../../generated/glue.js";
import type { Problem } from "../../generated/types.js";
import { CurblineError } from "./error.js";
import { withVerdict } from "./routine.js";

/** The numbers by which `src/bindings/js.rs` knows each operation. Those that give a state come first. */
export const Operation = {
  decide: 0,
  record: 1,
  recordTurn: 2,
  checkStop: 3,
  control: 4,
  updateGroup: 5,
  inspect: 6,
  classify: 7,
  detectAbab: 8,
  detectCycle: 9,
  redact: 10,
  verifyEvents: 11,
  filterEvents: 12,
  inspectionTools: 13,
  runInspectionTool: 14,
  loadPolicy: 15,
  checkKeys: 16,
  wantedFiles: 17,
  packs: 18,
  tuneSurvey: 19,
  tuneCandidates: 20,
  tuneFit: 21,
  mask: 22,
  controlGroup: 23,
  reportEvents: 24,
  describePolicy: 25,
} as const;

/** All that the engine needs to know of a policy. Being plain text, it outlives any instance. */
export interface PolicyText {
  /** Absent for the default policy. */
  readonly source: string | undefined;
  /** The run id and the keys, in hex. Empty when states are not signed. After a space, the run's membership. */
  readonly signing: string;
}

export const DEFAULT_POLICY: PolicyText = { source: undefined, signing: "" };

const MIN_BUFFER_BYTES = 64 * 1024;
const encoder = new TextEncoder();

let obtainWasm: (() => object) | undefined;
let started = false;
let poisoned = false;
let buffer: Uint8Array = new Uint8Array();
/** The policies that this instance has compiled, by source and by slot. */
const slots = new Map<string, number>();
const sources: string[] = [];

/** The exports leave their reply here. `src/bindings/js/reply.rs` says why they do not return it. */
const mailbox: { reply: unknown } = { reply: undefined };

function takeReply<Reply>(): Reply {
  const { reply } = mailbox;
  mailbox.reply = undefined;
  return reply as Reply;
}

/** Says where the module, or its bytes, will come from. */
export function setWasm(obtain: () => object): void {
  obtainWasm = obtain;
}

function start(): void {
  const code = "engine_unavailable";
  if (!obtainWasm) {
    const help = "pass `curbline/core.wasm` to `useWasm` first";
    throw new CurblineError({ code, message: "`curbline/slim` has no wasm", help });
  }
  try {
    const module = obtainWasm();
    // A sandbox, such as Next.js's edge runtime, passes a module of another realm. The glue would take it for bytes.
    if (Reflect.get(module, Symbol.toStringTag) === "WebAssembly.Module" && !(module instanceof WebAssembly.Module)) {
      Object.setPrototypeOf(module, WebAssembly.Module.prototype);
    }
    glue.initSync({ module });
  } catch (cause) {
    const help =
      (cause as { code?: unknown } | undefined)?.code === "ENOENT"
        ? "have your bundler use the `module` export condition, or copy `curbline/core.wasm` beside the bundle"
        : "Curbline needs WebAssembly with SIMD, and under a Content Security Policy `'wasm-unsafe-eval'`";
    throw new CurblineError({ code, message: `the wasm did not load: ${cause}`, help }, { cause });
  }
  started = true;
}

/** Runs one operation. `text` holds its inputs, a line each. */
export function run<Reply>(operation: number, policy: PolicyText, text: string, state?: Uint8Array): Reply {
  const slot = policy.source === undefined ? 0 : (slots.get(policy.source) ?? compile(policy.source));
  const reply = cross(operation, slot, `${policy.signing}\n${text}`, state);
  if (reply?.problems) throw new CurblineError(reply.problems);
  return reply as Reply;
}

/** Makes sure that a policy is compiled, or throws what is wrong with it. */
export function compile(source: string): number {
  const slot = slots.get(source) ?? run<number>(Operation.loadPolicy, DEFAULT_POLICY, source);
  const evicted = sources[slot];
  if (evicted !== undefined) slots.delete(evicted);
  sources[slot] = source;
  slots.set(source, slot);
  return slot;
}

function cross(
  operation: number,
  slot: number,
  text: string,
  state?: Uint8Array,
): { problems?: Problem[] | undefined } | null {
  if (!started) start();
  try {
    if (poisoned) renew();
    // A UTF-16 unit takes at most three bytes. A view that memory growth has detached has length 0.
    const needed = text.length * 3 + (state?.length ?? 0);
    if (buffer.length < needed) {
      glue.reserve(Math.max(needed + (needed >>> 2), MIN_BUFFER_BYTES), mailbox);
      buffer = takeReply();
    }
    const { written } = encoder.encodeInto(text, buffer);
    if (state) buffer.set(state, written);
    glue.run(operation, slot, written, state ? state.length : -1, mailbox);
    return operation <= Operation.updateGroup ? withVerdict(takeReply()) : takeReply();
  } catch (cause) {
    // A trap leaves the instance's stack and heap in any state. The next call replaces it, since
    // doing so here could fail for the same reason, such as a full stack.
    poisoned = true;
    slots.clear();
    sources.length = 0;
    throw new CurblineError({ code: "engine_fault", message: `the engine failed: ${cause}` }, { cause });
  }
}

function renew(): void {
  glue.__wbg_reset_state();
  buffer = new Uint8Array();
  poisoned = false;
}
