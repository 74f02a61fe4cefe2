// Logs and policies as people save them.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { bash, curbline, file, healthy, jsonLines, looping, replayJson, scratch } from "./support.mjs";

const runs = [healthy("café ✓"), looping("loop")];
const clean = jsonLines(runs);
const utf16 = (text) => Buffer.from(text, "utf16le");
const ids = (result) => result.runs.map((run) => run.id);

const SAME = {
  "a byte order mark": `\ufeff${clean}`,
  CRLF: clean.replaceAll("\n", "\r\n"),
  "CR alone": clean.replaceAll("\n", "\r"),
  "UTF-16LE": utf16(`\ufeff${clean}`),
  "UTF-16BE": utf16(`\ufeff${clean}`).swap16(),
  "UTF-16 without a mark": utf16(clean),
  "blank lines": `\n  \n${clean.replaceAll("\n", "\n\t\n\n")}`,
  "no final newline": clean.trimEnd(),
  "pretty-printed records": runs.map((run) => JSON.stringify(run, null, 2)).join("\n"),
  "records with nothing between them": clean.replaceAll("\n", ""),
  "a list": JSON.stringify(runs),
  "a pretty-printed list": JSON.stringify(runs, null, "\t"),
  gzip: gzipSync(clean),
  "gzipped UTF-16": gzipSync(utf16(`\ufeff${clean}`)),
  "gzip files joined with cat": Buffer.concat(runs.map((run) => gzipSync(`\ufeff${jsonLines([run])}`))),
};

const expected = replayJson(["-"], { input: clean });
test("the clean file has a loop and a healthy run", () => {
  assert.deepEqual(
    expected.runs.map((run) => [run.id, run.calls, run.firstStop !== null]),
    [
      ["café ✓", 2, false],
      ["loop", 12, true],
    ],
  );
});
for (const [name, input] of Object.entries(SAME)) {
  test(`${name} reads as the clean file`, () => assert.deepEqual(replayJson(["-"], { input }), expected));
}

const [first, second] = clean.split("\n");
const BAD_LINES = {
  prose: ["oops", /not a JSON object/],
  "a cut in a string": [first.slice(0, 10), /cut off/],
  "a cut between tokens": ['{"id":"x","steps":[', /cut off/],
  "a comma too many": ['{"id":"x","steps":[],}', /column 22.*comma too many/],
  "no steps": ['{"id":"x"}', /no `steps`/],
  "steps that are no list": ['{"steps":7}', /`steps` is not a list/],
  "a step with no call": ['{"steps":[{"result":{}}]}', /step 1 must have/],
  "a misspelt result": ['{"steps":[{"call":{"tool":"a"},"reslt":{}}]}', /`reslt`/],
  "a call with no tool": ['{"steps":[{"call":{}}]}', /step 1.*tool/],
  "a misspelt field": ['{"steps":[{"call":{"tool":"a"},"result":{"exitCod":1}}]}', /exitCode/],
};
for (const [name, [line, cause]] of Object.entries(BAD_LINES)) {
  test(`a line with ${name} is named, and the rest still runs`, () => {
    const result = replayJson([file("bad.jsonl", `${first}\r\n\r\n${line}\r\n${second}\r\n${first}`)]);
    assert.deepEqual([result.status, ids(result)], [1, ["café ✓", "loop", "café ✓"]]);
    assert.match(result.stderr, /^error: bad\.jsonl:3: [^\n]+\n$/);
    assert.match(result.stderr, cause);
  });
}

test("a bad first line and a cut-off last line cost only themselves", () => {
  const result = replayJson([file("ends.jsonl", `header\n${clean}${first.slice(0, 30)}`)]);
  assert.deepEqual([result.status, ids(result)], [1, ids(expected)]);
  assert.match(result.stderr, /^error: ends\.jsonl:1: .*\nerror: ends\.jsonl:4: .*cut off.*\n$/);
});

test("a mistake in a pretty-printed file is named once, by its own line", () => {
  const lines = JSON.stringify(runs[0], null, 2).split("\n");
  const broken = lines.with(5, "        'tool': 'bash',").join("\n");
  const result = replayJson([file("pretty.json", `${broken}\n${JSON.stringify(runs[1], null, 2)}`)]);
  assert.deepEqual([result.status, ids(result)], [1, ["loop"]]);
  assert.match(result.stderr, /^error: pretty\.json:6: .*double quotes.*\n$/);
  assert.match(replayJson([file("cut.json", lines.slice(0, 9).join("\n"))]).stderr, /^error: cut\.json:9: .*cut off/);
});

test("a gzip file that is cut off gives its whole runs and an error", () => {
  const packed = gzipSync(jsonLines(Array.from({ length: 400 }, (_, index) => healthy(`run ${index}`))));
  const result = replayJson([file("cut.gz", packed.subarray(0, packed.length - 100))]);
  assert.equal(result.status, 1);
  assert.ok(result.runs.length > 300 && result.runs.length < 400);
  assert.match(result.stderr, new RegExp(`cut.gz:${result.runs.length + 1}: the gzip data is cut off`));
});

test("with one step a line, a bad step is named by its own line", () => {
  const steps = [bash("ls"), { result: {} }, { ...bash("pwd"), result: { status: "COMPLETED" } }, bash("id")];
  const { status, stderr, runs } = replayJson([file("steps.jsonl", jsonLines(steps))]);
  assert.deepEqual([status, runs[0].calls], [1, 3]);
  assert.match(stderr, /^error: steps\.jsonl:2: .*\nerror: steps\.jsonl:3: .*did you mean `completed`.*\n$/);
});

test("a call with no result counts as a call", () => {
  const { call } = bash("ls");
  const result = replayJson([file("open.json", { id: 7, steps: [{ call }, { call, result: null }] })]);
  assert.deepEqual([result.status, ids(result), result.runs[0].calls], [0, [7], 2]);
});

const NO_LOGS = {
  "an empty file": ["", /empty/],
  "blank lines alone": ["\ufeff\n \n", /empty/],
  "an empty list": ["[]", /empty/],
  "a text": ["# Notes\n\nsome text\n".repeat(500), /unknown format/],
  "other JSON": [jsonLines([{ name: "a" }, { name: "b" }]), /unknown format/],
  "binary data": [Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 1, 10, 27, 255]), /unknown format/],
  "a chat with calls of another kind": [[{ role: "assistant", content: [{ type: "action" }] }], /no tool call/],
  "endless nesting": ["[".repeat(100_000), /cut off/],
};
for (const [name, [content, cause]] of Object.entries(NO_LOGS)) {
  test(`${name} is one error, and no summary`, () => {
    const { status, stdout, stderr } = curbline(["replay", file("none.json", content)]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /^error: none\.json[^\n]+\n$/);
    assert.match(stderr, cause);
  });
}

test("a missing file is named, and the others still run", () => {
  const result = replayJson(["absent.jsonl", file("clean.jsonl", clean)]);
  assert.deepEqual([result.status, ids(result)], [1, ids(expected)]);
  assert.equal(result.stderr, "error: absent.jsonl: no such file or folder\n");
});

test("a folder is read in order and in depth, past other kinds of file and a link to itself", () => {
  file("logs/b/two.jsonl.gz", gzipSync(jsonLines([healthy("2")])));
  file("logs/a.json", healthy("1"));
  file("logs/c.txt", healthy("3"));
  file("logs/README.md", "# Logs");
  symlinkSync(join(scratch, "logs"), join(scratch, "logs/b/again"));
  const result = replayJson(["--policy", file("logs/policy.json", {}), "logs"]);
  assert.deepEqual([result.status, result.stderr, ids(result)], [0, "", ["1", "2", "3"]]);
  assert.match(curbline(["replay", "logs"]).stderr, /policy\.json:1: unknown format/);
  file("docs/README.md", "# Docs");
  assert.deepEqual(curbline(["replay", "docs"]), {
    status: 1,
    stdout: "",
    stderr: "error: docs: the folder holds no log\n",
  });
});

test("a policy may be UTF-16, with comments and trailing commas", () => {
  const text = '\ufeff// no coffee\r\n{\r\n  "refusePatterns": ["café",], /* really */\r\n}\r\n';
  for (const content of [text, utf16(text), utf16(text).swap16()]) {
    const result = replayJson(["--policy", file("policy.jsonc", content), "-"], { input: first });
    assert.deepEqual([result.status, result.runs[0].firstStop], [0, 1]);
  }
});

test("a policy in a legacy code page is refused, since its pattern would silently change", () => {
  const name = file("latin.json", Buffer.from('{\n"refusePatterns": ["café"]}', "latin1"));
  assert.match(curbline(["check", name]).stderr, /latin\.json: line 2 is not valid UTF-8/);
});
