//! What the engine answers, as WIT values.

use super::convert::{Convert, records};
use super::wit::{engine, errors, events, reports, verdicts};
use crate::{
    Breaker, Budgets, Circuit, Controlled, Cycle, Error, Event, FailedApproach, Failure, Halt,
    Inspection, InspectionTool, LogFault, LoopReport, Outcome, Problem, RecentError, Recorded,
    Spend, StopDiagnostic, StopOutcome, StopReport, StopSource, StuckDeclaration, ToolProfile,
    TraceStep, Verdict, Verification,
};

records! {
    Outcome => engine::Outcome { verdict, state, events }
    Recorded<'_> => engine::Recorded { verdict, state, events, output }
    Controlled => engine::Controlled { state, events }

    Verdict => verdicts::Verdict {
        effect, allow, decision, code, reason, advice, severity, allowed_action, failure,
        loop_: r#loop, stop, trace, would_be,
    }
    Failure => verdicts::Failure {
        category, reason, signature, retry_after_ms, outcome_unknown, retry, retries_left, code,
    }
    LoopReport => verdicts::LoopReport { period, repeats, turns }
    Cycle => verdicts::Cycle { period, repeats }

    StopReport => verdicts::StopReport {
        outcome, source, gaps, warnings, required_ids, failed_approach, stuck_declaration, diagnostic,
    }
    FailedApproach => verdicts::FailedApproach { summary, reason, files }
    StuckDeclaration => verdicts::StuckDeclaration { check, approaches_tried, obstacle }
    StopDiagnostic => verdicts::StopDiagnostic {
        evidence_found, evidence_expected, gap_description, gap_characterization, distance_signal,
    }

    Verification => events::Verification { ok, verified, anchored, fault }
    LogFault => events::LogFault { code, index, message }

    Inspection => reports::Inspection {
        revision, format_version, state_bytes, calls, refusals, events, gates, budgets, circuits,
        breakers, halts, tools, recent_errors,
    }
    Budgets => reports::Budgets { tokens, retries }
    Spend => reports::Spend { used, limit }
    Circuit => reports::Circuit {
        type_: r#type, id, mission, severity, trigger, reason, reset_requested, needs_human_gate,
    }
    Breaker => reports::Breaker { name, transport, failures }
    Halt => reports::Halt { agent, code }
    ToolProfile => reports::ToolProfile {
        tool, kind, origin, completed, failed, cancelled, rejected, refused, tokens, timed_calls,
        total_duration_ms, max_duration_ms, recent_errors,
    }
    RecentError => reports::RecentError { tool, category, reason, excerpt, count }
    InspectionTool => reports::InspectionTool { name, description, input_schema, defer_loading }

    Problem => errors::Problem { code, message, path, help }
}

impl Convert<verdicts::TraceStep> for TraceStep {
    fn convert(self) -> verdicts::TraceStep {
        let (gate, effect) = (self.name().to_owned(), self.effect.convert());
        verdicts::TraceStep { gate, effect, reason: self.reason.into() }
    }
}

impl Convert<events::Event> for Event {
    fn convert(mut self) -> events::Event {
        // The hash covers these, and this record has no field for them.
        let (policy, rule) = (self.policy.take(), self.rule.take());
        self.add("policy", policy.into());
        self.add("rule", rule.into());
        events::Event {
            version: self.version,
            seq: self.seq,
            type_: self.r#type.into(),
            severity: self.severity.convert(),
            at_ms: self.at_ms,
            mission: self.mission,
            work_package: self.work_package,
            component: self.component,
            agent: self.agent,
            tool: self.tool,
            call_id: self.call_id,
            code: self.code.convert(),
            reason: self.reason,
            data: self.data.convert(),
            hash: self.hash,
        }
    }
}

impl Convert<verdicts::StopReport> for Box<StopReport> {
    fn convert(self) -> verdicts::StopReport {
        (*self).convert()
    }
}

// These two are strings in WIT, so that they can grow.
impl Convert<String> for StopOutcome {
    fn convert(self) -> String {
        self.as_str().into()
    }
}

impl Convert<String> for StopSource {
    fn convert(self) -> String {
        self.as_str().into()
    }
}

impl From<Error> for errors::InputError {
    fn from(error: Error) -> Self {
        let problems = error.problems().to_vec().convert();
        Self { code: error.code().into(), message: error.to_string(), problems }
    }
}
