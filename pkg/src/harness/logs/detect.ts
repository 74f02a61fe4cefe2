// Tells the format by content. A record is either a document, which holds a whole run, or one entry
// of a run that the records around it complete.

import { claudeCode } from "../claude-code/log.js";
import { codex, responses } from "../codex/log.js";
import { gemini } from "../gemini-cli/log.js";
import { anthropic } from "./formats/anthropic.js";
import { atif } from "./formats/atif.js";
import { miniSweAgent } from "./formats/mini-swe-agent.js";
import { openai } from "./formats/openai.js";
import { openhands } from "./formats/openhands.js";
import { sweAgent } from "./formats/swe-agent.js";
import { type Fields, fields, objects, string } from "./json.js";
import type { Format } from "./run.js";

/** From the most particular to the most general. */
const FORMATS = [claudeCode, codex, gemini, atif, openhands, sweAgent, responses, anthropic, miniSweAgent, openai];
/** Where documents keep their entries. */
const LISTS = [
  "trajectory",
  "steps",
  "messages",
  "traj",
  "history",
  "events",
  "items",
  "input",
  "contents",
  "conversation",
];

export function formatOf(entries: readonly Fields[]): Format | undefined {
  return FORMATS.find((format) => entries.some(format.owns));
}

/** Whether a file is one of those that agents keep beside their logs. */
export function isCompanion(path: string): boolean {
  return FORMATS.some(({ companions }) => companions?.test(path.replaceAll("\\", "/")));
}

function declaredFormat(document: Fields): Format | undefined {
  if (string(document.schema_version)?.startsWith("ATIF")) return atif;
  if ("projectHash" in document) return gemini;
  return string(document.trajectory_format)?.startsWith("mini-swe-agent") ? miniSweAgent : undefined;
}

/** Of a logged request, only the messages are read: the calls in its response had not run yet. */
export function documentOf(record: Fields): { format: Format; entries: Fields[] } | undefined {
  if (formatOf([record])) return undefined;
  for (const holder of [record, fields(record.request), fields(record.body)]) {
    for (const list of LISTS.map((key) => holder[key])) {
      if (!Array.isArray(list)) continue;
      // Early OpenHands histories hold pairs of an action and its observation.
      const entries = objects(list.flat());
      const found = formatOf(entries);
      const format = found === undefined || found === openai ? (declaredFormat(record) ?? found) : found;
      if (format) return { format, entries };
    }
  }
  return undefined;
}
