// Where the hooks keep their sessions, and so where the commands that look after runs look first.

import { homedir } from "node:os";
import { join } from "node:path";

export const STATE_DIR_DEFAULT = "$CURBLINE_STATE_DIR, else $XDG_STATE_HOME/curbline, else ~/.local/state/curbline";

export function defaultStateDir(): string {
  const { CURBLINE_STATE_DIR: own, XDG_STATE_HOME: shared } = process.env;
  return own || join(shared || join(homedir(), ".local", "state"), "curbline");
}
