// A policy as JavaScript holds it: checked text, which any instance of the engine can compile.
import type { PolicySource } from "../../generated/types.js";
import { compile, DEFAULT_POLICY, Operation, type PolicyText, run } from "../wasm/engine.js";
import { CurblineError, checkOptions, wrongType } from "../wasm/error.js";
import { TOO_LARGE, toJson } from "../wasm/json.js";
import { isBytes } from "../wasm/natural.js";
import { line, POLICY_BYTES } from "../wasm/request.js";
import { compileWithFiles, type LoadOptions } from "./policy-files.js";

/** A checked policy, from `loadPolicy`. There is nothing to free. */
export interface Policy {
  /** What its events have as `policy`. Comments, spacing and the order of keys do not change it. */
  readonly hash: string;
  /** The names of the groups that its rules count across. */
  readonly groups: string[];
  /**
   * The same policy for replays and tests, which have no groups: a group's limits and breakers
   * count within the one run, and its budgets not at all.
   */
  alone(): Policy;
  /** The same policy, signing the states that it writes and accepting only signed ones. It compiles nothing. */
  signedWith(signing: Signing): Policy;
  /**
   * The same policy, also masking these values: as they are, URL-encoded, JSON-escaped and in base64.
   * They enter no state, event or verdict. Each needs at least 4 bytes.
   */
  withSecrets(values: Iterable<string>): Policy;
}

/** The keys with which states are signed (HMAC-SHA-256). Text stands for its UTF-8 bytes. */
export interface Signing {
  /** Signs new states. Use at least 32 random bytes. */
  key: string | Uint8Array;
  /** Still accepted, so that a key can be replaced while runs are under way. */
  previousKeys?: readonly (string | Uint8Array)[] | undefined;
  /** Covered by the signature, so that one run's state does not pass as another's. */
  runId?: string | undefined;
}

/** Registered, so that the ESM and CommonJS copies of this package accept each other's policies. */
const TEXT = Symbol.for("curbline.policy.1");

class LoadedPolicy implements Policy {
  // Private, so that logging a policy shows neither its keys nor its secrets.
  readonly #text: PolicyText;

  constructor(text: PolicyText) {
    this.#text = text;
  }

  get [TEXT](): PolicyText {
    return this.#text;
  }

  get hash(): string {
    return run<[string]>(Operation.describePolicy, this.#text, "")[0];
  }

  get groups(): string[] {
    return [...new Set(run<string[]>(Operation.describePolicy, this.#text, "").slice(1))];
  }

  alone(): Policy {
    return forRun(this, { runId: "", groups: [], answers: [], alone: true });
  }

  signedWith(options: Signing): Policy {
    checkOptions(options, "signing", ["key", "previousKeys", "runId"]);
    const { key, previousKeys, runId } = options;
    if (!Array.isArray(previousKeys ?? [])) throw wrongType("signing.previousKeys", "a list", previousKeys);
    const previous = Array.from(previousKeys ?? [], (old, index) => hex(old, `previousKeys[${index}]`));
    const signing = [hex(runId ?? "", "runId"), hex(key, "key"), ...previous].join();
    run(Operation.checkKeys, { source: undefined, signing }, "");
    return new LoadedPolicy({ source: this.#text.source, signing });
  }

  withSecrets(values: Iterable<string>): Policy {
    // The usual message would show what was passed.
    const wrong = (path: string, message: string) => new CurblineError({ code: "invalid_type", message, path });
    if (typeof values !== "object" || !values?.[Symbol.iterator]) throw wrong("secrets", "expected a list of texts");
    const added = [...values];
    const odd = added.findIndex((value) => typeof value !== "string");
    if (odd >= 0) throw wrong(`secrets[${odd}]`, `expected text, found a value of type ${typeof added[odd]}`);
    // `src/bindings/js/policies.rs` reads this first line.
    const { source: before = "{}" } = this.#text;
    const end = before.startsWith("\0") ? before.indexOf("\n") + 1 : 0;
    const earlier: string[] = end > 0 ? JSON.parse(before.slice(1, end)) : [];
    const source = `\0${line([...added, ...earlier])}\n${before.slice(end)}`;
    compile(source);
    return new LoadedPolicy({ ...this.#text, source });
  }

  /** Node would otherwise follow the getter above when asked to show everything. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return "[Policy]";
  }

  /** A copy through JSON would be `{}`, which loads as the default policy and has lost every rule. */
  toJSON(): unknown {
    return "[Policy]";
  }
}

function hex(value: unknown, field: string): string {
  const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
  if (!isBytes(bytes)) throw wrongType(`signing.${field}`, "text or a Uint8Array", value);
  let text = "";
  for (const byte of bytes) text += (byte < 16 ? "0" : "") + byte.toString(16);
  return text;
}

/**
 * Checks and compiles a policy: an object, or JSON text, which may have comments. With no
 * argument, it gives the default policy. A policy that extends files needs `options.resolve`.
 *
 * @throws {CurblineError} with every problem in the policy.
 */
export function loadPolicy(source?: PolicySource | Policy | string, options?: LoadOptions): Policy {
  if (source === undefined) return new LoadedPolicy(DEFAULT_POLICY);
  if (heldText(source)) return source as Policy;
  const text = typeof source === "string" ? source : toJson(source, POLICY_BYTES, rejectLoss);
  // As a callback of `map`, it is given an index.
  const files = typeof options === "object" && options !== null ? options : {};
  checkOptions(files, "options", ["name", "resolve"]);
  return new LoadedPolicy({ source: compileWithFiles(text, files), signing: "" });
}

/** A RegExp turned into text would be a rule that never matches, so a policy must be JSON as it stands. */
function rejectLoss(what: string, _offset: number, steps: readonly (string | number)[]): void {
  if (what === TOO_LARGE) return;
  const path = steps.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("");
  throw new CurblineError({
    code: "invalid_type",
    message: `expected plain JSON, found ${what === "a number" ? "NaN or Infinity" : what.replace(/ [\d,]+$/, "")}`,
    ...(path && { path: path.replace(/^\./, "") }),
    help: "write a pattern as text, a set as a list, and a limit that is off as `false`",
  });
}

function heldText(policy: unknown): PolicyText | undefined {
  return (policy as { [TEXT]?: PolicyText } | undefined)?.[TEXT];
}

export function textOf(policy: Policy): PolicyText {
  const text = heldText(policy);
  if (!text) throw wrongType("policy", "a loaded policy", policy, "pass what `loadPolicy` returns");
  return text;
}

/** Which run an operation is for, and what its groups have answered so far. */
export interface Membership {
  runId: string;
  groups: { name: string; id: string }[];
  answers: string[];
  alone?: true;
}

/** The policy for one operation of one run. */
export function forRun(policy: Policy, membership: Membership): Policy {
  const { source, signing } = textOf(policy);
  return new LoadedPolicy({ source, signing: `${signing.split(" ", 1)[0]} ${line(membership)}` });
}
