// Made-up runs that each show one thing. They hold calls and results only: every verdict is the engine's.

import { JOBS } from "./jobs.js";
import { DEFAULT_POLICY, type Story } from "./steps.js";
import { TROUBLES } from "./troubles.js";

export { DEFAULT_POLICY, type Story };

export const STORIES: readonly [Story, ...Story[]] = [...JOBS, ...TROUBLES];

/** What the box at the top offers beside a log. */
export const LOG_TRIALS: Story["trials"] = ["git reset --hard", "npm test", 'Read {"file_path": ".env"}'];

export const POLICIES: readonly { name: string; policy: string }[] = [
  { name: "The default policy", policy: DEFAULT_POLICY },
  { name: "The coding and infra packs", policy: '{\n  "extends": ["curbline:coding", "curbline:infra"]\n}' },
  ...STORIES.filter(({ policy }) => policy !== DEFAULT_POLICY),
];
