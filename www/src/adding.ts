// The form for a call by hand. It starts as a copy of the selected call, since "what if it did that again?"
// is the usual question.

import { type Call, CurblineError, loadPolicy, type Result, record } from "curbline";
import type { CallStep, Step } from "../../pkg/src/harness/logs/index.js";
import { defined, textOf } from "../../pkg/src/harness/logs/json.js";
import { jsonText, problemText } from "../../pkg/src/show/describe.js";
import { byId, fill, prose } from "./dom.js";
import { masked } from "./masks.js";

const BLANK: CallStep = { call: { tool: "bash", args: { command: "ls" } } };

export function setUpAdding(selected: () => Step | undefined, onAdd: (step: CallStep) => void): void {
  const dialog = byId("adding", HTMLDialogElement);
  const tool = byId("call-tool", HTMLInputElement);
  const args = byId("call-args", HTMLTextAreaElement);
  const output = byId("call-output", HTMLTextAreaElement);
  const status = byId("call-status", HTMLSelectElement);
  const exit = byId("call-exit", HTMLInputElement);
  const http = byId("call-http", HTMLInputElement);
  const problem = byId("call-problem");
  let model = BLANK;
  let copied = { args: masked(""), output: masked("") };
  /** Escape is easily pressed, so only Cancel throws away what was typed. */
  let isEdited = false;

  byId("call-form").addEventListener("input", () => {
    isEdited = true;
  });
  addEventListener("beforeunload", (event) => isEdited && event.preventDefault());
  const finish = () => {
    isEdited = false;
    dialog.close();
  };

  byId("add").addEventListener("click", () => {
    if (isEdited) return dialog.showModal();
    const step = selected();
    model = step && "call" in step ? step : BLANK;
    const { call, result = {} } = model;
    copied = { args: masked(jsonText(call.args)), output: masked(textOf(result.output ?? result.error)) };
    tool.value = call.tool;
    args.value = copied.args.text;
    output.value = copied.output.text;
    status.value = result.status ?? "";
    exit.value = String(result.exitCode ?? "");
    http.value = String(result.httpStatus ?? "");
    fill(problem);
    dialog.showModal();
  });
  byId("call-cancel").addEventListener("click", finish);

  const read = (): CallStep => {
    const number = (input: HTMLInputElement) => (input.value === "" ? undefined : input.valueAsNumber);
    const { scope, agent, cwd, root, home, traits } = model.call;
    const call = defined<Call>({
      tool: tool.value.trim(),
      args: JSON.parse(copied.args.unmask(args.value).trim() || "{}"),
      traits: tool.value === model.call.tool ? traits : undefined,
      ...{ scope, agent, cwd, root, home },
    });
    const ending = {
      status: (status.value || undefined) as Result["status"],
      exitCode: number(exit),
      httpStatus: number(http),
    };
    const result = defined<Result>({ output: copied.output.unmask(output.value), ...ending });
    // The engine is the judge of what a valid call is.
    record(loadPolicy(), undefined, call, result);
    return { call, result };
  };
  byId("call-form").addEventListener("submit", (event) => {
    event.preventDefault();
    try {
      onAdd(read());
      finish();
    } catch (error) {
      if (error instanceof CurblineError) fill(problem, ...prose(error.problems.map(problemText).join("; ")));
      else if (error instanceof SyntaxError) fill(problem, `The arguments are not JSON: ${error.message}`);
      else throw error;
    }
  });
}
