// Bundles a Worker with wrangler, as a deployment would, and serves it with workerd on loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import workerd from "workerd";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** In a copy of the example, with the package installed. `entry`, a file in tests/, replaces its main module, and `policy` its policy. */
export function bundleWorker(entry, policy) {
  const project = mkdtempSync(join(tmpdir(), "curbline-worker-"));
  const copy = (from, to) => cpSync(path(from), join(project, to), { recursive: true });
  copy("../../examples/worker", ".");
  for (const part of ["package.json", "dist"]) copy(`../../${part}`, `node_modules/curbline/${part}`);
  for (const part of entry ? ["stores", "worker"] : []) copy(`../${part}`, part);
  if (policy) {
    const source = `import { loadPolicy } from "curbline"; export const policy = loadPolicy(${JSON.stringify(policy)});`;
    writeFileSync(join(project, "src/policy.js"), source);
  }

  const dir = join(project, "bundle");
  const wrangler = path("../../node_modules/wrangler/bin/wrangler.js");
  execFileSync(process.execPath, [wrangler, "deploy", ...(entry ? [entry] : []), "--dry-run", "--outdir", dir], {
    cwd: project,
    env: {
      ...process.env,
      WRANGLER_SEND_METRICS: "false",
      WRANGLER_SEND_ERROR_REPORTS: "false",
      // The banner checks for a newer version.
      WRANGLER_HIDE_BANNER: "true",
      XDG_CONFIG_HOME: project,
    },
  });
  const config = JSON.parse(readFileSync(join(project, "wrangler.jsonc"), "utf8"));
  const [script, wasm] = [".js", ".wasm"].map((end) => readdirSync(dir).find((name) => name.endsWith(end)));
  const objects = config.durable_objects.bindings;

  /** Servers with the same `disk` share their storage. They can reach no network. */
  async function serve(disk, secrets = {}, { sql = true } = {}) {
    mkdirSync(join(dir, disk), { recursive: true });
    const bindings = Object.entries(secrets).map(([name, text]) => `, (name = "${name}", text = "${text}")`);
    writeFileSync(
      join(dir, `${disk}.capnp`),
      `using Workerd = import "/workerd/workerd.capnp";
       const config :Workerd.Config = (
         services = [
           (name = "main", worker = (
             compatibilityDate = "${config.compatibility_date}",
             modules = [(name = "${script}", esModule = embed "${script}"), (name = "${wasm}", wasm = embed "${wasm}")],
             bindings = [${objects.map((it) => `(name = "${it.name}", durableObjectNamespace = "${it.class_name}")`)}${bindings.join("")}],
             durableObjectNamespaces = [${objects.map((it) => `(className = "${it.class_name}", uniqueKey = "${it.name}", enableSql = ${sql})`)}],
             durableObjectStorage = ${sql ? '(localDisk = "disk")' : "(inMemory = void)"})),
           (name = "disk", disk = (path = "${disk}", writable = true)),
           (name = "internet", network = (allow = []))],
         sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`,
    );
    const server = spawn(workerd.default ?? workerd, ["serve", `${disk}.capnp`, "--control-fd=3"], {
      cwd: dir,
      stdio: ["ignore", "inherit", "inherit", "pipe"],
    });
    const closed = once(server, "close");
    const [message] = await Promise.race([once(server.stdio[3], "data"), closed]);
    if (!Buffer.isBuffer(message)) throw new Error("workerd did not start");
    return {
      url: `http://127.0.0.1:${JSON.parse(message).port}`,
      async kill() {
        server.kill("SIGKILL");
        await closed;
      },
    };
  }

  return { serve, remove: () => rmSync(project, { recursive: true }) };
}
