// JSON with comments, as CodeMirror needs it for colours and indents. Its own JSON has no comments.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const jsonc = StreamLanguage.define({
  startState: () => ({ depth: 0, inComment: false }),
  token(stream, state) {
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return stream.match(/^\s*:/, false) ? "propertyName" : "string";
    if (stream.match(/^[\w.+-]+/)) return "atom";
    const char = stream.next() ?? "";
    if ("{[".includes(char)) state.depth++;
    if ("}]".includes(char)) state.depth--;
    return null;
  },
  indent: ({ depth }, after, { unit }) => Math.max(0, depth - (/^[}\]]/.test(after) ? 1 : 0)) * unit,
  languageData: {
    commentTokens: { line: "//" },
    closeBrackets: { brackets: ["[", "{", '"'] },
    indentOnInput: /^\s*[}\]]$/,
  },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--green)" },
  { tag: tags.atom, color: "var(--amber)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const tint = (colour: string, percent: number) => `color-mix(in srgb, var(--${colour}) ${percent}%, transparent)`;

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6", scrollbarWidth: "thin" },
  ".cm-content": { padding: "10px 0", caretColor: "var(--ink)" },
  // What wraps starts further in than the lines around it.
  ".cm-line": { paddingLeft: "calc(8ch + 6px)", textIndent: "-8ch" },
  ".cm-gutters": { border: "none", background: "var(--well)", color: "var(--muted)", fontSize: "11px" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "30px", lineHeight: "calc(1.6 * var(--code-size))" },
  ".cm-fired": { background: tint("accent", 10), boxShadow: "inset 2px 0 var(--accent)" },
  ".cm-lintRange-error": {
    background: tint("red", 16),
    textDecoration: "underline wavy var(--red) 1px",
    textUnderlineOffset: "3px",
  },
  ".cm-tooltip": {
    border: "1px solid var(--edge)",
    borderRadius: "6px",
    background: "var(--card)",
    color: "var(--ink)",
    boxShadow: "0 6px 20px #0003",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--card)" },
  ".cm-tooltip.cm-completionInfo": { padding: "6px 10px", fontSize: "13px", whiteSpace: "normal" },
});

export const language = [jsonc, syntaxHighlighting(colours), theme];
