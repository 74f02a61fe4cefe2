// Where the model's text is in the response of each of Claude Code's tools.
// A response is a record for the UI: it holds timings, and whole files that the model never sees.
// Claude Code also ignores a replacement that does not have the tool's own shape.

import type { Call, Result } from "curbline";
import { type Block, isMedia, isText, mediaLine, settleBlocks } from "../../kit/blocks.js";
import type { Admission, Referee, Settlement } from "../../kit/referee.js";
import { type Fields, isFields } from "../logs/json.js";
import { endingOf } from "./tools.js";

/** Records a successful call. `response` is what must replace Claude Code's own, if anything. */
export async function settleResponse(
  referee: Referee,
  admission: Admission,
  response: unknown,
  known: Result,
): Promise<Settlement & { response?: unknown }> {
  const { call } = admission;
  const fields = isFields(response) ? response : {};
  const described = { ...known, ...referee.returned(call, response) };
  const blocks = [response, fields.content].find(isBlockList);
  // Only text blocks are read in a list, so one with text elsewhere is taken as JSON, unless that would clip an image.
  if (blocks && (blocks.some(isMedia) || (blocks.every(isText) && fields.structuredContent === undefined))) {
    const settled = await settleBlocks(referee, admission, blocks, described);
    const content = settled.blocks;
    return { ...settled, ...(settled.changed && { response: blocks === response ? content : { ...fields, content } }) };
  }
  const { result, rebuild } = blocks ? asJson(response) : read(call, response, fields);
  const settled = await referee.settle(admission, { ...result, ...described, output: result.output });
  return { ...settled, ...(settled.changed && rebuild && { response: rebuild(settled) }) };
}

interface Reading {
  result: Result;
  rebuild?: (settled: Settlement) => unknown;
}

/** As text, since the engine would give a value with blocks back as their bare words. */
function asJson(response: unknown): Reading {
  const rebuild = ({ text }: Settlement) => {
    try {
      return JSON.parse(text);
    } catch {
      return withText(response, text);
    }
  };
  return { result: { output: JSON.stringify(response) }, rebuild };
}

function read({ tool, args }: Call, response: unknown, fields: Fields): Reading {
  const ending = endingOf(tool, args, fields);
  const done = (output: unknown): Result => ({ ...ending, output });
  if (ending.changedFiles) return { result: done("") };
  if (typeof fields.stdout === "string") {
    if (fields.isImage) return { result: done(mediaLine(fields.stdout)) };
    const output = [fields.stdout, fields.stderr].filter(Boolean).join("\n");
    return { result: done(output), rebuild: ({ text }) => ({ ...fields, stdout: text, stderr: "" }) };
  }
  const file = tool === "Read" && isFields(fields.file) ? fields.file : undefined;
  if (file && typeof file.content === "string") {
    return { result: done(file.content), rebuild: ({ text }) => ({ ...fields, file: { ...file, content: text } }) };
  }
  if (file?.base64 || (file && fields.pages)) return { result: done(mediaLine(response)) };
  const key = tool === "WebFetch" ? "result" : tool === "Grep" && fields.mode === "content" ? "content" : "";
  if (typeof fields[key] === "string") {
    return { result: done(fields[key]), rebuild: ({ text }) => ({ ...fields, [key]: text }) };
  }
  return {
    result: tool.startsWith("mcp__") ? { output: response } : done(response),
    rebuild: ({ output, text }) => (typeof output === typeof response ? output : withText(response, text)),
  };
}

/** A clipped response in the shape of the whole one: its first long text or list holds `text`, and the rest is empty. */
function withText(response: unknown, text: string): unknown {
  let left = text;
  const take = () => {
    const taken = left;
    left = "";
    return taken;
  };
  const empty = (value: unknown): unknown => {
    // Short text may be a tag that the shape requires.
    if (typeof value === "string") return value.length > 16 ? take() : value;
    if (Array.isArray(value)) return value.slice(0, 1).map((item) => (typeof item === "string" ? take() : empty(item)));
    return isFields(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, empty(item)])) : value;
  };
  return empty(response);
}

function isBlockList(value: unknown): value is Block[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => typeof item?.type === "string");
}
