// Starts the page, and ties each of its buttons to what it does.

import type { CallStep } from "../../pkg/src/harness/logs/index.js";
import { plural } from "../../pkg/src/show/describe.js";
import { leadingVerdict } from "../../pkg/src/show/findings.js";
import { setUpAdding } from "./adding.js";
import { setUpTheme, showFaults, toast } from "./chrome.js";
import { byId } from "./dom.js";
import { policyIn, readFiles, setUpFiles } from "./files.js";
import { addIcons } from "./icons.js";
import { keepDraft } from "./keeping/drafts.js";
import { arrive, showAddress } from "./keeping/history.js";
import { linkTo } from "./keeping/link.js";
import { Logs } from "./keeping/logs.js";
import { addedTo, forgetAdded, keepAdded, policyOf } from "./keeping/runs.js";
import { browserShelf, tabShelf } from "./keeping/shelf.js";
import { returnedTo, withRun } from "./keeping/view.js";
import { Page } from "./page.js";
import { STORIES } from "./stories/index.js";

const logs = new Logs();
const onClick = (id: string, act: () => unknown) => byId(id).addEventListener("click", act);

async function openFiles(page: Page, files: File[]): Promise<void> {
  if (files.length === 0) return;
  document.body.ariaBusy = "true";
  const policies = await Promise.all(files.map(policyIn));
  const { runs, faults } = await readFiles(files.filter((_, at) => policies[at] === undefined));
  const { added, isStored } = await logs.add(runs);
  showFaults(faults, runs.length > 0 ? "Part of the log could not be read" : "The log could not be read");
  if (added.length > 0 && !isStored) toast("This browser would not store the log, so a reload will close it.");
  else if (added.length > 1) toast(`Opened ${plural(added.length, "run")}. The menu lists them.`);
  if (added[0]) await page.chooseRun(added[0].key);
  if (files.length > policies.filter(Boolean).length) byId(faults.length > 0 ? "notice" : "run").scrollIntoView();
  for (const text of policies.filter((text) => text !== undefined)) {
    keepDraft(text);
    await page.choosePolicy(text);
  }
  document.body.ariaBusy = "false";
}

async function closeLog(page: Page): Promise<void> {
  const log = page.run?.log;
  if (log === undefined) return;
  const others = logs.all.filter(({ batch }) => batch === log.batch).length - 1;
  const what = others > 0 ? `this run and the ${plural(others, "other")} opened with it` : "this log";
  if (!confirm(`Remove ${what} from the playground, with any calls that you added? Your files stay as they are.`))
    return;
  document.body.ariaBusy = "true";
  forgetAdded(log);
  await logs.remove(log.batch);
  await page.show(withRun(page.view, logs.all.at(-1)?.key ?? STORIES[0].id, undefined));
}

function addCall(page: Page, { call, result }: CallStep): void {
  const { run } = page.view;
  const steps = page.rows.map(({ step }) => step).filter((step) => "call" in step);
  const last = steps.findLast((step) => step.call.agent === call.agent)?.call.turn;
  keepAdded(run, [
    ...addedTo(run),
    { call: { ...call, turn: typeof last === "number" ? last + 1 : undefined }, result },
  ]);
  page.show({ ...page.view, step: page.rows.length });
}

function removeCall(page: Page): void {
  const { run, step = 0 } = page.view;
  const at = step - (page.run?.steps.length ?? 0);
  const removed = addedTo(run).slice(at, at + 1);
  keepAdded(run, addedTo(run).toSpliced(at, 1));
  page.show(page.view);
  byId("steps").focus();
  toast("The call is removed.", () => {
    keepAdded(run, addedTo(run).toSpliced(at, 0, ...removed));
    page.show(withRun(page.view, run, step));
  });
}

async function share({ view }: Page): Promise<void> {
  const { address, lacks } = linkTo(view);
  const what = lacks ? `with the policy. It leaves out ${lacks}` : "to all that you see";
  showAddress(view);
  try {
    await navigator.clipboard.writeText(address);
    toast(`Copied a link ${what}.`);
  } catch {
    toast(`The address bar has a link ${what}.`);
  }
}

async function forgetAll(): Promise<void> {
  if (!confirm("Delete the policies, logs, added calls and cases that the playground keeps in this browser?")) return;
  await logs.remove();
  browserShelf.clear();
  tabShelf.clear();
  location.replace(location.pathname);
}

async function start(): Promise<void> {
  browserShelf.onFull = () => {
    byId("unkept").hidden = false;
  };
  await logs.restore();
  const first = arrive();
  const page = new Page(logs, first.view);
  addEventListener("popstate", () => {
    const { view, remarks, isKnown } = arrive();
    showFaults(remarks, "About this link", "ask");
    page.show(isKnown ? returnedTo(view, page.view) : view);
  });
  const menu = byId("story", HTMLSelectElement);
  menu.addEventListener("change", () => {
    showFaults([]);
    page.chooseRun(menu.value);
  });
  setUpFiles((files) => openFiles(page, files));
  setUpAdding(
    () => page.selected?.step,
    (step) => addCall(page, step),
  );
  onClick("own-policy", () => page.choosePolicy(policyOf(page.view.run)));
  onClick("close-log", () => closeLog(page));
  onClick("remove-call", () => removeCall(page));
  onClick("share", () => share(page));
  onClick("forget", forgetAll);
  onClick("trial-case", () => page.trial.tried && page.cases.add(page.trial.tried.steps, page.trial.tried.verdict));
  onClick("step-case", () => {
    const row = page.selected;
    const verdict = row && leadingVerdict(row);
    if (verdict)
      page.cases.add(
        page.rows.slice(0, row.index + 1).map(({ step }) => step),
        verdict,
      );
  });
  showFaults(first.remarks, "About this link", "ask");
  await page.show(first.view);
}

addIcons();
setUpTheme();
start().catch((error) => showFaults([String(error)], "The engine did not start. It needs a browser with WebAssembly."));
