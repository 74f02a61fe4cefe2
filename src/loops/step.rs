//! One call with its result, and what it taught the agent.
//!
//! A step is judged once, as it arrives, against the steps in the window. The rules then only
//! count marks.

use super::{likeness, wording};
use crate::facts::{Facts, Seen};
use crate::failure::Category;
use crate::hash;
use crate::state::{Window, packed};
use crate::text;

/// Six laps of the longest cycle.
pub(super) type Steps = Window<Step, 48>;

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
/// One more id was looked up and not found.
pub(super) const MISS: u16 = 1 << 5;
pub(super) const FAILED: u16 = 1 << 6;
/// It failed in a way that waiting will not mend.
pub(super) const LASTING: u16 = 1 << 7;
/// It failed, or it reports failed checks.
pub(super) const BAD: u16 = 1 << 8;
/// Its result says "not yet".
pub(super) const PENDING: u16 = 1 << 9;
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

/// The latest step that passes a test, and the marks of all the steps after it.
pub(super) fn latest(steps: &Steps, test: impl Fn(&Step) -> bool) -> Option<(Step, u16)> {
    let mut since = 0;
    for step in steps.iter().rev() {
        if test(&step) {
            return Some((step, since));
        }
        since |= step.marks;
    }
    None
}

impl Step {
    pub(super) fn is(&self, marks: u16) -> bool {
        self.marks & marks != 0
    }

    /// A call whose result is not yet known.
    pub(super) fn planned(facts: &Facts<'_>) -> Self {
        Self { call: facts.identity() as u32, turn: facts.turn as u32, ..Self::default() }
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

    /// Judges a result against `steps`. `waited` is asked whether the call was a poll, given
    /// whether its answer says "not yet".
    pub(super) fn judge(
        steps: &Steps,
        facts: &Facts<'_>,
        seen: &Seen<'_>,
        waited: &dyn Fn(bool) -> bool,
    ) -> Self {
        let mut step = Self { repeats: 1, outcomes: 1, ..Self::planned(facts).described(facts) };
        step.answer = answer_of(seen);
        let ends = seen.text.as_bytes();
        step.verbatim = hash::quick(ends.get(..1024).unwrap_or(ends)) as u8;
        if let Some(diagnosis) = seen.diagnosis {
            let lasting = diagnosis.category != Category::TransientRetryable;
            step.marks = FAILED | BAD | if lasting { LASTING } else { 0 };
        }

        let same_answer =
            |other: &Self| other.answer == step.answer && other.is(FAILED) == step.is(FAILED);
        let same_call = latest(steps, |other| other.call == step.call);
        let twins = || steps.iter().filter(|other| other.call == step.call && same_answer(other));
        match (same_call, latest(steps, same_answer)) {
            (Some((last, since)), Some(_)) if twins().next().is_some() => {
                let counted = twins().any(|twin| twin.turn == step.turn);
                step.repeat(last, since, !counted, facts, seen);
            }
            // An answer that this call has not had is news, even a blank one.
            (Some(_), _) => step.marks |= NEWS,
            (None, _) if step.answer == 0 => {}
            (None, Some((last, _))) => step.compare(last, steps, facts, seen),
            (None, None) => step.marks |= NEWS,
        }
        let changed_nothing = seen.result.changed_files.as_ref().is_some_and(Vec::is_empty);
        if seen.is_change && !changed_nothing && !step.is(REPEAT | REWORDED) {
            step.marks |= WORK;
        }
        if !step.is(NEWS | WORK) && waited(step.is(PENDING)) {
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

    /// The call has had this answer before. `last` is its latest run.
    fn repeat(&mut self, last: Self, since: u16, strike: bool, facts: &Facts<'_>, seen: &Seen<'_>) {
        self.marks |= REPEAT;
        if self.is(FAILED) || wording::reports_failures(seen.text) {
            self.marks |= BAD;
        } else if last.verbatim == self.verbatim || facts.is_read_only() {
            // A send that answers "queued" has a fresh id, and is no poll.
            self.marks |= if wording::says_pending(seen.text) { PENDING } else { 0 };
        }
        if last.answer == self.answer && last.is(FAILED) == self.is(FAILED) {
            if since & FRESH == 0 {
                self.repeats = last.repeats.saturating_add(strike.into());
            }
            if since & WAIT == 0 {
                self.outcomes = last.outcomes.saturating_add(strike.into());
            }
        }
        // Checking again after a change is what one should do, and a second look is free.
        if strike && since & (WORK | WAIT) == 0 {
            self.points = if self.is(BAD) { 2 } else { u8::from(last.is(REPEAT)) };
        }
    }

    /// A different call, `last`, has had this answer before.
    fn compare(&mut self, last: Self, steps: &Steps, facts: &Facts<'_>, seen: &Seen<'_>) {
        let (text, next_item) = (seen.text, last.outline == self.outline);
        if self.is(FAILED) && next_item && is_about_the_item(facts, seen) {
            self.marks |= MISS;
            return;
        }
        let copy_of = |bytes| text.len() >= bytes && last.verbatim == self.verbatim;
        let changed = seen.result.changed_files.as_ref().is_some_and(|files| !files.is_empty());
        let is_content = |bytes| copy_of(bytes) && !next_item && !changed;
        let points = if self.is(FAILED)
            || is_content(if facts.is_read_only() { ANSWER_BYTES } else { RECEIPT_BYTES })
            || ((copy_of(ANSWER_BYTES) || !next_item) && wording::reports_failures(text))
            || wording::says_denied(text)
        {
            2
        } else if is_content(0) && facts.is_read_only() {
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

/// A failure with no text is known by its numbers.
fn answer_of(seen: &Seen<'_>) -> u32 {
    let numbers = || {
        let (exit, http) = (seen.result.exit_code, seen.result.http_status);
        let number = exit.or(http.map(i64::from)).unwrap_or(0);
        seen.diagnosis.map(|_| hash::quick(number.to_le_bytes()))
    };
    text::fingerprint(seen.text).or_else(numbers).map_or(0, |hash| hash as u32 | 1)
}

/// Whether a failure is an answer about the item that was asked for, and not about the asking.
fn is_about_the_item(facts: &Facts<'_>, seen: &Seen<'_>) -> bool {
    match seen.result.http_status {
        Some(404 | 410) => true,
        None if seen.text.is_empty() => true,
        _ => wording::says_missing(seen.text) || likeness::names_its_id(facts, seen.text),
    }
}
