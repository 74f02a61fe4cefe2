import { decision } from "./decision.mjs";
import * as curbline from "./node_modules/curbline/dist/index.js";
import { replay } from "./replayer.mjs";

globalThis.replay = (text) => JSON.stringify(replay(curbline, JSON.parse(text)));
document.body.textContent = JSON.stringify(decision(curbline));
