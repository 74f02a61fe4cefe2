//! Before a call: may it run?

use super::run::{Run, inconsistent};
use super::{Outcome, validate};
use crate::base::error::Error;
use crate::engine::policy::Policy;
use crate::facts::Facts;
use crate::model::{Call, Effect};
use crate::rules;
use crate::rules::finding::Findings;

/// Says whether a call may run. It spends no budget, but it counts refusals, so keep its state.
///
/// ```
/// use curbline::{Call, Effect, Policy, decide};
///
/// let policy = Policy::from_json(r#"{"allowTools": ["read_file"]}"#)?;
/// let outcome = decide(&policy, None, &Call::new("bash", serde_json::json!({"command": "ls"})))?;
/// assert_eq!((outcome.verdict.effect, outcome.verdict.code), (Effect::Refuse, "tool_not_allowed"));
/// # Ok::<(), curbline::Error>(())
/// ```
///
/// # Errors
/// A blank tool name, or a time or turn out of range. A damaged state is a verdict: `halt`.
pub fn decide(policy: &Policy, state: Option<&[u8]>, call: &Call) -> Result<Outcome, Error> {
    validate::call(call)?;
    let mut run = match Run::open(policy, state) {
        Ok(run) => run,
        Err(damage) => return Ok(inconsistent(policy, state, damage, call.now_ms)),
    };
    let mut facts = run.state.agents.facts(&policy.settings, call);
    if call.turn.is_none() && run.state.deliveries.was_refused(&facts) {
        // Its first refusal took up a turn, and asking again takes no second one.
        (facts.turn, facts.tick) = (facts.turn.saturating_sub(1), facts.tick.saturating_sub(1));
    }
    let mut findings = rules::run(&facts, &run.state);
    let effect = findings.strictest().effect;
    if effect <= Effect::Warn {
        run.changed |= run.state.approvals.admit(&facts) | run.state.breakers.admit(&facts);
    }
    if effect == Effect::Ask {
        run.changed |= run.state.approvals.ask(&facts, findings.gate());
    }
    if effect > Effect::Allow && run.state.deliveries.note_objection(&facts, effect) {
        if effect >= Effect::Refuse {
            count_refusal(&mut run, &facts, &mut findings);
        }
        run.log_objection(&facts, &findings);
    }
    Ok(run.finish(findings))
}

fn count_refusal(run: &mut Run<'_>, facts: &Facts<'_>, findings: &mut Findings) {
    run.state.profile.note_refusal(facts);
    run.state.contained.note_outcome(facts, false);
    let (refusal, kind) = (findings.strictest(), rules::refusal_kind(findings.gate()));
    let counts = refusal.effect == Effect::Refuse && facts.settings.loops.is_on();
    let halt = run.state.agents.enter(facts, |agent| {
        if counts { agent.watch.refused(facts, kind, refusal) } else { None }
    });
    if let Some(halt) = halt {
        findings.escalate(run.halt(facts, halt));
    }
}
