//! One call with its result, and what it taught the agent.
//!
//! A step is judged once, as it arrives, against the steps in the window. The rules then only
//! count marks.

use super::window::{Steps, latest};
use super::{intent, likeness, wording};
use crate::base::{hash, packed};
use crate::facts::{Facts, Observed};
use crate::model::Category;
use crate::shell::Script;
use crate::text;

/// A shorter answer (`0`, `no matches`) can honestly come from several questions.
const ANSWER_BYTES: usize = 80;
/// From a call that may change something, a shorter answer may be a mere receipt.
const RECEIPT_BYTES: usize = 400;

/// The result had not been seen before.
pub(super) const NEWS: u16 = 1;
/// The call had not been made before, and changed something.
pub(super) const WORK: u16 = 1 << 1;
/// The agent waited, so the world had time to change.
pub(super) const WAIT: u16 = 1 << 2;
/// The same call got the same result the last time.
pub(super) const REPEAT: u16 = 1 << 3;
/// A new call got a result that says the same as an earlier one.
pub(super) const REWORDED: u16 = 1 << 4;
/// One more id was tried, and was missing or already done.
pub(super) const MISS: u16 = 1 << 5;
pub(super) const FAILED: u16 = 1 << 6;
/// It failed in a way that waiting will not mend.
pub(super) const LASTING: u16 = 1 << 7;
/// It failed, or it reports failed checks.
pub(super) const BAD: u16 = 1 << 8;
/// Its result says "not yet".
pub(super) const PENDING: u16 = 1 << 9;
/// Work is getting somewhere, although some other call may go on failing as before.
pub(super) const ADVANCE: u16 = 1 << 10;
/// It moved one step in a direction, and got a bare receipt.
pub(super) const MOVE: u16 = 1 << 11;
/// It worked a control, and got a bare receipt.
pub(super) const PRESS: u16 = 1 << 12;
/// It worked, and showed no sign of having sent or made anything.
pub(super) const LOOK: u16 = 1 << 13;
/// After a step with one of these, an old call may well get a new answer.
pub(super) const FRESH: u16 = NEWS | WORK | WAIT;

packed! {
    pub(super) struct Step {
        pub(super) call: u32,
        /// The result less its volatile parts. 0 when it is blank.
        pub(super) answer: u32,
        /// The low half of the turn's number.
        pub(super) turn: u32,
        pub(super) tool: u8,
        pub(super) approach: u8,
        pub(super) outline: u16,
        pub(super) marks: u16,
        /// The result with its volatile parts.
        pub(super) verbatim: u8,
        /// Turns in which this call got this answer, with no fresh step in between.
        pub(super) repeats: u8,
        /// Turns in which this call got this answer, with no wait in between.
        pub(super) outcomes: u8,
        /// What it adds to a stall. Only one step of a turn has any.
        pub(super) points: u8,
    }
}

impl Step {
    pub(super) fn is(&self, marks: u16) -> bool {
        self.marks & marks != 0
    }

    /// A call whose result is not yet known.
    pub(super) fn planned(facts: &Facts<'_>) -> Self {
        Self { call: facts.identity().short(), turn: facts.turn as u32, ..Self::default() }
    }

    /// Adds the hashes by which different calls are compared.
    pub(super) fn described(self, facts: &Facts<'_>) -> Self {
        Self {
            tool: likeness::tool(facts) as u8,
            approach: likeness::approach(facts) as u8,
            outline: likeness::outline(facts),
            ..self
        }
    }

    /// Judges a result against `steps`. `waited` is asked whether the call was a poll.
    pub(super) fn judge(
        steps: &Steps,
        facts: &Facts<'_>,
        observed: &Observed<'_>,
        waited: &dyn Fn(Self) -> bool,
    ) -> Self {
        let mut step = Self { repeats: 1, outcomes: 1, ..Self::planned(facts).described(facts) };
        step.answer = answer_of(observed);
        let ends = observed.text.as_bytes();
        step.verbatim = hash::quick(ends.get(..1024).unwrap_or(ends)) as u8;
        if let Some(diagnosis) = observed.diagnosis {
            let lasting = diagnosis.category != Category::TransientRetryable;
            step.marks = FAILED | BAD | if lasting { LASTING } else { 0 };
        }

        let same_answer =
            |other: &Self| other.answer == step.answer && other.is(FAILED) == step.is(FAILED);
        let same_call = latest(steps, |other| other.call == step.call);
        let twins = || steps.iter().filter(|other| other.call == step.call && same_answer(other));
        let answered = latest(steps, same_answer);
        match (same_call, answered) {
            (Some((last, since)), Some(_)) if twins().next().is_some() => {
                let counted = twins().any(|twin| twin.turn == step.turn);
                step.repeat(last, since, !counted, facts, observed);
            }
            // An answer that this call has not had is news, even a blank one.
            (Some(_), _) => step.marks |= NEWS,
            (None, _) if step.answer == 0 => {}
            (None, Some((last, _))) => step.compare(last, steps, facts, observed),
            (None, None) => step.marks |= NEWS,
        }
        let changed_nothing = observed.result.changed_files.as_ref().is_some_and(Vec::is_empty);
        if observed.is_change && !changed_nothing && !step.is(REPEAT | REWORDED) {
            step.marks |= WORK;
        }
        let unseen = answered.is_none() && step.answer != 0;
        if unseen
            && steps.iter().any(|other| other.is(BAD))
            && step.advances(steps, facts, observed)
        {
            step.marks |= ADVANCE;
        }
        if !step.is(NEWS | WORK) && waited(step) {
            step = Self { marks: step.marks | WAIT, repeats: 1, outcomes: 1, points: 0, ..step };
        }
        let scored = |other: Self| {
            other.turn == step.turn && (other.points > 0 || other.answer == step.answer)
        };
        if step.points > 0 && steps.iter().any(scored) {
            step.points = 0;
        }
        step
    }

    /// Whether a new answer shows progress: a check fails differently, a call moves on with no edit
    /// to explain it, or a command that changes something goes to its next item. Reading back one's
    /// own edit shows none.
    fn advances(&self, steps: &Steps, facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
        let rerun = latest(steps, |other| other.call == self.call).is_some_and(|(_, since)| {
            since & WORK == 0 || self.is(FAILED) || reports_failures(facts, observed)
        });
        // A lone word in `command` may be the verb of an editor, and no shell line.
        rerun
            || (self.is(WORK)
                && facts.script().is_some_and(|script| script.source().contains(' '))
                && steps.iter().any(|other| other.outline == self.outline))
    }

    /// The call has had this answer before. `last` is its latest run.
    fn repeat(
        &mut self,
        last: Self,
        since: u16,
        strike: bool,
        facts: &Facts<'_>,
        observed: &Observed<'_>,
    ) {
        self.marks |= REPEAT;
        // A send that answers "queued" has a fresh id, and is neither a poll nor a key press.
        let (text, copy) = (observed.text, last.verbatim == self.verbatim);
        if self.is(FAILED) || reports_failures(facts, observed) {
            self.marks |= BAD | if wording::says_not_yet(text) { PENDING } else { 0 };
        } else if ((copy || facts.is_read_only()) && wording::says_pending(text))
            || wording::says_not_yet(text)
            || intent::asks_for_status(facts)
        {
            self.marks |= PENDING;
        } else if copy && text.len() < RECEIPT_BYTES && !facts.is_read_only() {
            if intent::moves(facts) {
                self.marks |= MOVE;
            } else if intent::presses(facts) {
                self.marks |= PRESS;
            }
        }
        if !self.is(BAD)
            && (facts.is_read_only() || (copy && self.answer != 0 && !intent::sends(facts)))
        {
            self.marks |= LOOK;
        }
        if last.answer == self.answer && last.is(FAILED) == self.is(FAILED) {
            if since & FRESH == 0 {
                self.repeats = last.repeats.saturating_add(strike.into());
            }
            if since & (WAIT | ADVANCE) == 0 {
                self.outcomes = last.outcomes.saturating_add(strike.into());
            }
        }
        // Checking again after a change is what one should do, and a second look is free.
        if strike && since & (WORK | WAIT) == 0 && !self.is(MOVE | PRESS) {
            self.points = if self.is(BAD) { 2 } else { u8::from(last.is(REPEAT)) };
        }
    }

    /// A different call, `last`, has had this answer before.
    fn compare(&mut self, last: Self, steps: &Steps, facts: &Facts<'_>, observed: &Observed<'_>) {
        let (text, next_item) = (observed.text, last.outline == self.outline);
        // Once a call of this shape has been accepted, it is the item that cannot be processed.
        let unfit = || {
            observed.result.http_status == Some(422)
                && steps.iter().any(|step| step.outline == self.outline && !step.is(FAILED))
        };
        if self.is(FAILED) && next_item && (is_about_the_item(facts, observed) || unfit()) {
            self.marks |= MISS;
            return;
        }
        let copy_of = |bytes| text.len() >= bytes && last.verbatim == self.verbatim;
        let changed = observed.result.changed_files.as_ref().is_some_and(|files| !files.is_empty());
        let is_content = |bytes| copy_of(bytes) && !next_item && !changed;
        let points = if self.is(FAILED)
            || is_content(if facts.is_read_only() { ANSWER_BYTES } else { RECEIPT_BYTES })
            || ((copy_of(ANSWER_BYTES) || !next_item) && reports_failures(facts, observed))
            || wording::says_denied(text)
        {
            2
        } else if is_content(0) && facts.is_read_only() && !found_nothing(observed) {
            1
        } else {
            return;
        };
        self.marks |= REWORDED;
        // An error that comes now and then, from a tool that works in between, is no stall.
        let worked =
            |step: &Self| step.tool == self.tool && step.is(NEWS | WORK) && !step.is(FAILED);
        let excused = (steps.iter().rev().take_while(|step| step.answer != self.answer))
            .any(|step| step.is(WAIT) || (self.is(FAILED) && worked(&step)));
        self.points = if excused { 0 } else { points };
    }
}

/// A failure with no text is known by its numbers. The files that a call changed are part of its
/// answer.
fn answer_of(observed: &Observed<'_>) -> u32 {
    let numbers = || {
        let (exit, http) = (observed.result.exit_code, observed.result.http_status);
        let number = exit.or(http.map(i64::from)).unwrap_or(0);
        observed.diagnosis.map(|_| hash::quick(number.to_le_bytes()))
    };
    let signature = observed.diagnosis.and_then(|diagnosis| diagnosis.signature);
    let said = signature.or_else(|| text::fingerprint(observed.text)).or_else(numbers);
    let files =
        observed.result.changed_files.iter().flatten().filter(|_| observed.diagnosis.is_none());
    let all = files.fold(said, |sum, file| Some(sum.unwrap_or(0).wrapping_add(hash::quick(file))));
    all.map_or(0, |hash| hash as u32 | 1)
}

/// A test runner that has the line to itself and exits 0 has passed, whatever its tests are called.
/// And a read only quotes what a file says.
fn reports_failures(facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
    let alone = |script: &Script<'_>| {
        script.commands().iter().filter(|command| command.program() != "cd").count() == 1
    };
    let passed = || {
        observed.result.exit_code == Some(0)
            && !observed.is_change
            && facts.script().is_some_and(alone)
    };
    wording::reports_failures(observed.text) && !facts.is_read_only() && !passed()
}

/// Hosts put words in place of an empty result, and it still says nothing about progress. An exit
/// code of 1 that is no failure means "no match".
fn found_nothing(observed: &Observed<'_>) -> bool {
    observed.result.exit_code == Some(1) || wording::says_empty(observed.text)
}

/// Whether a failure is an answer about the item that was asked for, and not about the asking.
fn is_about_the_item(facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
    match observed.result.http_status {
        Some(404 | 409 | 410) => true,
        None if observed.text.is_empty() => true,
        _ => {
            wording::says_missing(observed.text)
                || wording::says_done_already(observed.text)
                || likeness::names_its_id(facts, observed.text)
        }
    }
}
