//! After a call: what does its result mean?

use std::borrow::Cow;

use super::run::{Run, inconsistent};
use super::{Outcome, Recorded, attempt, validate};
use crate::base::error::Error;
use crate::engine::policy::{Mode, Policy};
use crate::facts::{Facts, Seen};
use crate::failure;
use crate::model::{Call, Effect, Event, Failure, Severity, ToolResult};
use crate::rules::finding::{Finding, Findings};
use crate::rules::output::{self, Portion};
use crate::rules::profile::error_excerpt;
use crate::rules::{Purse, ladder, stop};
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

    let (outcome, portion) = match Run::open(policy, state) {
        Ok(run) => judge(run, policy, call, result, &redacted, visible),
        Err(damage) => (
            inconsistent(policy, state, damage, call.now_ms),
            Portion::of(&settings.output, visible, None, None),
        ),
    };

    let shown = portion.cut(visible);
    let output = if settings.mode == Mode::Shadow || std::ptr::eq::<str>(&*shown, &*whole) {
        whole
    } else {
        Cow::Owned(shown.into_owned())
    };
    let Outcome { verdict, state, events } = outcome;
    Ok(Recorded { verdict, state, events, output })
}

fn judge(
    mut run: Run<'_>,
    policy: &Policy,
    call: &Call,
    result: &ToolResult,
    text: &str,
    visible: &str,
) -> (Outcome, Portion) {
    let mut facts = run.state.agents.facts(&policy.settings, call);
    let earlier = run.state.deliveries.recorded(&facts);
    let mut purse = Purse::tightest(&facts, &run.state);
    if let Some(earlier) = earlier {
        facts.strike = earlier.strike;
        purse.iter_mut().for_each(|purse| purse.left = purse.left.max(earlier.tokens.into()));
    }
    let portion = Portion::of(&policy.settings.output, visible, result.tokens, purse);

    let wants_input = failure::wants_input(result);
    let diagnosis = if result.was_aborted() || wants_input {
        None
    } else {
        failure::diagnose(&facts, result, text)
    };
    let mut seen =
        Seen { result, text, diagnosis: diagnosis.as_ref(), wants_input, is_change: false };
    seen.is_change = result.changed_files.as_ref().is_some_and(|files| !files.is_empty())
        || (seen.succeeded() && !facts.is_read_only() && !stop::is_check(&facts));

    let mut findings = Findings::new("the result is recorded");
    let failure = if earlier.is_some() {
        // Nothing of a second delivery is kept, not even a renewed signature.
        run.changed = false;
        redeliver(&mut run, &facts, &seen, &mut findings)
    } else {
        take_in(&mut run, &facts, &seen, &portion, &mut findings)
    };
    let mut outcome = run.finish(findings);
    outcome.verdict.failure = failure;
    (outcome, portion)
}

fn redeliver(
    run: &mut Run<'_>,
    facts: &Facts<'_>,
    seen: &Seen<'_>,
    findings: &mut Findings,
) -> Option<Failure> {
    let failure = seen.diagnosis.map(|diagnosis| {
        let breaker_open = run.state.breakers.warning(facts).is_some();
        let ruling = run.state.retries.rule(facts, seen, diagnosis, breaker_open, true);
        findings.add("failure", ruling.finding(diagnosis));
        ruling.failure(diagnosis)
    });
    findings.add("delivery", Finding::pass("this result was recorded before, and counts once"));
    if let Some(halt) = run.state.halts.check(facts).filter(|_| facts.settings.loops.is_on()) {
        findings.add("halt", halt);
    }
    failure
}

fn take_in(
    run: &mut Run<'_>,
    facts: &Facts<'_>,
    seen: &Seen<'_>,
    portion: &Portion,
    findings: &mut Findings,
) -> Option<Failure> {
    let (state, settings) = (&mut run.state, facts.settings);
    let is_attempt = !seen.result.was_aborted() && !seen.wants_input;
    let tripped = state.breakers.observe(facts, seen);
    let ruling = seen.diagnosis.map(|diagnosis| {
        state.retries.rule(facts, seen, diagnosis, tripped.finding.is_some(), false)
    });
    if seen.succeeded() {
        state.retries.succeeded(facts, seen.is_change);
    }
    if !seen.wants_input {
        state.deliveries.note_result(facts, portion.tokens);
        state.approvals.settle(facts);
    }
    state.contained.observe(facts, seen, ruling.as_ref());
    state.profile.observe(facts, seen, portion.tokens);
    state.evidence.observe(facts, seen);

    let mut event = attempt::event(facts, seen, portion.tokens);
    let failure = ruling.zip(seen.diagnosis).map(|(ruling, diagnosis)| {
        let (excerpt, failure) = (error_excerpt(seen.text), ruling.failure(diagnosis));
        state.profile.note_error(facts, diagnosis, &excerpt);
        attempt::add_failure(&mut event, &failure, excerpt);
        findings.add("failure", ruling.finding(diagnosis));
        failure
    });
    run.log(event);
    if failure.as_ref().is_some_and(|failure| failure.retry == Some(false)) {
        let denial = findings.strictest();
        run.log(
            Event::new("retry_denied", Severity::Warning)
                .about(facts)
                .because(denial.code, &denial.reason),
        );
    }

    if is_attempt && settings.ladder.is_on() {
        run.state.ladder.observe(facts, seen);
        let warning = run.state.ladder.warning(facts, failure.is_some());
        findings
            .add(ladder::GATE.name, warning.unwrap_or_else(|| Finding::pass("within the limits")));
    }
    if let Some(warning) = tripped.finding {
        findings.add("breaker", warning);
    }
    if let Some(purse) = portion.spends {
        findings.add("budget", purse.spent(Effect::Warn, facts));
    }
    watch_for_loops(run, facts, seen, is_attempt && !tripped.in_outage, findings);
    // The call ran, so a halt that was already in force is no new refusal.
    if findings.gate() != "halt" {
        run.log_objection(facts, findings);
    }
    failure
}

fn watch_for_loops(
    run: &mut Run<'_>,
    facts: &Facts<'_>,
    seen: &Seen<'_>,
    counts: bool,
    findings: &mut Findings,
) {
    let is_on = facts.settings.loops.is_on();
    let halt = run.state.halts.check(facts).filter(|_| is_on);
    let found = run.state.agents.enter(facts, |agent| {
        if !seen.result.was_aborted() {
            agent.observed_turn = agent.observed_turn.max(Some(facts.turn));
        }
        if is_on && counts && halt.is_none() { agent.watch.after(facts, seen) } else { None }
    });
    match (halt, found) {
        (Some(halt), _) => findings.add("halt", halt),
        (None, Some(found)) if found.effect == Effect::Halt => {
            findings.add("loop", run.halt(facts, found))
        }
        (None, Some(found)) => findings.add("loop", found),
        (None, None) if is_on => findings.add("loop", Finding::pass("nothing repeats")),
        (None, None) => {}
    }
}
