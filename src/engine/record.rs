//! After a call: what does its result mean?

use std::borrow::Cow;

use super::policy::Policy;
use super::run::Run;
use super::{Outcome, Recorded, attempt, validate};
use crate::base::error::Error;
use crate::facts::{Facts, Observed};
use crate::failure;
use crate::model::{Call, Failure, ToolResult};
use crate::rules::Notes;
use crate::rules::budget::Allowance;
use crate::rules::finding::{Finding, Findings};
use crate::rules::output::{self, Shown};
use crate::text::redact;

/// Takes in a result: classifies a failure, looks for loops, spends the budgets, and returns the
/// text for the model. It needs no earlier `decide`, and it never answers `refuse`.
///
/// ```
/// use curbline::{Call, Category, Policy, ToolResult, record};
///
/// let call = Call::new("fetch", serde_json::json!({"url": "https://example.com"}));
/// let result = ToolResult::failed("read ECONNRESET");
/// let failure = record(&Policy::default(), None, &call, &result)?.verdict.failure.unwrap();
/// assert_eq!((failure.category, failure.retry), (Category::TransientRetryable, Some(true)));
/// # Ok::<(), curbline::Error>(())
/// ```
///
/// # Errors
/// A blank tool name, or a number out of range. A damaged state is a verdict: `halt`.
pub fn record<'a>(
    policy: &Policy,
    state: Option<&[u8]>,
    call: &Call,
    result: &'a ToolResult,
) -> Result<Recorded<'a>, Error> {
    validate::call(call)?;
    validate::result(result)?;
    let settings = &policy.settings;
    let whole = failure::result_text(result);
    let read = output::readable(&whole);
    let redacted = redact(&read);
    let visible: &str = if settings.output.redact { &redacted } else { &read };

    let mut run = Run::new(policy, state);
    let mut shown = Shown::of(&settings.output, visible, None, None);
    let mut failure = None;
    let Outcome { mut verdict, state, events } = run.judge(call.now_ms, &mut |run| {
        let mut facts = run.facts(call);
        let earlier = run.state.deliveries.recorded(&facts);
        let mut allowance = Allowance::tightest(&run.state.budget, &settings.budget, &facts);
        if let Some(earlier) = earlier {
            facts.turn_id = earlier.turn;
            allowance.iter_mut().for_each(|it| it.left = it.left.max(earlier.tokens.into()));
        }
        shown = Shown::of(&settings.output, visible, result.tokens, allowance);
        let diagnosis = failure::diagnose(&settings.failures, &facts, result, &redacted);
        let observed = Observed::new(&facts, result, &redacted, diagnosis.as_ref());
        let findings = Findings::new("the result is recorded");
        let mut notes = Notes::new(findings, shown.tokens, shown.spends_budget);
        failure = if earlier.is_some() {
            redeliver(run, &facts, &observed, &mut notes)
        } else {
            take_in(run, &facts, &observed, &mut notes)
        };
        notes.findings
    });
    verdict.failure = failure;

    let shown = shown.cut(visible);
    let output = if run.is_shadow() || std::ptr::eq::<str>(&*shown, &*whole) {
        whole
    } else {
        Cow::Owned(shown.into_owned())
    };
    Ok(Recorded { verdict, state, events, output })
}

/// A second delivery gets the ruling of the first, and nothing of it is kept.
fn redeliver(
    run: &Run<'_>,
    facts: &Facts<'_>,
    observed: &Observed<'_>,
    notes: &mut Notes,
) -> Option<Failure> {
    let (state, settings, findings) = (&run.state, run.settings, &mut notes.findings);
    let failure = observed.diagnosis.map(|diagnosis| {
        let breaker_open = state.breaker.warning(&settings.breaker, facts).is_some();
        let mut retries = (*state.retries).clone();
        let ruling =
            retries.rule(&settings.retries, facts, observed, diagnosis, breaker_open, true);
        findings.add("failure", ruling.finding(diagnosis));
        ruling.failure(diagnosis)
    });
    findings.add("delivery", Finding::pass("this result was recorded before, and counts once"));
    if let Some(halt) = state.halts.check(&settings.loops, facts.agent()) {
        findings.add("halt", halt);
    }
    failure
}

fn take_in(
    run: &mut Run<'_>,
    facts: &Facts<'_>,
    observed: &Observed<'_>,
    notes: &mut Notes,
) -> Option<Failure> {
    let state = &mut run.state;
    if !observed.wants_input {
        state.deliveries.note_result(facts, notes.tokens);
        if !state.approvals.is_absent() {
            state.approvals.settle(facts);
        }
    }
    state.agents.enter(facts, !observed.result.was_aborted());
    state.observe(run.settings, facts, observed, notes);

    let (failure, ruling) = notes.failure.take().unzip();
    run.log(attempt::event(facts, observed, failure.as_ref(), notes.tokens));
    if let Some(ruling) = ruling {
        if failure.as_ref().is_some_and(|failure| failure.retry == Some(false)) {
            run.log(ruling.to_event("retry_denied").about(facts.call));
        }
        notes.findings.lead("failure", ruling);
    }
    match notes.halt.take() {
        // The call ran, so a halt that was already in force is no new refusal.
        Some(halt) => notes.findings.add("halt", halt),
        None => run.object(facts, &mut notes.findings),
    }
    failure
}
