import { loadPolicy } from "curbline";

// Loaded at start-up, so a mistake here fails the deployment and not a request.
export const policy = loadPolicy({ refuseCommands: ["git reset --hard", "rm -rf"] });
