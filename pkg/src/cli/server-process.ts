// The MCP server that the proxy runs, which must not outlive it.
//
// Passing signals on is not enough: a launcher such as `npx` ends without its child, and a proxy that
// is killed passes on nothing. So the server leads a process group, and a watchdog ends that group
// when the proxy's end of a pipe closes. On Windows, Node ends its children by itself.

import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** A line on its input dismisses it. The two seconds are what the MCP SDK's client gives a server. */
const WATCHDOG = 'read -r line || { kill -s TERM -- "-$0" && sleep 2 && kill -s KILL -- "-$0"; }';

export function startServer(command: string, args: string[]): ChildProcessByStdio<Writable, Readable, null> {
  const detached = process.platform !== "win32";
  const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"], detached });
  const { pid } = server;
  if (pid === undefined) return server;

  const watchdog = detached
    ? spawn("/bin/sh", ["-c", WATCHDOG, String(pid)], { stdio: ["pipe", "ignore", "ignore"], detached })
    : undefined;
  // Without a shell, as in a bare container, the signals still reach the server.
  watchdog?.on("error", () => {}).unref();
  watchdog?.stdin.on("error", () => {});

  let signalled = false;
  function relay(signal: NodeJS.Signals): void {
    signalled = true;
    try {
      process.kill(detached ? -Number(pid) : Number(pid), signal);
    } catch {
      // It has just ended.
    }
  }
  for (const signal of SIGNALS) process.on(signal, relay);
  server.on("exit", () => {
    for (const signal of SIGNALS) process.off(signal, relay);
    // What a server leaves behind when it ends by itself is its own affair.
    watchdog?.stdin.end(signalled ? "" : "\n");
  });
  return server;
}
