// A policy from a file, and the key that opens a signed state.

import { CurblineError, loadPolicy, type Policy } from "curbline";
import { linesOfProblems } from "../harness/logs/locate.js";
import { decodeText } from "../harness/logs/text.js";
import { problemText } from "../show/describe.js";
import { causeOf, Failure } from "./errors.js";
import { nameOf, place, readSmallFile } from "./files.js";

/** The default policy when there is no path. */
export async function readPolicy(path: string | undefined): Promise<Policy> {
  if (path === undefined) return loadPolicy();
  const bytes = await readSmallFile(path);
  let text = "";
  try {
    text = decodeText(bytes).replace(/\r\n?/g, "\n");
    if (text.trim() === "") throw new Error("the file is empty; the default policy is `{}`");
    return loadPolicy(text);
  } catch (error) {
    if (!(error instanceof CurblineError)) throw new Failure(`${nameOf(path)}: ${causeOf(error)}`);
    const lines = linesOfProblems(text, error.problems);
    throw new Failure(...error.problems.map((problem, at) => `${place(path, lines[at])}: ${problemText(problem)}`));
  }
}

export const KEY_OPTIONS = { "key-file": "string", "run-id": "string" } as const;

export const KEY_HELP = `  --key-file FILE     the key of a signed state; or set CURBLINE_KEY
  --run-id ID         the run id that it was signed with; or set CURBLINE_RUN_ID`;

/** There is no option for the key itself: a command line shows in the process list and the shell's history. */
export async function withKey(policy: Policy, options: { "key-file"?: string; "run-id"?: string }): Promise<Policy> {
  const path = options["key-file"];
  const runId = options["run-id"] ?? process.env.CURBLINE_RUN_ID;
  const key = path === undefined ? Buffer.from(process.env.CURBLINE_KEY ?? "") : await readSmallFile(path);
  if (path === undefined && key.length === 0) {
    if (options["run-id"] === undefined) return policy;
    throw new Failure("`--run-id` needs a key: give `--key-file`, or set CURBLINE_KEY");
  }
  // A final newline is usually an editor's, but a binary key may end in one, so both are tried.
  const trimmed = Buffer.from(key.toString("latin1").replace(/\r?\n$/, ""), "latin1");
  try {
    return policy.signedWith({ key: trimmed, previousKeys: [key], ...(runId ? { runId } : {}) });
  } catch (error) {
    throw failureOf(error, path ?? "CURBLINE_KEY");
  }
}

/** An error of the engine's about a file. Any other error is a bug, and is thrown on. */
export function failureOf(error: unknown, path: string): Failure {
  if (!(error instanceof CurblineError)) throw error;
  return new Failure(...error.problems.map((problem) => `${nameOf(path)}: ${problemText(problem)}`));
}
