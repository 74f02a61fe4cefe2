// `curbline mcp`: runs an MCP server and stands between it and its client, on stdio.
//
// To the client the proxy is the server, so it ends when and how the server does.

import type { Socket } from "node:net";
import { constants } from "node:os";
import { basename, resolve } from "node:path";
import type { Readable, Writable } from "node:stream";
import { createGuard, type Verdict } from "curbline";
import { McpProxy } from "../adapters/mcp/proxy.js";
import type { VerdictSubject } from "../kit/referee.js";
import { printable } from "../show/describe.js";
import { causeOf, UsageError } from "./errors.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { SECRET_HELP, SECRET_OPTIONS, withSecretEnv } from "./secrets.js";
import { startServer } from "./server-process.js";

const help = `Guards the tool calls to an MCP server, as a proxy on standard input and output.

Usage: curbline mcp [OPTIONS] -- COMMAND...

Options:
  --policy FILE       the policy; without it, the default
  --root DIR          what \`./\` means in the policy's rules (default: the working directory)
${SECRET_HELP}
  --trust-annotations
                      believe the server when it calls a tool read-only or idempotent
  --hung-after SECONDS
                      a call that the client cancels after this long has timed out (default 30)
  --resume-after SECONDS
                      lift a loop's halt after this long without a tool call (default 30)

In a client's settings, put \`curbline mcp --\` in front of the server's command.
Verdicts other than \`allow\` are logged to standard error. The exit code is the server's.
`;

/** How long output may stay silent after the server's end, when a child of the server holds the pipe open. */
const LAST_WORDS_MS = 500;

export async function run(args: string[]): Promise<number> {
  const options = {
    ...SECRET_OPTIONS,
    policy: "string",
    root: "string",
    "trust-annotations": "boolean",
    "hung-after": "string",
    "resume-after": "string",
  } as const;
  const parsed = parseOptions(args, {
    command: "mcp",
    help,
    options,
    operand: "a server's command, after `--`",
    many: true,
  });
  if (!parsed) return 0;
  const { policy, root } = parsed.values;
  const [resumeAfterMs, hungAfterMs] = [waitMs(parsed.values, "resume-after"), waitMs(parsed.values, "hung-after")];
  if (policy === "-") throw new UsageError("the policy cannot come from standard input, which the client uses", "mcp");
  const guard = createGuard({ policy: withSecretEnv(await readPolicy(policy), parsed.values) });

  const [command, ...rest] = parsed.operands;
  const server = startServer(command, rest);
  const ended = new Promise<number | NodeJS.Signals>((resolve) => {
    server.on("exit", (code, signal) => resolve(signal ?? code ?? 1));
    server.on("error", (error: NodeJS.ErrnoException) => {
      tell(`cannot run \`${command}\`: ${causeOf(error)}`);
      resolve(error.code === "ENOENT" ? 127 : 126);
    });
  });
  // A server that has closed its input is still heard out. One whose client has gone is told so.
  server.stdin.on("error", () => {});
  process.stdout.on("error", () => server.stdin.end());
  process.stderr.on("error", () => {});

  const proxy = new McpProxy(guard, {
    server: basename(command),
    resumeAfterMs,
    hungAfterMs,
    root: root && resolve(root),
    trustAnnotations: parsed.values["trust-annotations"],
    onWarning: tell,
    toServer: (line) => server.stdin.write(line),
    toClient: (line) => process.stdout.write(line),
    onVerdict: log,
  });
  const inward = pump(process.stdin, server.stdin, (line) => proxy.fromClient(line)).finally(() => server.stdin.end());
  const outward = pump(server.stdout, process.stdout, (line) => proxy.fromServer(line));

  const end = await ended;
  let heard = -1;
  const watch = setInterval(() => {
    const { bytesRead, readableLength } = server.stdout as Socket;
    if (bytesRead === heard && readableLength === 0 && !process.stdout.writableNeedDrain) server.stdout.destroy();
    heard = bytesRead;
  }, LAST_WORDS_MS);
  await outward;
  clearInterval(watch);
  process.stdin.destroy();
  await inward;
  if (typeof end === "number") return end;
  await new Promise((resolve) => process.stdout.write("", resolve));
  // Node ignores SIGPIPE and takes SIGUSR1 for its debugger; the shell's code stands in for those.
  if (end !== "SIGUSR1") process.kill(process.pid, end);
  return 128 + constants.signals[end];
}

function waitMs<Flag extends string>(values: { [Name in Flag]?: string }, flag: Flag): number {
  const seconds = Number(values[flag] ?? 30);
  if (!(seconds > 0)) throw new UsageError(`\`--${flag}\` needs a number of seconds above 0`, "mcp");
  return seconds * 1000;
}

/** Hands on each line with its line end, no faster than `target` takes them. */
async function pump(source: Readable, target: Writable, take: (line: Buffer) => Promise<void>): Promise<void> {
  let parts: Buffer[] = [];
  const flush = async () => {
    const line = parts;
    parts = [];
    try {
      await take(Buffer.concat(line));
    } catch (error) {
      tell(`dropped a line that could not be checked: ${causeOf(error)}`);
    }
  };
  try {
    for await (const chunk of source as AsyncIterable<Buffer>) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf("\n", start) + 1;
        parts.push(chunk.subarray(start, end || chunk.length));
        if (end === 0) break;
        await flush();
        start = end;
      }
      if (target.writableNeedDrain) await drained(target);
    }
  } catch {
    // A pipe that broke, or that was closed here, has simply ended.
  }
  if (parts.length > 0) await flush();
}

function drained(stream: Writable): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      stream.off("drain", done).off("close", done);
      resolve();
    };
    stream.on("drain", done).on("close", done);
  });
}

function log({ effect, wouldBe, code, reason }: Verdict, { call }: VerdictSubject): void {
  // Every adapter prints an unmeasured budget by itself.
  if ((wouldBe ?? effect) !== "allow" && code !== "budget_unmeasured")
    tell(`${wouldBe ? `would ${wouldBe}` : effect} ${call?.tool} (${code}): ${reason}`);
}

/** Signed, since the server writes to the same stream. */
function tell(message: string): void {
  process.stderr.write(`curbline: ${printable(message)}\n`);
}
