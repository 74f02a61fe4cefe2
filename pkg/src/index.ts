// The API of "curbline". Each file in `entries` adds a way of getting the wasm.
export type * from "../generated/types.js";
export { CurblineError } from "./core/error.js";
export { createGuard, type Guard, type GuardOptions } from "./core/guard.js";
export { type AnyGuard, type AsyncGuard, type OpenGuardOptions, openGuard } from "./core/open-guard.js";
export { loadPolicy, type Policy, type Signing } from "./core/policy.js";
export type { InspectionOptions } from "./core/queries.js";
export { classify, detectAbab, detectCycle, filterEvents, inspect, redact, verifyEvents } from "./core/queries.js";
export type { AdapterOptions, VerdictSubject } from "./core/referee.js";
export { CurblineRefusal } from "./core/refusal.js";
export type { Controlled, Outcome, Recorded, State, StopPayload } from "./core/steps.js";
export { checkStop, control, decide, record } from "./core/steps.js";
export type { EventRange, Store } from "./core/store.js";
export type { WrapOptions, Wrapped } from "./core/wrap.js";
