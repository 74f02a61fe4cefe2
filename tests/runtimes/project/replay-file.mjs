import { readFileSync, writeFileSync } from "node:fs";
import * as curbline from "curbline";
import { replay } from "./replayer.mjs";

const runs = JSON.parse(readFileSync("runs.json", "utf8"));
writeFileSync("outcomes.json", JSON.stringify(runs.map((run) => replay(curbline, run))));
