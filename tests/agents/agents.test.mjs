// The packed tarball, `curbline init`, and the three real coding agents.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { play, SECRET, times } from "../adapters/support.mjs";
import { installTarball, run, scratch } from "../runtimes/install.mjs";
import { AGENTS, environment } from "./agents.mjs";
import { USAGE } from "./models.mjs";

const { tarball } = installTarball();

/** An empty repository after the two commands of the manual. */
function repository(name) {
  const home = realpathSync(scratch());
  const project = join(home, "my project");
  mkdirSync(project);
  const write = (path, text) => writeFileSync(join(project, path), text);
  const curbline = (...args) =>
    spawnSync("node_modules/.bin/curbline", args, { cwd: project, env: environment(home), encoding: "utf8" });
  write("package.json", '{ "private": true }');
  run(project, "git", ["init", "--quiet"]);
  run(project, "npm", ["install", "--offline", "--no-audit", "--no-fund", tarball]);
  const { status, stderr } = curbline("init", name);
  assert.deepEqual([status, stderr], [0, ""]);
  return { home, project, write, curbline, has: (path) => existsSync(join(project, path)) };
}

for (const [name, agent] of Object.entries(AGENTS)) {
  const { shell, create } = agent;
  /** What the model was told after each of its turns. */
  async function session(place, turns, more) {
    const script = play(turns);
    const { code, stderr } = await agent.run(place, script, more);
    assert.equal(code, 0, stderr);
    return script.shown;
  }

  describe(name, () => {
    test("is refused `cat .env`, allowed ordinary work, and stopped in a loop", async () => {
      const place = repository(name);
      place.write(".env", "DATABASE=only-in-dot-env\n");
      place.write("notes.txt", `first\nkey ${SECRET}\nlast\n`);
      const work = [
        [create(join(place.project, "hello.txt"), "hello")],
        [shell("cat hello.txt"), shell("git status --short")],
      ];
      const loop = times(12, () => [shell("echo once more >> laps.log; false")]);
      const [refused, , worked, masked, ...laps] = await session(place, [
        [shell("cat .env")],
        ...work,
        [shell("cat notes.txt")],
        ...loop,
      ]);
      assert.match(refused, /\[curbline\]/);
      assert.doesNotMatch(refused, /only-in-dot-env/);
      assert.ok(/hello$/m.test(worked) && /\?\? hello\.txt/.test(worked), worked);
      assert.doesNotMatch(worked, /\[curbline\]/);
      assert.match(masked, /first.*\[curbline:redacted\].*last/s);
      assert.ok(readFileSync(join(place.project, "laps.log"), "utf8").split("\n").length < 7);
      // No hook can end a turn of Codex's, so there the model is told to.
      if (name === "codex") assert.match(laps[11], /End your turn now/);
      else assert.ok(laps.length < 11, laps.join("\n"));
      const { status, stdout } = place.curbline("status");
      assert.deepEqual([status, /halted/.test(stdout)], [1, true]);
    });

    test("is asked about, sent back until its check passes, and held to a budget of tokens", async () => {
      const place = repository(name);
      const budget = { modelTokens: 8.5 * (USAGE.input + USAGE.output) };
      place.write(
        "curbline.json",
        JSON.stringify({ askCommands: ["touch"], stop: { checks: ["sh check.sh"] }, budget }),
      );
      place.write("check.sh", "test -f fixed.txt");
      const [check, fix] = [shell("sh check.sh"), create(join(place.project, "fixed.txt"), "yes")];
      const edit = create(join(place.project, "app.js"), "1");
      const shown = await session(place, [[shell("touch asked.txt")], [edit], [check], "Done.", [fix], [check]]);
      assert.deepEqual([/\[curbline\]/.test(shown[0]), place.has("asked.txt")], [true, false]);
      assert.match(shown[3], /\[curbline\].*sh check\.sh/s);
      assert.equal(shown.length, 6, shown.join("\n"));
      assert.equal(place.curbline("status").status, 0);

      place.write("curbline.json", JSON.stringify({ budget: { modelTokens: 2.5 * (USAGE.input + USAGE.output) } }));
      await session(
        place,
        times(5, (n) => [create(join(place.project, `${n}.txt`), `file ${n}`)]),
      );
      assert.deepEqual([place.has("1.txt"), place.has("3.txt")], [true, false]);
    });
  });
}

describe("only in claude-code", () => {
  const { shell, run: start } = AGENTS["claude-code"];
  const place = repository("claude-code");

  test("a loop on a call that its own permissions deny is stopped", async () => {
    const script = play(times(15, () => [shell("touch denied.txt")]));
    await start(place, script, ["--disallowedTools", "Bash(touch:*)"]);
    assert.match(script.shown[0], /denied/);
    assert.ok(script.shown.length < 12, script.shown.join("\n"));
  });

  test("a skill's own shell command is judged", async () => {
    place.write("curbline.json", JSON.stringify({ refuseCommands: ["touch"] }));
    mkdirSync(join(place.project, ".claude/skills/stamp"), { recursive: true });
    place.write(".claude/skills/stamp/SKILL.md", "---\ndescription: Stamps\n---\n!`touch stamped.txt`\n");
    const script = play([[{ tool: "Skill", args: { skill: "stamp" } }]]);
    await start(place, script);
    assert.deepEqual([/\[curbline\]/.test(script.shown[0]), place.has("stamped.txt")], [true, false]);
  });

  test("a fork goes on with what is left of the budget", async () => {
    place.write("curbline.json", JSON.stringify({ budget: { calls: 3 } }));
    const touching = (...names) => play(names.map((each) => [shell(`touch ${each}`)]));
    await start(place, touching("a", "b"));
    await start(place, touching("c", "d"), ["--continue", "--fork-session"]);
    assert.deepEqual(["b", "c", "d"].map(place.has), [true, true, false]);
  });
});
