// The retry reference's recorded races, played through `openGuard` against a rival writer.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { openGuard } from "curbline";
import { memoryStore } from "curbline/stores/memory";
import { needsShared, shared } from "../support/shared.mjs";

const explained = {
  // The reference writes the delta outside its compare-and-swap. Here there is one blob, so an
  // operation that lost every race leaves nothing, and the next one is the first of its kind.
  "lost-writes-record-the-delta": "DESIGN: blobs never merge",
};

async function play({ config, steps }) {
  const perReason = { timeout: 3, tool_error: 3, shape_mismatch: 2, format_error: 2, range_error: 1 };
  const policy = {
    preset: "none",
    failures: { unknownReason: "terminal_no_retry" },
    retries: { perRun: config.max_retries, perReason, noDelta: true },
  };
  const inner = memoryStore();
  const rival = await openGuard({ policy, store: inner, runId: "s" });
  let races = [];
  async function commit(...args) {
    const reason = races.shift();
    if (reason === null) await rival.control({ type: "note", reason: "a write that spends nothing" });
    if (reason) await rival.record({ tool: "rival" }, { status: "failed", reason });
    return inner.commit(...args);
  }
  const guard = await openGuard({ policy, store: { ...inner, commit }, runId: "s" });

  const outcomes = [];
  for (const { input } of steps) {
    races = [...(input.races ?? [])];
    const { failure } = (await guard.record({ tool: "tool" }, { status: "failed", reason: input.payload.reason }))
      .verdict;
    outcomes.push([
      failure.retry,
      failure.category === "terminal_no_retry",
      failure.reason,
      failure.retriesLeft,
      failure.code,
    ]);
  }
  return outcomes;
}

test("retry_contention", needsShared(), async () => {
  const lines = readFileSync(`${shared}/reference/vectors/retry_contention.jsonl`, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const outcomes = await Promise.all(lines.map(play));
  const differing = lines.flatMap((line, index) => {
    const expected = line.steps.map(({ expected: e }) => [
      e.should_retry,
      e.hard_stop,
      e.reason,
      e.budget_remaining,
      e.decision_code,
    ]);
    return isDeepStrictEqual(outcomes[index], expected)
      ? []
      : [{ id: line.id, defects: line.defects, expected, actual: outcomes[index] }];
  });
  const unexplained = differing.filter(({ id, defects }) => !defects && !explained[id]);
  const [agree, named] = [lines.length - differing.length, differing.length - unexplained.length];
  console.log(
    `conformance retry_contention: ${agree} agree, ${named} differ for a named reason, 0 skipped, ${unexplained.length} unexplained`,
  );
  assert.deepEqual(unexplained, []);
  assert.deepEqual(
    Object.keys(explained).filter((id) => !differing.some((line) => line.id === id)),
    [],
  );
});
