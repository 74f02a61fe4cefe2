// Prints the milliseconds that a new process takes to import an engine and get its first answers.
import { allowedCalls, cedarPolicies, cedarRequest } from "./rivals.mjs";

const [call] = allowedCalls;
const start = performance.now();
let allowed;
if (process.argv[2] === "cedar") {
  const cedar = await import("@cedar-policy/cedar-wasm/nodejs");
  cedar.preparsePolicySet("gates", { staticPolicies: cedarPolicies });
  allowed = cedar.statefulIsAuthorized(cedarRequest(call)).response.decision === "allow";
} else {
  const { decide, loadPolicy, record } = await import("curbline");
  const policy = loadPolicy();
  const { state } = decide(policy, undefined, call);
  allowed = record(policy, state, call, { exitCode: 0, output: "12 passed in 0.31s" }).verdict.allow;
}
const elapsed = performance.now() - start;
if (!allowed) throw new Error("the first call was not allowed");
console.log(elapsed);
