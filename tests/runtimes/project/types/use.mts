// Compiled, never run: once as ESM, and once as CommonJS.
import type { Call, Failure, PolicySource, Result, Verdict } from "curbline";
import { CurblineError, classify, control, createGuard, decide, loadPolicy, record } from "curbline";
import { useWasm } from "curbline/slim";

const source = { preset: "strict", allowTools: ["bash"], loops: false } as const satisfies PolicySource;
const policy = loadPolicy(source).signedWith({ key: new Uint8Array(32), runId: undefined });
const call: Call = { tool: "bash", args: new Map(), id: undefined, dependsOn: Object.freeze(["a"]) };
const result: Result = { status: "failed", error: new Error("no") };

const first = decide(policy, undefined, call);
export const verdict: Verdict = first.verdict;
export const effect: "allow" | "warn" | "ask" | "refuse" | "halt" = verdict.effect;
export const advice: string | undefined = verdict.advice;
export const output: string = record(policy, first.state, call, result).output;
export const failure: Failure | null = classify(result);
export const state: Uint8Array = control(policy, first.state, { type: "new_task" }).state;
export const calls: number = createGuard({ policy: source, state }).inspect().calls;
export const path = (error: unknown): string | undefined => (error instanceof CurblineError ? error.path : undefined);
useWasm(new Uint8Array());

// @ts-expect-error: a key is misspelt
loadPolicy({ alowTools: [] });
// @ts-expect-error: the tool is missing
decide(policy, undefined, { args: {} });
// @ts-expect-error: the policy is not loaded
decide(source, undefined, call);
// @ts-expect-error: the status is unknown
classify({ status: "ok" });
// @ts-expect-error: the command lacks its scope
control(policy, undefined, { type: "open_circuit", trigger: "manual" });
// @ts-expect-error: a guard keeps its state to itself
createGuard().decide(call).state;
