import { CurblineError, createGuard, loadPolicy } from "curbline";
import { decision } from "../decision.mjs";

document.body.textContent = JSON.stringify(decision({ createGuard, loadPolicy, CurblineError }));
