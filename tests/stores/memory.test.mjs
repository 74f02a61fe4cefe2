import { test } from "node:test";
import { memoryStore } from "curbline/stores/memory";
import { contract } from "./contract.mjs";

for (const [name, check] of Object.entries(contract)) test(name, () => check(memoryStore(), "run"));
