// Where runs are stored when no option says. The hooks and the commands that look after runs must agree.

import { homedir } from "node:os";
import { join } from "node:path";

export const STATE_DIR_DEFAULT =
  "a folder in $CURBLINE_STORE, else $CURBLINE_STATE_DIR,\n                      else $XDG_STATE_HOME/curbline, else ~/.local/state/curbline";

export const isUrl = (store: string) => /^[a-z][\w+.-]+:\/\//i.test(store);

/** A shell leaves the `~` of `--state-dir=~/runs` as it is, and so does a settings file. */
export const withHome = (path: string) => (/^~([/\\]|$)/.test(path) ? join(homedir(), path.slice(1)) : path);

export function defaultStateDir(): string {
  const { CURBLINE_STORE: store = "", CURBLINE_STATE_DIR: own, XDG_STATE_HOME: shared } = process.env;
  return withHome((!isUrl(store) && store) || own || join(shared || join(homedir(), ".local", "state"), "curbline"));
}
