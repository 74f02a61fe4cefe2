// A coding agent's settings file, edited as text, so that its layout and comments stay.

import {
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { CodingAgent } from "../harness/agents.js";
import { type Fields, fields, isFields, objects, string } from "../harness/logs/json.js";
import { Failure } from "./errors.js";
import { appended, hasComments, removed } from "./json-edits.js";

export class SettingsFile {
  #text: string;
  readonly #mark: string;
  readonly #path: string;
  readonly #agent: CodingAgent;

  /** Throws if the agent could not read the text either. */
  constructor(agent: CodingAgent, path: string, text: string) {
    this.#mark = text.startsWith("\ufeff") ? "\ufeff" : "";
    this.#text = text.trim() === "" ? "{}\n" : text.slice(this.#mark.length);
    this.#path = path;
    this.#agent = agent;
    const { hooks = {} } = this.#parsed();
    if (!isFields(hooks)) throw this.#wrong("`hooks` is not an object");
    const odd = Object.keys(agent.setup.events).find((event) => event in hooks && !Array.isArray(hooks[event]));
    if (odd) throw this.#wrong(`\`hooks.${odd}\` is not a list`);
    // An agent reads the last of two equal keys, which is not where an edit would go.
    const twice = repeatedKey(this.#node([]), "hooks");
    if (twice) throw this.#wrong(`the key \`${twice.value}\` is there twice`, twice.offset);
  }

  get text(): string {
    return this.#mark + this.#text;
  }

  get isEmpty(): boolean {
    return /^\s*\{\s*\}\s*$/.test(this.#text);
  }

  /** The setting with which the agent runs no hook, if the file has it. */
  get switchedOff(): string | undefined {
    return this.#agent.setup.switchedOff?.(this.#parsed());
  }

  /** The command of the guard's hook before a call, as the user may have changed it. */
  get command(): string | undefined {
    const hooks = this.#groups(this.#agent.setup.before).flatMap((group) => objects(fields(group).hooks));
    return string(hooks.find((hook) => this.#isOurs(hook))?.command);
  }

  /** Adds the hook to each of `events` that lacks it, and takes it off the others. */
  guard(events: readonly string[], command: string): void {
    for (const event of Object.keys(this.#agent.setup.events)) {
      if (!events.includes(event)) {
        for (let path = this.#ours(event); path; path = this.#ours(event)) this.#remove(path);
      } else if (!this.#ours(event)) this.#add(event, { hooks: [this.#agent.setup.hook(event, command)] });
    }
  }

  #isOurs(hook: unknown): boolean {
    const ours = String.raw`(curbline|cli[/\\]main\.js)["']?\s+hook\s(.*\s)?["']?${this.#agent.name}\b`;
    return new RegExp(ours).test(string(fields(hook).command) ?? "");
  }

  /** Where the guard's first hook on an event is. */
  #ours(event: string): JSONPath | undefined {
    for (const [at, group] of this.#groups(event).entries()) {
      const { hooks } = fields(group);
      const index = Array.isArray(hooks) ? hooks.findIndex((hook) => this.#isOurs(hook)) : -1;
      if (index >= 0) return ["hooks", event, at, "hooks", index];
    }
    return undefined;
  }

  #groups(event: string): unknown[] {
    return [fields(this.#parsed().hooks)[event] ?? []].flat();
  }

  #node(path: JSONPath): Node | undefined {
    const root = parseTree(this.#text);
    return root && findNodeAtLocation(root, path);
  }

  #add(event: string, group: object): void {
    const [root, hooks, groups] = [[], ["hooks"], ["hooks", event]].map((path) => this.#node(path));
    if (groups) this.#text = appended(this.#text, groups, group);
    else if (hooks) this.#text = appended(this.#text, hooks, [group], event);
    else if (root) this.#text = appended(this.#text, root, { [event]: [group] }, "hooks");
  }

  /** Removes a hook, with its group, its event and `hooks` where they hold nothing else, not even a comment. */
  #remove(hook: JSONPath): void {
    // Each is a path's length: of the list or object that would be left empty, and of what then goes.
    const levels = [
      [4, 3],
      [2, 2],
      [1, 1],
    ];
    let node = this.#node(hook);
    for (const [inner, outer] of levels) {
      const [holder, whole] = [this.#node(hook.slice(0, inner)), this.#node(hook.slice(0, outer))];
      if (
        holder?.children?.length !== 1 ||
        !whole ||
        hasComments(this.#text, whole.parent?.type === "property" ? whole.parent : whole)
      )
        break;
      node = whole;
    }
    if (node) this.#text = removed(this.#text, node);
  }

  #parsed(): Fields {
    const errors: ParseError[] = [];
    const value: unknown = parse(this.#text, errors, { disallowComments: !this.#agent.setup.allowsComments });
    const [first] = errors;
    if (first) {
      const what = printParseErrorCode(first.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase();
      throw this.#wrong(`it is not valid JSON (${what})`, first.offset);
    }
    if (!isFields(value)) throw this.#wrong("it is not a JSON object");
    return value;
  }

  #wrong(what: string, offset?: number): Failure {
    const line = offset !== undefined && this.#text.slice(0, offset).split("\n").length;
    return new Failure(`${this.#path}${line ? `:${line}` : ""}: ${what}; nothing was changed`);
  }
}

/** The second of two equal keys in or under `node`. With `only`, its other properties are passed over. */
function repeatedKey(node: Node | undefined, only?: string): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node?.children ?? []) {
    const key = child.type === "property" ? child.children?.[0] : undefined;
    if (only !== undefined && key?.value !== only) continue;
    const found = key && seen.has(key.value) ? key : repeatedKey(child);
    if (found) return found;
    seen.add(key?.value);
  }
  return undefined;
}
