// A guard's verdicts as OpenTelemetry spans and metrics.
//
// Only names and codes go out. A reason or an error's message may quote an argument, so neither does.

import {
  type Attributes,
  type Meter,
  metrics,
  type Span,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { type AnyGuard, CurblineError, type Event, type Verdict } from "curbline";

/** The options of `instrument`. */
export interface InstrumentOptions {
  /** Absent: the global provider's. */
  tracer?: Tracer | undefined;
  /** Absent: the global provider's, which must be registered by now. */
  meter?: Meter | undefined;
  /** For `gen_ai.conversation.id`. Absent: the `runId` of a guard on a store. */
  conversationId?: string | undefined;
}

const OPERATIONS = ["decide", "record", "recordTurn", "checkStop"] as const;
/** Registered, so that the ESM and CommonJS copies know each other's work. */
const INSTRUMENTED = Symbol.for("curbline.otel");
/** In seconds: from a guard in memory to a store that is about to time out. */
const BUCKETS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5];

type Step = { verdict: Verdict; events: Event[] };
type Method = (...args: unknown[]) => Step | Promise<Step>;

function present(attributes: Attributes): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}

/**
 * Has each `decide`, `record`, `recordTurn` and `checkStop` of the guard give a span and metrics,
 * also when `wrap` or an adapter calls it. It changes the guard in place, once, and returns it.
 */
export function instrument<G extends AnyGuard>(guard: G, options: InstrumentOptions = {}): G {
  if (typeof guard?.decide !== "function") {
    const help = "pass what `createGuard` returns, or await `openGuard`";
    throw new CurblineError({ code: "invalid_type", message: "expected a guard", path: "guard", help });
  }
  if (INSTRUMENTED in guard) return guard;
  Object.defineProperty(guard, INSTRUMENTED, { value: true });
  const { tracer = trace.getTracer("curbline"), meter = metrics.getMeter("curbline") } = options;
  const conversationId = options.conversationId ?? ("runId" in guard ? guard.runId : undefined);
  const verdicts = meter.createCounter("curbline.verdicts", { unit: "{verdict}", description: "Verdicts given" });
  const firings = meter.createCounter("curbline.rule.firings", {
    unit: "{firing}",
    description: "Times that a rule objected, or would have in shadow mode",
  });
  const duration = meter.createHistogram("curbline.operation.duration", {
    unit: "s",
    description: "Time taken by the guard and its store",
    advice: { explicitBucketBoundaries: BUCKETS },
  });

  /** Names come from a model or a host, and may hold a secret like any other text. */
  const name = (text: unknown) => (typeof text === "string" ? String(guard.mask(text).value).slice(0, 200) : undefined);

  function report(span: Span, shared: Attributes, { verdict, events }: Step): void {
    const about = present({
      ...shared,
      "curbline.effect": verdict.wouldBe ?? verdict.effect,
      "curbline.shadow": verdict.wouldBe !== undefined,
      "curbline.code": verdict.code,
      "curbline.rule": verdict.rule,
      "curbline.failure.category": verdict.failure?.category,
    });
    span.setAttributes(about);
    verdicts.add(1, about);
    for (const { rule, code, policy, data } of events) {
      const { effect, shadow = false } = (data ?? {}) as { effect?: string; shadow?: boolean };
      if (policy !== undefined) span.setAttribute("curbline.policy", policy);
      if (effect === undefined || effect === "allow") continue;
      const fired = present({
        "curbline.rule": rule,
        "curbline.code": code,
        "curbline.effect": effect,
        "curbline.shadow": shadow,
      });
      span.addEvent("curbline.rule.fired", fired);
      firings.add(1, { ...shared, ...fired });
    }
  }

  for (const operation of OPERATIONS) {
    const inner = guard[operation] as Method;
    (guard as Record<typeof operation, unknown>)[operation] = (...args: unknown[]) => {
      const isCall = operation === "decide" || operation === "record";
      const { tool, id, agent } = (operation === "checkStop" ? {} : (args[0] ?? {})) as Record<string, unknown>;
      const shared = present({ "curbline.operation": operation, "gen_ai.tool.name": isCall ? name(tool) : undefined });
      const attributes = present({
        ...shared,
        "gen_ai.tool.call.id": isCall ? name(id) : undefined,
        "gen_ai.agent.name": name(agent),
        "gen_ai.conversation.id": conversationId,
      });
      const [span, startedAt] = [tracer.startSpan(`curbline.${operation}`, { attributes }), performance.now()];
      const end = (more?: Attributes) => {
        duration.record((performance.now() - startedAt) / 1000, { "curbline.operation": operation, ...more });
        span.end();
      };
      const done = (step: Step) => {
        report(span, shared, step);
        end();
        return step;
      };
      // A refusal is the guard at work. Only a fault of its own is an error.
      const failed = (error: unknown): never => {
        const kind = { "error.type": error instanceof CurblineError ? error.code : "_OTHER" };
        span.setAttributes(kind).setStatus({ code: SpanStatusCode.ERROR });
        end(kind);
        throw error;
      };
      let step: ReturnType<Method>;
      try {
        step = inner(...args);
      } catch (error) {
        return failed(error);
      }
      return "then" in step ? step.then(done, failed) : done(step);
    };
  }
  return guard;
}
