// Makes one commit to a file store, and is killed just before its nth step on the file system.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { fileStore } from "curbline/stores/file";

const [dir, steps] = process.argv.slice(2);
const store = fileStore(dir);
const expected = await store.load("run");

let left = Number(steps);
const mortal = (owner, name) => {
  const original = owner[name];
  owner[name] = function (...args) {
    if (left-- > 0) return original.apply(this, args);
    if (name !== "write") return process.kill(process.pid, "SIGKILL");
    const [bytes, start, length, position] = args;
    return original.call(this, bytes, start, length >> 1, position).then(() => process.kill(process.pid, "SIGKILL"));
  };
};
const handle = await fs.open(process.argv[1]);
mortal(Object.getPrototypeOf(handle), "write");
await handle.close();
for (const name of ["open", "rename", "unlink"]) mortal(fs, name);
syncBuiltinESMExports();

await store.commit("run", expected, Uint8Array.of(2, 2), [{ seq: 2 }]);
