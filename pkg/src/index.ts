// The API of "curbline". Each file in `entries` adds a way of getting the wasm.
export type * from "../generated/types.js";
export { createGuard, type Guard, type GuardOptions } from "./api/guard.js";
export { type Masked, type MaskOptions, mask } from "./api/mask.js";
export { type AnyGuard, type AsyncGuard, type OpenGuardOptions, openGuard } from "./api/open-guard.js";
export { loadPolicy, type Policy, type Signing } from "./api/policy.js";
export { type LoadOptions, type PolicyFile, packs } from "./api/policy-files.js";
export type { InspectionOptions } from "./api/queries.js";
export { classify, detectAbab, detectCycle, filterEvents, inspect, redact, verifyEvents } from "./api/queries.js";
export type { Controlled, Outcome, Recorded, State, StopPayload } from "./api/steps.js";
export { checkStop, control, decide, record, recordTurn } from "./api/steps.js";
export type { CommitOptions, EventRange, ManagedStore, Store, StoreEntry } from "./api/store.js";
export type { WrapOptions, Wrapped } from "./api/wrap.js";
export type { AdapterOptions, VerdictSubject } from "./kit/referee.js";
export { CurblineRefusal } from "./kit/refusal.js";
export { CurblineError } from "./wasm/error.js";
