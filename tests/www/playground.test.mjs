// One file, so that the site is built once and one browser serves every part.
import "./verdicts.mjs";
import "./editor.mjs";
import "./keeping.mjs";
import "./logs.mjs";
import "./access.mjs";
