// A policy from a file, and the key that opens a signed state.

import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { CurblineError, loadPolicy, type Policy, type PolicyFile } from "curbline";
import { linesOfProblems } from "../harness/logs/locate.js";
import { decodeText } from "../harness/logs/text.js";
import { problemText } from "../show/describe.js";
import { causeOf, Failure } from "./errors.js";
import { nameOf, place, readSmallFile, SMALL_FILE_BYTES } from "./files.js";

function policyText(bytes: Uint8Array): string {
  const text = decodeText(bytes).replace(/\r\n?/g, "\n");
  if (text.trim() === "") throw new Error("the file is empty; the default policy is `{}`");
  return text;
}

/** A file that a policy extends, named by its real path, so that a cycle through a link is seen. */
function extendedFile(entry: string, from: string): PolicyFile {
  try {
    const name = realpathSync(resolve(dirname(from), entry));
    const found = statSync(name);
    // A pipe or a device could be read for ever.
    if (!found.isFile()) throw new Error("it is not a file");
    if (found.size > SMALL_FILE_BYTES) throw new Error("it is too large for a policy");
    return { name, text: policyText(readFileSync(name)) };
  } catch (error) {
    throw new Error(causeOf(error));
  }
}

/** Standard input and a pipe have no place, so their `extends` starts from the working folder. */
const realName = (path: string) =>
  path !== "-" && statSync(path).isFile() ? realpathSync(path) : resolve(nameOf("-"));

/** The policy in a file, with those that it extends. The default policy when there is no path. */
export async function readPolicy(path: string | undefined): Promise<Policy> {
  if (path === undefined) return loadPolicy();
  const bytes = await readSmallFile(path);
  const texts = new Map<string | undefined, string>();
  const keep = (file: PolicyFile) => texts.set(file.name, file.text) && file;
  try {
    const text = policyText(bytes);
    texts.set(undefined, text);
    return loadPolicy(text, { name: realName(path), resolve: (entry, from) => keep(extendedFile(entry, from)) });
  } catch (error) {
    if (!(error instanceof CurblineError)) throw new Failure(`${nameOf(path)}: ${causeOf(error)}`);
    const told = error.problems.map((problem) => {
      const { file } = problem;
      const [line] = linesOfProblems(texts.get(file) ?? "", [problem]);
      return `${place(file === undefined ? path : relative("", file), line)}: ${problemText(problem)}`;
    });
    throw new Failure(...told);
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
