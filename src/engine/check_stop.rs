//! At the end: is "done" believable?

use super::run::Run;
use super::{Outcome, own_secrets};
use crate::base::error::Error;
use crate::engine::policy::Policy;
use crate::model::{Effect, Scope};
use crate::rules::finding::Findings;
use crate::rules::stop::{LastClaim, StopPayload};

/// Judges a claim of "done" against the policy and against what the engine has seen.
///
/// ```
/// use curbline::{Call, Policy, ToolResult, check_stop, record};
/// use serde_json::json;
///
/// let policy = Policy::from_json(r#"{"stop": {"checks": ["pytest"]}}"#)?;
/// let edit = Call::new("write_file", json!({"path": "app.py"}));
/// let state = record(&policy, None, &edit, &ToolResult::completed("written"))?.state;
/// assert!(!check_stop(&policy, Some(&state), &json!({}).into())?.verdict.allow);
/// # Ok::<(), curbline::Error>(())
/// ```
///
/// # Errors
/// A payload that is no object. A damaged state is a verdict: `halt`.
pub fn check_stop(
    policy: &Policy,
    state: Option<&[u8]>,
    payload: &StopPayload,
) -> Result<Outcome, Error> {
    payload.check_is_object()?;
    let mut report = None;
    let mut outcome = Run::new(policy, state).judge(None, &mut |run| {
        let mut findings = Findings::new("nothing speaks against the claim");
        let tests = (&*run.state.failing, &*run.state.weakening);
        let mut judged =
            run.state.stop.judge_claim(&run.settings.stop, tests, payload, &mut findings);
        *run.state.last_claim =
            LastClaim::new(judged.outcome, run.is_shadow() || payload.is_final());
        let found = findings.strictest();
        let kind = if found.effect >= Effect::Refuse { "stop_refused" } else { "stop_accepted" };
        let event = found.to_event(kind).within(&Scope::NONE);
        let event = event.with("outcome", judged.outcome).with("effect", found.effect.as_str());
        run.log(event.with("shadow", run.is_shadow().then_some(true)));
        own_secrets::mask_report(run.redactor(), &mut judged);
        report = Some(Box::new(judged));
        findings
    });
    outcome.verdict.stop = report;
    Ok(outcome)
}
