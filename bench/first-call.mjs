// Prints the milliseconds that a new process takes to import an engine and get its first answers.
import { createRequire } from "node:module";
import { allowedCalls, cedarPolicies, cedarRequest } from "./rivals.mjs";

const [call] = allowedCalls;
const load = process.argv[3] === "require" ? createRequire(import.meta.url) : (name) => import(name);
const start = performance.now();
let allowed;
if (process.argv[2] === "cedar") {
  const cedar = await load("@cedar-policy/cedar-wasm/nodejs");
  cedar.preparsePolicySet("gates", { staticPolicies: cedarPolicies });
  allowed = cedar.statefulIsAuthorized(cedarRequest(call)).response.decision === "allow";
} else {
  const { decide, loadPolicy, record } = await load("curbline");
  const policy = loadPolicy();
  const { state } = decide(policy, undefined, call);
  allowed = record(policy, state, call, { exitCode: 0, output: "12 passed in 0.31s" }).verdict.allow;
}
const elapsed = performance.now() - start;
if (!allowed) throw new Error("the first call was not allowed");
console.log(elapsed);
