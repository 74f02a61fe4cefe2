// Cases for a policy: steps as in a log, each of which may say what verdict it must get.

import type { Call, Policy, Verdict } from "curbline";
import { stepOf } from "../harness/logs/formats/curbline.js";
import type { Step } from "../harness/logs/index.js";
import { type Fields, isFields, string } from "../harness/logs/json.js";
import { problemText } from "./describe.js";
import { EFFECTS, type Effect, effectOf, leadingVerdict } from "./findings.js";
import { type Judged, replay } from "./replay.js";
import { suggestion } from "./suggestion.js";

/** What is left out may be anything. */
export interface Expectation {
  effect?: Effect;
  /** `null` for a verdict that names no rule. */
  rule?: string | null;
  code?: string;
  /** The effect that a rule in shadow mode would have. */
  wouldBe?: Effect;
}

export interface Case {
  name: string;
  steps: { step: Step; expect: Expectation | undefined }[];
}

export interface Miss {
  judged: Judged;
  verdict: Verdict | undefined;
  /** As in "expected refuse by no-env, got allow". */
  problem: string;
}

export interface CaseResult {
  /** The first step that went wrong. Those after it would be judged in a run that the case did not mean. */
  miss: Miss | undefined;
  /** The ids of the rules that fired. */
  fired: Set<string>;
}

const CASE_KEYS = ["name", "steps", "cwd", "root", "home"];
const STEP_KEYS = ["call", "result", "control", "said", "stop", "turn", "expect"];

/** A misspelt key would leave a case that cannot fail, or that tests something else. */
function unknownKey(given: Fields, known: readonly string[]): string | undefined {
  const key = Object.keys(given)
    .find((each) => !known.includes(each))
    ?.slice(0, 40);
  if (key === undefined) return undefined;
  return `has the unknown key \`${key}\`${suggestion(key, known) || `; the keys are ${known.join(", ")}`}`;
}

function faultIn(expect: unknown): string | undefined {
  if (!isFields(expect)) return "has an `expect` that is not an object";
  if (Object.keys(expect).length === 0) return "has an empty `expect`, which cannot fail";
  for (const [key, value] of Object.entries(expect)) {
    if (key === "effect" || key === "wouldBe") {
      if (!EFFECTS.includes(value as Effect)) return `expects an \`${key}\` that is none of ${EFFECTS.join(", ")}`;
    } else if (key !== "rule" && key !== "code") {
      return `expects \`${key.slice(0, 40)}\`; the keys are \`effect\`, \`rule\`, \`code\` and \`wouldBe\``;
    } else if (typeof value !== "string" && !(key === "rule" && value === null)) {
      return `expects a \`${key}\` that is not text`;
    }
  }
  return undefined;
}

/** A call that does not say where it runs is where its case says, or where a rule's examples are. */
function placed(call: Call, { cwd, root, home }: Fields): Call {
  const given = { ...(root !== undefined && { root }), ...call } as Call;
  return { cwd: cwd ?? given.root ?? "/project", home: home ?? "/home/user", ...given } as Call;
}

/** The case, or what is wrong with it. */
export function caseOf(value: unknown): Case | string {
  if (!isFields(value) || !Array.isArray(value.steps) || value.steps.length === 0) {
    return "a case is an object with a `name` and a list of `steps`";
  }
  if ("expect" in value) return "`expect` belongs in a step";
  const odd = unknownKey(value, CASE_KEYS);
  if (odd) return `the case ${odd}`;
  const steps: Case["steps"] = [];
  for (const [index, given] of value.steps.entries()) {
    if (!isFields(given)) return `step ${index + 1} is not an object`;
    const { expect, ...rest } = given;
    const step = unknownKey(given, STEP_KEYS) ?? stepOf(rest);
    if (typeof step === "string") return `step ${index + 1} ${step}`;
    const stray = Object.keys(rest).find((key) => !(key in step) && key !== "result");
    const fault = stray ? `has no use for \`${stray}\`` : expect !== undefined && faultIn(expect);
    if (fault) return `step ${index + 1} ${fault}`;
    if ("call" in step) step.call = placed(step.call, value);
    steps.push({ step, expect: expect as Expectation | undefined });
  }
  if (!steps.some(({ expect }) => expect)) return "no step has an `expect`, so the case cannot fail";
  return { name: string(value.name) ?? "(unnamed)", steps };
}

/** What a step got, as a case would state it. */
export function expectationOf(verdict: Verdict | undefined): Expectation {
  const effect = effectOf(verdict);
  return { effect, ...(effect !== "allow" && verdict?.rule !== undefined && { rule: verdict.rule }) };
}

function words({ effect, rule, code, wouldBe }: Expectation): string {
  const by = rule === null ? "by no rule" : rule && `by ${rule}`;
  return [effect, wouldBe && `(${wouldBe} in shadow)`, by, code && `with ${code}`].filter(Boolean).join(" ");
}

/** How a verdict departs from what was expected, if it does. */
export function mismatch(expect: Expectation, verdict: Verdict | undefined): string | undefined {
  const { effect, rule, code, wouldBe } = expect;
  const trace = verdict?.trace ?? [];
  // Of rules that are equally strict the verdict names one, and any of them will do.
  const deciders = trace.filter((step) => (wouldBe ? step.wouldBe === wouldBe : step.effect === effectOf(verdict)));
  const named = [...(wouldBe && !verdict?.wouldBe ? [] : [verdict?.rule ?? null]), ...deciders.map((it) => it.rule)];
  const holds =
    (effect === undefined || effect === effectOf(verdict) || (wouldBe !== undefined && effect === verdict?.effect)) &&
    (wouldBe === undefined || wouldBe === verdict?.wouldBe || deciders.length > 0) &&
    (rule === undefined || named.includes(rule)) &&
    (code === undefined || code === verdict?.code);
  const got = { ...expectationOf(verdict), ...(code !== undefined && verdict && { code: verdict.code }) };
  return holds ? undefined : `expected ${words(expect)}, got ${words(got)}`;
}

/** Runs a case from a fresh state, as a host would: a call that is stopped gets no result. */
export function runCase(policy: Policy, { steps }: Case): CaseResult {
  const fired = new Set<string>();
  const plain = steps.map(({ step }) => step);
  for (const judged of replay(policy, plain, { live: true })) {
    for (const { rule } of judged.before?.trace ?? []) if (rule !== undefined) fired.add(rule);
    const verdict = leadingVerdict(judged);
    const error = judged.error?.problems.map(problemText).join("; ");
    const problem = error ?? mismatch(steps[judged.index]?.expect ?? {}, verdict);
    if (problem !== undefined) return { miss: { judged, verdict, problem }, fired };
  }
  return { miss: undefined, fired };
}
