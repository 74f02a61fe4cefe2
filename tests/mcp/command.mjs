// The command line of the proxy.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const main = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export function proxyCommand(t, server, { policy, flags = [] } = {}) {
  if (!policy) return [process.execPath, main, "mcp", ...flags, "--", ...server];
  const dir = mkdtempSync(join(tmpdir(), "curbline-mcp-"));
  t.after(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, "policy.json"), JSON.stringify(policy));
  return proxyCommand(t, server, { flags: ["--policy", join(dir, "policy.json"), ...flags] });
}
