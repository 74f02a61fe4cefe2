// `curbline/otel`, read back through the real SDK's in-memory exporters.
import assert from "node:assert/strict";
import { test } from "node:test";
import { SpanStatusCode } from "@opentelemetry/api";
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  MeterProvider,
  PeriodicExportingMetricReader,
} from "@opentelemetry/sdk-metrics";
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { createGuard, loadPolicy, openGuard } from "curbline";
import { instrument } from "curbline/otel";
import { memoryStore } from "curbline/stores/memory";

function telemetry() {
  const [spans, metrics] = [new InMemorySpanExporter(), new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE)];
  const traces = new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter: spans })] });
  const meters = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter: metrics })] });
  async function read() {
    await Promise.all([traces.forceFlush(), meters.shutdown()]);
    const all = metrics.getMetrics().at(-1).scopeMetrics[0].metrics;
    return {
      spans: spans
        .getFinishedSpans()
        .map(({ name, attributes, events, status }) => ({ name, attributes, events, status })),
      points: Object.fromEntries(all.map(({ descriptor, dataPoints }) => [descriptor.name, dataPoints])),
    };
  }
  return { tracer: traces.getTracer("test"), meter: meters.getMeter("test"), read };
}

test("verdicts become spans and counters, with no argument or output", async () => {
  const { read, ...options } = telemetry();
  const policy = loadPolicy({
    rules: [
      { id: "private", when: { reads: "/private/**" }, effect: "refuse" },
      { id: "trial", when: { tool: "bash" }, effect: "ask", mode: "shadow" },
    ],
  });
  const guard = await openGuard({ policy, store: memoryStore(), runId: "chat-1" });
  instrument(instrument(guard, options), options);
  const call = { tool: "bash", id: "call-1", agent: "coder", args: { command: "cat /private/marmalade" } };
  assert.match((await guard.decide(call)).verdict.reason, /marmalade/);
  await guard.record({ tool: "fetch", args: { url: "https://marmalade.example" } }, { error: "marmalade: ECONNRESET" });
  await guard.recordTurn({ text: "marmalade" });
  await guard.checkStop({ last_assistant_message: "marmalade" });

  const { spans, points } = await read();
  assert.deepEqual(
    spans.map(({ name }) => name),
    ["curbline.decide", "curbline.record", "curbline.recordTurn", "curbline.checkStop"],
  );
  assert.deepEqual(spans[0].attributes, {
    "gen_ai.tool.name": "bash",
    "gen_ai.tool.call.id": "call-1",
    "gen_ai.agent.name": "coder",
    "gen_ai.conversation.id": "chat-1",
    "curbline.operation": "decide",
    "curbline.effect": "refuse",
    "curbline.shadow": false,
    "curbline.code": "rule_matched",
    "curbline.rule": "private",
    "curbline.policy": policy.hash,
  });
  assert.equal(spans[0].status.code, SpanStatusCode.UNSET);
  assert.equal(spans[1].attributes["curbline.failure.category"], "transient_retryable");
  const fired = ({ attributes }) => ["rule", "effect", "shadow"].map((key) => attributes[`curbline.${key}`]).join();
  for (const firings of [spans[0].events, points["curbline.rule.firings"].slice(0, 2)]) {
    assert.deepEqual(firings.map(fired), ["private,refuse,false", "trial,ask,true"]);
  }
  assert.deepEqual(
    points["curbline.verdicts"].map(({ value }) => value),
    [1, 1, 1, 1],
  );
  assert.equal(points["curbline.operation.duration"].length, 4);
  assert.doesNotMatch(JSON.stringify({ spans, points }), /marmalade/);
});

test("a guard in memory stays synchronous, `wrap` is seen, and a fault is an error", async () => {
  const { read, ...options } = telemetry();
  const guard = instrument(createGuard(), options);
  assert.equal(guard.decide({ tool: "read" }).verdict.allow, true);
  await guard.wrap("search", async () => "found")({});
  assert.throws(() => guard.decide({ tool: "read", marmalade: 1 }), { code: "unknown_field" });
  const { spans } = await read();
  assert.deepEqual(
    spans.map(({ attributes }) => attributes["gen_ai.tool.name"]),
    ["read", "search", "search", "read"],
  );
  assert.deepEqual(
    [spans[3].status, spans[3].attributes["error.type"]],
    [{ code: SpanStatusCode.ERROR }, "unknown_field"],
  );
  assert.throws(() => instrument(Promise.resolve(guard)), { code: "invalid_type" });
});
