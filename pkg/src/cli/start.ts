#!/usr/bin/env node
// What the `curbline` command runs first. It is CommonJS, and so is the hook, which is bundled with all that it
// needs: Node's loader of ES modules would take a third of the time that a hook may add to a bare process.

declare const require: (path: string) => unknown;

if (process.argv[2] === "hook") require("../hook.cjs");
else void import("../commands/main.js" as string);

export {};
