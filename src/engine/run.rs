//! A state while one operation has it open, and what all operations do to it alike.

use super::Outcome;
use crate::base::hash;
use crate::engine::audit::Chain;
use crate::engine::policy::{Mode, Policy};
use crate::engine::state::{Damage, State};
use crate::facts::Facts;
use crate::model::{AllowedAction, CircuitScope, Decision, Effect, Event, ScopeType, Severity};
use crate::rules::Opening;
use crate::rules::finding::{Finding, Findings};
use crate::rules::ladder::{self, Rung};

pub(super) struct Run<'a> {
    policy: &'a Policy,
    blob: Option<&'a [u8]>,
    pub(super) state: State,
    events: Vec<Event>,
    /// While this is false, the blob that came in is the blob that goes out.
    pub(super) changed: bool,
}

impl<'a> Run<'a> {
    pub(super) fn open(policy: &'a Policy, blob: Option<&'a [u8]>) -> Result<Self, Damage> {
        let (state, changed) =
            blob.map_or_else(|| Ok((State::default(), true)), |blob| State::open(policy, blob))?;
        Ok(Self { policy, blob, state, events: Vec::new(), changed })
    }

    pub(super) fn log(&mut self, mut event: Event) {
        self.state.chain.seal(&mut event);
        self.events.push(event);
        self.changed = true;
    }

    /// Logs a verdict that is not `allow`.
    pub(super) fn log_objection(&mut self, facts: &Facts<'_>, findings: &Findings) {
        let (found, gate) = (findings.strictest(), findings.gate());
        let kind = match found.effect {
            Effect::Allow => return,
            Effect::Warn => "warning",
            Effect::Ask => "human_decision_required",
            Effect::Refuse | Effect::Halt => "refusal",
        };
        let event =
            |kind| Event::new(kind, found.severity).about(facts).because(found.code, &found.reason);
        let shadow = (facts.settings.mode == Mode::Shadow).then_some(true);
        let call = hash::hex(&facts.identity().to_be_bytes());
        let objection =
            event(kind).with("effect", found.effect.as_str()).with("gate", gate).with("call", call);
        self.log(objection.with("turn", facts.call.turn).with("shadow", shadow));
        let Some(rung) = Rung::from_code(found.code).filter(|_| gate == ladder::GATE.name) else {
            return;
        };
        self.log(event(rung.names().1));
        match found.decision {
            Decision::Debug => self.log(event("debug_required")),
            Decision::SecondOpinion => self.log(event("second_opinion_required")),
            Decision::Escalate => self.log(event("escalation_required")),
            Decision::CircuitBreak => self.open_circuit(facts, &rung.circuit(facts), found),
            Decision::Continue | Decision::Retry | Decision::Block => {}
        }
    }

    fn open_circuit(&mut self, facts: &Facts<'_>, scope: &CircuitScope, cause: &Finding) {
        let opening = Opening {
            scope,
            trigger: cause.code,
            severity: Severity::Critical,
            reason: &cause.reason,
        };
        // With no room for the circuit, its cause still stands and halts the next call too.
        if let Ok(Some(opened)) = self.state.circuits.open(&opening) {
            self.log(opened.at(facts.call.now_ms));
        }
    }

    /// Makes a loop's halt last.
    pub(super) fn halt(&mut self, facts: &Facts<'_>, halt: Finding) -> Finding {
        self.state.halts.add(facts, halt.code);
        if !facts.settings.loops.open_circuit || self.state.circuits.covers(facts.scope()) {
            return halt;
        }
        self.open_circuit(
            facts,
            &CircuitScope::new(ScopeType::Mission, facts.scope().mission()),
            &halt,
        );
        halt.next(Decision::CircuitBreak, AllowedAction::HumanGate)
    }

    pub(super) fn close(self) -> (Vec<u8>, Vec<Event>) {
        let blob = self.blob.unwrap_or_default();
        (
            if self.changed {
                self.state.into_blob(self.policy, blob.len())
            } else {
                blob.to_vec()
            },
            self.events,
        )
    }

    pub(super) fn finish(self, findings: Findings) -> Outcome {
        let verdict = findings.into_verdict(self.policy.settings.mode == Mode::Shadow);
        let (state, events) = self.close();
        Outcome { verdict, state, events }
    }
}

/// The answer to a blob that cannot be opened. It goes back untouched: a fresh state in its place
/// would lift every limit, and destroy the evidence.
pub(super) fn inconsistent(
    policy: &Policy,
    blob: Option<&[u8]>,
    damage: Damage,
    now_ms: Option<f64>,
) -> Outcome {
    let (blob, reason) = (blob.unwrap_or_default(), damage.to_string());
    let mut evidence = Event::new("safety_state_error", Severity::Critical)
        .at(now_ms)
        .because("state_inconsistent", &reason)
        .with("bytes", blob.len() as u64)
        .with("sha256", hash::hex(&hash::sha256(blob)));
    Chain::seal_alone(&mut evidence);
    let mut findings = Findings::new("");
    let halt = Finding::new(Effect::Halt, "state_inconsistent", reason);
    findings.add(
        "state",
        halt.advice("The guard's record of this run cannot be trusted. Stop, and tell the user."),
    );
    Outcome {
        verdict: findings.into_verdict(policy.settings.mode == Mode::Shadow),
        state: blob.to_vec(),
        events: vec![evidence],
    }
}
