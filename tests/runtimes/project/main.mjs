import * as curbline from "curbline";
import { decision } from "./decision.mjs";

console.log(JSON.stringify(decision(curbline)));
