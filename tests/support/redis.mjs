// A real redis-server on loopback, with nothing on disk.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

export async function startRedis(...more) {
  const port = await freePort();
  const flags = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--appendonly", "no"];
  const server = spawn("redis-server", [...flags, ...more], { stdio: ["ignore", "pipe", "inherit"] });
  process.once("exit", () => server.kill("SIGKILL"));
  let log = "";
  await new Promise((resolve, reject) => {
    server.on("error", (error) => reject(new Error("these tests need `redis-server` on the PATH", { cause: error })));
    server.on("exit", () => reject(new Error(`redis-server ended:\n${log}`)));
    server.stdout.on("data", (chunk) => {
      log += chunk;
      if (/ready to accept connections/i.test(log)) resolve();
    });
  });
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    signal: (name) => server.kill(name),
    async stop() {
      if (server.kill("SIGKILL")) await once(server, "exit");
    },
  };
}
