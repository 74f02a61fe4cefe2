// The files that a policy extends. The engine says which it wants; `src/bindings/js/files.rs` reads them.
import type { Pack } from "../../generated/types.js";
import { compile, DEFAULT_POLICY, Operation, run } from "../wasm/engine.js";
import { CurblineError, wrongType } from "../wasm/error.js";

/** The text of a policy, with the name by which its resolver knows it. */
export interface PolicyFile {
  /** The same however the file is reached, such as its absolute path. Problems name it. */
  name: string;
  /** Its JSON, which may have comments. */
  text: string;
}

/** How `loadPolicy` finds the files in `extends`. */
export interface LoadOptions {
  /** The name of the policy itself, which `resolve` is given as `from`. */
  name?: string | undefined;
  /** Returns the file for an entry of `extends` in the file `from`, or throws why it cannot. Text alone is named by the entry. */
  resolve?: ((entry: string, from: string) => PolicyFile | string) | undefined;
}

type Resolve = NonNullable<LoadOptions["resolve"]>;

function lookUp(resolve: Resolve, entry: string, from: string): [name: string, textOrCause: string] {
  let file: PolicyFile | string;
  try {
    file = resolve(entry, from);
  } catch (error) {
    return ["", error instanceof Error ? error.message : String(error)];
  }
  const { name, text } = typeof file === "string" ? { name: entry, text: file } : (file ?? {});
  if (typeof name === "string" && typeof text === "string") return [name || entry, text];
  throw wrongType("options.resolve", "text or `{ name, text }`", file, "return the file itself, and not a promise");
}

/** Compiles a policy, and returns a text from which it can be compiled again without `resolve`. */
export function compileWithFiles(text: string, { name = "", resolve }: LoadOptions): string {
  const texts = [name, text];
  const bundle = () => `\x01${JSON.stringify(texts)}`;
  for (let source = text; ; source = bundle()) {
    try {
      compile(source);
      return source;
    } catch (error) {
      const lacksFile = error instanceof CurblineError && error.problems.some((it) => it.code === "unresolved_file");
      if (!resolve || !lacksFile) throw error;
      const [entry, from] = run<string[]>(Operation.wantedFiles, DEFAULT_POLICY, bundle());
      if (entry === undefined || from === undefined) throw error;
      texts.push(entry, from, ...lookUp(resolve, entry, from));
    }
  }
}

/** The policies that are built in, which `extends` can name. */
export function packs(): Pack[] {
  return run(Operation.packs, DEFAULT_POLICY, "");
}
