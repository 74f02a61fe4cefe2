//! Before a call: may it run?

use super::policy::Policy;
use super::run::Run;
use super::{Outcome, validate};
use crate::base::error::Error;
use crate::facts::exchange::Exchange;
use crate::model::{AllowedAction, Call, Decision, Effect};
use crate::rules::finding::{Finding, Findings};

/// Says whether a call may run. It reserves shares of budgets and counts refusals, so keep its state.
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
    let groups = policy.exchange(call.now_ms)?;
    let mut run = Run::new(policy, state);
    run.groups = groups.as_deref();
    Ok(run.judge(call.now_ms, &mut |run| judge(run, call)))
}

pub(super) fn judge(run: &mut Run<'_>, call: &Call) -> Findings {
    let mut facts = run.facts(call);
    if call.turn.is_none() && run.state.deliveries.was_refused(&facts) {
        // Its first refusal took up a turn, and asking again takes no second one.
        facts.turn = facts.turn.saturating_sub(1);
        facts.run_turn = facts.run_turn.saturating_sub(1);
    }
    let mut findings = run.gates(&facts);
    let (state, effect) = (&mut run.state, findings.strictest().effect);
    if effect <= Effect::Warn {
        if !state.approvals.is_absent() {
            state.approvals.admit(&facts);
        }
        state.admit(run.settings, &facts);
    }
    if let Some(question) = findings.question.as_ref().filter(|_| effect == Effect::Ask) {
        state.approvals.ask(&facts, question);
        state.asked(run.settings, &facts);
    }
    let is_notable = effect > Effect::Allow || !findings.also.is_empty();
    if is_notable && state.deliveries.note_objection(&facts, effect) {
        if effect >= Effect::Refuse {
            state.agents.enter(&facts, false);
            state.refused(run.settings, &facts, &mut findings);
        }
        run.object(&facts, &mut findings);
        run.log_also(&facts, &findings);
    }
    if run.groups.is_some_and(Exchange::is_waiting) {
        // A host that overlooks the requests lets nothing through.
        let wait =
            Finding::new(Effect::Refuse, "group_pending", "the run's groups have not answered");
        let wait = wait
            .advice("The guard was too busy to check this. Nothing is wrong with it: try again.");
        findings.add("group", wait.next(Decision::Retry, AllowedAction::Retry));
    }
    findings
}
