// Makes one commit to a file store, and is killed at its nth step on the file system, halfway through it if it is a write.
import fs from "node:fs";
import { fileStore } from "curbline/stores/file";

const [dir, steps] = process.argv.slice(2);
const store = fileStore(dir);
const expected = await store.load("run");

let left = Number(steps);
for (const name of ["openSync", "writeSync", "renameSync", "unlinkSync"]) {
  const original = fs[name];
  fs[name] = (...args) => {
    if (left-- > 0) return original(...args);
    if (name === "writeSync") original(...args.with(3, args[3] >> 1));
    process.kill(process.pid, "SIGKILL");
  };
}

await store.commit("run", expected, Uint8Array.of(2, 2), [{ seq: 2 }]);
