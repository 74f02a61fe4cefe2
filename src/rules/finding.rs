//! One rule's answer, and how the answers of several rules become a verdict.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::model::{
    AllowedAction, CircuitScope, Decision, Effect, Event, LoopReport, Severity, TraceStep, Verdict,
};

/// What one rule says. Any text of the user's in it has been through [`crate::text::quote`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub(crate) effect: Effect,
    pub(crate) decision: Decision,
    pub(crate) code: &'static str,
    /// A rule's id, or the policy key behind the finding.
    pub(crate) rule: Option<Cow<'static, str>>,
    pub(crate) reason: Cow<'static, str>,
    pub(crate) advice: Option<String>,
    pub(crate) severity: Severity,
    pub(crate) action: AllowedAction,
    pub(crate) r#loop: Option<LoopReport>,
    /// Waiting lifts this refusal, so an agent that tries again later is not defying it.
    pub(crate) is_temporary: bool,
    /// The type of an event to log after the objection, with one more for what it has the agent do.
    pub(crate) event: Option<&'static str>,
    /// A circuit to open.
    pub(crate) opens: Option<Box<CircuitScope>>,
    /// Makes a halt last until the user speaks.
    pub(crate) halts: Option<Halting>,
}

/// Whom a halt stays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Halting {
    /// The agent that loops.
    Loop,
    /// The same, and a circuit opens on its mission.
    LoopAndMission,
    /// Every agent of the run.
    Run,
}

const OK: &str = "ok";

impl Finding {
    /// The rule has no objection.
    pub(crate) fn pass(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Effect::Allow, OK, reason)
    }

    /// A finding with the decision, severity and action that usually go with `effect`.
    pub(crate) fn new(
        effect: Effect,
        code: &'static str,
        reason: impl Into<Cow<'static, str>>,
    ) -> Self {
        let (decision, severity, action) = match effect {
            Effect::Allow => (Decision::Continue, Severity::Info, AllowedAction::Continue),
            Effect::Warn => (Decision::Debug, Severity::Warning, AllowedAction::StrategyChange),
            Effect::Ask => (Decision::Escalate, Severity::High, AllowedAction::HumanGate),
            Effect::Refuse => (Decision::Block, Severity::Warning, AllowedAction::StrategyChange),
            Effect::Halt => (Decision::Block, Severity::Critical, AllowedAction::None),
        };
        let reason = reason.into();
        Self {
            effect,
            decision,
            code,
            rule: None,
            reason,
            advice: None,
            severity,
            action,
            r#loop: None,
            is_temporary: false,
            event: None,
            opens: None,
            halts: None,
        }
    }

    pub(crate) fn by(self, rule: impl Into<Cow<'static, str>>) -> Self {
        Self { rule: Some(rule.into()), ..self }
    }

    pub(crate) fn advice(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub(crate) fn next(self, decision: Decision, action: AllowedAction) -> Self {
        Self { decision, action, ..self }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn to_event(&self, kind: &'static str) -> Event {
        Event::new(kind, self.severity).because(self.code, &self.reason).by(self.rule.clone())
    }

    /// A stricter effect wins, and among equals a finding with something to say.
    fn weight(&self) -> (Effect, bool) {
        (self.effect, self.code != OK)
    }
}

/// Collects findings into a trace. The first of the strictest becomes the verdict.
pub(crate) struct Findings {
    trace: Vec<TraceStep>,
    gate: &'static str,
    strictest: Finding,
}

impl Findings {
    /// `reason` stands when no rule objects.
    pub(crate) fn new(reason: &'static str) -> Self {
        Self { trace: Vec::with_capacity(8), gate: "", strictest: Finding::pass(reason) }
    }

    pub(crate) fn add(&mut self, gate: &'static str, mut finding: Finding) {
        let effect = finding.effect;
        if effect > Effect::Allow {
            finding.rule.get_or_insert(gate.into());
        }
        let reason = if finding.weight() > self.strictest.weight() {
            (self.gate, self.strictest) = (gate, finding);
            self.strictest.reason.clone()
        } else {
            finding.reason
        };
        self.trace.push(TraceStep { gate, effect, reason });
    }

    /// As [`Self::add`], at the head of the trace.
    pub(crate) fn lead(&mut self, gate: &'static str, finding: Finding) {
        self.add(gate, finding);
        if let Some(step) = self.trace.pop() {
            self.trace.insert(0, step);
        }
    }

    /// Changes what the strictest finding has the agent do.
    pub(crate) fn redirect(&mut self, decision: Decision, action: AllowedAction) {
        (self.strictest.decision, self.strictest.action) = (decision, action);
    }

    /// Puts a stricter finding in the place of the last gate's refusal.
    pub(crate) fn escalate(&mut self, finding: Finding) {
        self.trace.pop();
        self.add(self.gate, finding);
    }

    pub(crate) fn strictest(&self) -> &Finding {
        &self.strictest
    }

    /// The gate that gave [`Self::strictest`].
    pub(crate) fn gate(&self) -> &'static str {
        self.gate
    }

    pub(crate) fn into_verdict(self, shadow: bool) -> Verdict {
        let found = self.strictest;
        let effect = if shadow { Effect::Allow } else { found.effect };
        Verdict {
            effect,
            allow: effect <= Effect::Warn,
            decision: found.decision,
            code: found.code,
            rule: found.rule,
            reason: found.reason,
            advice: found.advice,
            severity: found.severity,
            allowed_action: found.action,
            failure: None,
            r#loop: found.r#loop,
            stop: None,
            trace: self.trace,
            would_be: shadow.then_some(found.effect),
        }
    }
}
