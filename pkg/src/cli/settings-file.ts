// A coding agent's settings file, edited as text, so that its layout and comments stay.

import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import type { CodingAgent } from "../harness/agents.js";
import { type Fields, fields, isFields, objects, string } from "../harness/logs/json.js";
import { Failure } from "./errors.js";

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
    const odd = Object.keys(agent.setup.events).find((event) => !Array.isArray(hooks[event] ?? []));
    if (odd) throw this.#wrong(`\`hooks.${odd}\` is not a list`);
  }

  get text(): string {
    return this.#mark + this.#text;
  }

  get isEmpty(): boolean {
    return /^\s*\{\s*\}\s*$/.test(this.#text);
  }

  /** The command of the guard's hook before a call, as the user may have changed it. */
  get command(): string | undefined {
    const hooks = this.#groups(this.#agent.setup.before).flatMap((group) => objects(fields(group).hooks));
    return string(hooks.find((hook) => this.#isOurs(hook))?.command);
  }

  /** Adds the hook to each of `events` that lacks it, and takes it off the others. */
  guard(events: readonly string[], command: string): void {
    for (const event of Object.keys(this.#agent.setup.events)) {
      const groups = this.#groups(event);
      const others = groups.flatMap((group) => this.#withoutOurs(group));
      const hasOurs = !isDeepStrictEqual(groups, others);
      if (hasOurs === events.includes(event)) continue;
      if (hasOurs) this.#set(["hooks", event], others.length > 0 ? others : undefined);
      else this.#set(["hooks", event, groups.length], { hooks: [this.#agent.setup.hook(event, command)] });
      if (isDeepStrictEqual({ ...fields(this.#parsed().hooks) }, {})) this.#set(["hooks"], undefined);
    }
  }

  #isOurs(hook: unknown): boolean {
    return new RegExp(`(curbline|cli[/\\\\]main\\.js)["']? hook ${this.#agent.name}\\b`).test(
      string(fields(hook).command) ?? "",
    );
  }

  #withoutOurs(group: unknown): unknown[] {
    const { hooks } = fields(group);
    if (!Array.isArray(hooks) || !hooks.some((hook) => this.#isOurs(hook))) return [group];
    const others = hooks.filter((hook) => !this.#isOurs(hook));
    return others.length > 0 ? [{ ...fields(group), hooks: others }] : [];
  }

  #groups(event: string): unknown[] {
    return [fields(this.#parsed().hooks)[event] ?? []].flat();
  }

  #set(path: JSONPath, value: unknown): void {
    const indent = /^[ \t]+(?=")/m.exec(this.#text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
    this.#text = applyEdits(this.#text, modify(this.#text, path, value, { formattingOptions }));
  }

  #parsed(): Fields {
    const errors: ParseError[] = [];
    const value: unknown = parse(this.#text, errors, { disallowComments: !this.#agent.setup.allowsComments });
    const [first] = errors;
    if (first) {
      const what = printParseErrorCode(first.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase();
      throw this.#wrong(`it is not valid JSON (${what})`, this.#text.slice(0, first.offset).split("\n").length);
    }
    if (!isFields(value)) throw this.#wrong("it is not a JSON object");
    return value;
  }

  #wrong(what: string, line?: number): Failure {
    return new Failure(`${this.#path}${line ? `:${line}` : ""}: ${what}; nothing was changed`);
  }
}
