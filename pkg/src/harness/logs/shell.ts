// Harnesses wrap a command's output in a note that holds its exit code. The code is taken out only
// where the harness puts it, since the output itself may quote such a note.

import type { Result } from "curbline";
import { defined, fields, integer, millis, unpacked } from "./json.js";

/** mini-swe-agent. */
function tagged(text: string): Result | undefined {
  const head = /^\s*(?:<exception>[^<]*<\/exception>\s*)?<returncode>(-?\d{1,10})<\/returncode>\s*/.exec(text);
  if (!head) return undefined;
  const body = text.slice(head[0].length).trimEnd();
  const plain = body.startsWith("<output>") && body.endsWith("</output>");
  const output = plain ? body.slice("<output>".length, -"</output>".length).replace(/^\n/, "") : body;
  return { output, exitCode: Number(head[1]) };
}

/** Codex and mini-swe-agent, as JSON. */
function packed(text: string): Result | undefined {
  if (!text.startsWith("{")) return undefined;
  const { output, metadata, returncode } = fields(unpacked(text));
  const exitCode = integer(fields(metadata).exit_code ?? returncode);
  if (exitCode === undefined) return undefined;
  return defined<Result>({ output: output ?? text, exitCode, durationMs: millis(fields(metadata).duration_seconds) });
}

/** Codex, as text. The header's chunk id and timing would make equal outputs differ. */
function headed(text: string): Result | undefined {
  if (!/^(Chunk ID|Exit code|Wall time): /.test(text)) return undefined;
  const end = /^Output:\n?/m.exec(text.slice(0, 400));
  if (!end) return undefined;
  const header = text.slice(0, end.index);
  const code = /^(?:Exit code:|Process exited with code) (-?\d{1,10})$/m.exec(header)?.[1];
  return defined<Result>({
    output: text.slice(end.index + end[0].length),
    exitCode: code === undefined ? undefined : Number(code),
    durationMs: millis(Number(/^Wall time: ([\d.]+) seconds/m.exec(header)?.[1])),
  });
}

/** OpenHands, where -1 means that the command still runs. */
function trailed(text: string): Result | undefined {
  const code = /\[Command finished with exit code (\d{1,10})\]\s*$/.exec(text.slice(-80))?.[1];
  return code === undefined ? undefined : { output: text, exitCode: Number(code) };
}

/** A result that a log holds as text alone. It has no status, since the log gives none. */
export function textResult(text: string): Result {
  return tagged(text) ?? packed(text) ?? headed(text) ?? trailed(text) ?? { output: text };
}
