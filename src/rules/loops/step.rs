//! One call with its result, and what it taught the agent.
//!
//! A step is judged once, as it arrives, against the steps in the window. The rules then only
//! count marks.

use super::sketch::Sketch;
use super::window::{Steps, latest};
use super::{intent, likeness, novelty, wording};
use crate::base::{hash, pack_flags, packed};
use crate::facts::{Facts, Observed, checks};
use crate::model::Category;
use crate::shell::Script;
use crate::{failure, text};

/// A shorter answer (`0`, `no matches`) can honestly come from several questions.
const ANSWER_BYTES: usize = 80;
/// From a call that may change something, a shorter answer may be a mere receipt.
const RECEIPT_BYTES: usize = 400;
/// A fresh id or time in a result shows within this much of its start.
const VERBATIM_BYTES: usize = 1024;
/// A call that only hands work in has returned by then.
const BLOCKED_MS: f64 = 5000.0;
/// The points for a known failure or a rewording, which say twice as much as a third look.
const FUTILE_POINTS: u8 = 2;

bitflags::bitflags! {
    /// What is known of a step. Each bit is stored, so its meaning is fixed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Marks: u16 {
        /// The result had not been seen before.
        const NEWS = 1;
        /// The call had not been made before, and changed something.
        const WORK = 1 << 1;
        /// The agent waited, so the world had time to change.
        const WAIT = 1 << 2;
        /// The same call got the same result the last time.
        const REPEAT = 1 << 3;
        /// A new call got a result that says the same as an earlier one.
        const REWORDED = 1 << 4;
        /// One more id was tried, and was missing or already done.
        const MISS = 1 << 5;
        const FAILED = 1 << 6;
        /// It failed in a way that waiting will not mend.
        const LASTING = 1 << 7;
        /// It failed, or it reports failed checks.
        const BAD = 1 << 8;
        /// Its result says "not yet".
        const PENDING = 1 << 9;
        /// Work is getting somewhere, although some other call may go on failing as before.
        const ADVANCE = 1 << 10;
        /// It moved one step in a direction, or through a file, and got a bare receipt.
        const MOVE = 1 << 11;
        /// It worked a control, and got a bare receipt.
        const PRESS = 1 << 12;
        /// It worked, and showed no sign of having sent or made anything.
        const LOOK = 1 << 13;
        /// By the sketch, neither the call nor its result held anything new.
        const STALE = 1 << 14;
        /// It is stale, but it checked a failure again after a change, as one should.
        const RECHECK = 1 << 15;
        /// After a step with one of these, an old call may well get a new answer.
        const FRESH = Self::NEWS.bits() | Self::WORK.bits() | Self::WAIT.bits();
    }
}

pack_flags!(Marks: u16);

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
        pub(super) marks: Marks,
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
    pub(super) fn is(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    /// Whether it brought news or did work, by the sketch too.
    pub(super) fn is_progress(&self) -> bool {
        self.is(Marks::NEWS | Marks::WORK) && !self.is(Marks::STALE)
    }

    /// Whether a call that was stale before it may answer differently after it.
    pub(super) fn may_change_answers(&self) -> bool {
        self.is(Marks::WORK | Marks::WAIT) && !self.is(Marks::STALE)
    }

    /// A call whose result is not yet known.
    pub(super) fn planned(facts: &Facts<'_>) -> Self {
        Self { call: likeness::call(facts).short(), turn: facts.turn as u32, ..Self::default() }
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
        sketch: Option<&mut Sketch>,
        facts: &Facts<'_>,
        observed: &Observed<'_>,
        waited: &dyn Fn(Self) -> bool,
    ) -> Self {
        let mut step = Self { repeats: 1, outcomes: 1, ..Self::planned(facts).described(facts) };
        // A failure has been normalised for its signature already.
        let said = observed.text.trim();
        let has_signature = observed.diagnosis.is_some_and(|it| it.signature.is_some());
        let said = if has_signature { said.into() } else { text::normalise(said) };
        step.answer = answer_of(observed, &said);
        let ends = observed.text.as_bytes();
        step.verbatim = hash::quick(ends.get(..VERBATIM_BYTES).unwrap_or(ends)) as u8;
        if let Some(diagnosis) = observed.diagnosis {
            let lasting = diagnosis.category != Category::TransientRetryable;
            step.marks = Marks::FAILED | Marks::BAD;
            step.marks.set(Marks::LASTING, lasting);
        } else if observed.result.was_aborted() {
            step.marks = Marks::FAILED | Marks::BAD;
        }

        let same_answer = |other: &Self| {
            other.answer == step.answer && other.is(Marks::FAILED) == step.is(Marks::FAILED)
        };
        let same_call = latest(steps, |other| other.call == step.call);
        let twins = || steps.iter().filter(|other| other.call == step.call && same_answer(other));
        let answered = latest(steps, same_answer);
        match (same_call, answered) {
            (Some((last, since)), Some(_)) if twins().next().is_some() => {
                let counted = twins().any(|twin| twin.turn == step.turn);
                step.repeat(last, since, !counted, facts, observed);
            }
            // An answer that this call has not had is news, even a blank one.
            (Some(_), _) => step.marks |= Marks::NEWS,
            (None, _) if step.answer == 0 => {}
            (None, Some((last, _))) => step.compare(last, steps, facts, observed),
            (None, None) => step.marks |= Marks::NEWS,
        }
        let changed_nothing = observed.result.changed_files.as_ref().is_some_and(Vec::is_empty);
        // A host that gives no `cwd` shows a change of folder only by the `cd`.
        let is_work = (observed.is_change && !changed_nothing)
            || (observed.succeeded() && intent::changes_folder(facts));
        if is_work && !step.is(Marks::REPEAT | Marks::REWORDED) {
            step.marks |= Marks::WORK;
        }
        let unseen = answered.is_none() && step.answer != 0;
        if unseen
            && steps.iter().any(|other| other.is(Marks::BAD))
            && step.advances(steps, facts, observed)
        {
            step.marks |= Marks::ADVANCE;
        }
        let is_stale = sketch
            .is_some_and(|sketch| novelty::is_stale(sketch, steps, step, &said, facts, observed));
        step.marks.set(Marks::STALE, is_stale);
        if !step.is_progress() && waited(step) {
            let marks = (step.marks | Marks::WAIT).difference(Marks::STALE);
            step = Self { marks, repeats: 1, outcomes: 1, points: 0, ..step };
        }
        if step.marks.contains(Marks::STALE | Marks::BAD) && same_call.is_some() {
            let mut since = steps.iter().rev().take_while(|other| other.call != step.call);
            step.marks.set(Marks::RECHECK, since.any(|other| other.may_change_answers()));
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
            !since.intersects(Marks::WORK)
                || self.is(Marks::FAILED)
                || reports_failure(facts, observed)
        });
        // A lone word in `command` may be the verb of an editor, and no shell line.
        rerun
            || (self.is(Marks::WORK)
                && facts.script().is_some_and(|script| script.source().contains(' '))
                && steps.iter().any(|other| other.outline == self.outline))
    }

    /// The call has had this answer before. `last` is its latest run.
    fn repeat(
        &mut self,
        last: Self,
        since: Marks,
        is_new_turn: bool,
        facts: &Facts<'_>,
        observed: &Observed<'_>,
    ) {
        self.marks |= Marks::REPEAT;
        // A send that answers "queued" has a fresh id, and is neither a poll nor a key press.
        let (text, copy) = (observed.text, last.verbatim == self.verbatim);
        if self.is(Marks::FAILED) || reports_failure(facts, observed) {
            self.marks |= Marks::BAD;
            self.marks.set(Marks::PENDING, fails_for_now(facts, observed));
        } else if is_under_way(facts, observed, copy) {
            self.marks |= Marks::PENDING;
        } else if intent::replaces_what_it_finds(facts) {
            // Each success uses up one occurrence, so the call ends by itself, if it is believed.
            match observed.result.changed_files.as_deref() {
                Some([]) => {}
                Some(_) => self.marks |= Marks::MOVE,
                None => self.marks |= Marks::PRESS,
            }
        } else if copy && text.len() < RECEIPT_BYTES && !facts.is_read_only() {
            if intent::moves(facts) {
                self.marks |= Marks::MOVE;
            } else if intent::presses(facts) {
                self.marks |= Marks::PRESS;
            }
        }
        if !self.is(Marks::BAD)
            && (facts.is_read_only() || (copy && self.answer != 0 && !intent::sends(facts)))
        {
            self.marks |= Marks::LOOK;
        }
        if last.answer == self.answer && last.is(Marks::FAILED) == self.is(Marks::FAILED) {
            if !since.intersects(Marks::FRESH) {
                self.repeats = last.repeats.saturating_add(is_new_turn.into());
            }
            if !since.intersects(Marks::WAIT | Marks::ADVANCE) {
                self.outcomes = last.outcomes.saturating_add(is_new_turn.into());
            }
        }
        // Checking again after a change is what one should do, and a second look is free.
        if is_new_turn
            && !since.intersects(Marks::WORK | Marks::WAIT)
            && !self.is(Marks::MOVE | Marks::PRESS)
        {
            self.points =
                if self.is(Marks::BAD) { FUTILE_POINTS } else { u8::from(last.is(Marks::REPEAT)) };
        }
    }

    /// A different call, `last`, has had this answer before.
    fn compare(&mut self, last: Self, steps: &Steps, facts: &Facts<'_>, observed: &Observed<'_>) {
        let (text, next_item) = (observed.text, last.outline == self.outline);
        // Once a call of this shape has been accepted, it is the item that cannot be processed.
        let unfit = || {
            observed.result.http_status == Some(422)
                && steps.iter().any(|step| step.outline == self.outline && !step.is(Marks::FAILED))
        };
        if self.is(Marks::FAILED) && next_item && (is_about_the_item(facts, observed) || unfit()) {
            self.marks |= Marks::MISS;
            return;
        }
        let copy_of = |bytes| text.len() >= bytes && last.verbatim == self.verbatim;
        let changed = observed.result.has_changed_files();
        let is_content = |bytes| copy_of(bytes) && !next_item && !changed;
        let points = if self.is(Marks::FAILED)
            || is_content(if facts.is_read_only() { ANSWER_BYTES } else { RECEIPT_BYTES })
            || ((copy_of(ANSWER_BYTES) || !next_item) && reports_failure(facts, observed))
            || failure::says_denied(text)
        {
            FUTILE_POINTS
        } else if is_content(0) && facts.is_read_only() && !found_nothing(observed) {
            1
        } else {
            return;
        };
        self.marks |= Marks::REWORDED;
        // An error that comes now and then, from a tool that works in between, is no stall.
        let worked = |step: &Self| {
            step.tool == self.tool && step.is(Marks::NEWS | Marks::WORK) && !step.is(Marks::FAILED)
        };
        let excused = (steps.iter().rev().take_while(|step| step.answer != self.answer))
            .any(|step| step.is(Marks::WAIT) || (self.is(Marks::FAILED) && worked(&step)));
        self.points = if excused { 0 } else { points };
    }
}

/// Whether a failure says that what was asked about is still to come.
fn fails_for_now(facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
    let text = observed.text;
    // To a test runner that has ended, a pending test is a skipped one.
    let is_verdict = || observed.exit_code().is_some() && checks::is_check(facts);
    (wording::says_going_on(text, true) && (!is_verdict() || wording::says_unfinished(text)))
        || (intent::asks_for_status(facts)
            && (wording::says_accepted(text) || wording::says_not_up(text)))
}

/// Whether a call that worked has asked about work that goes on. With `copy`, it has no fresh id.
fn is_under_way(facts: &Facts<'_>, observed: &Observed<'_>, copy: bool) -> bool {
    let text = observed.text;
    let took_time = observed.result.duration_ms.is_some_and(|ms| ms >= BLOCKED_MS);
    let is_status = copy || facts.is_read_only();
    let is_begun = || {
        (observed.result.http_status == Some(202) || wording::names_a_phase(text))
            && !intent::hands_in(facts)
    };
    let says_so = (is_status && (wording::says_accepted(text) || is_begun()))
        || (wording::says_going_on(text, false) && (copy || !intent::sends(facts) || took_time));
    (says_so && !intent::reads_code(facts)) || intent::asks_for_status(facts)
}

/// A failure with no text is known by its numbers. The files that a call changed are part of its
/// answer.
fn answer_of(observed: &Observed<'_>, said: &str) -> u32 {
    let numbers = || {
        let (exit, http) = (observed.result.exit_code, observed.result.http_status);
        let number = exit.or(http.map(i64::from)).unwrap_or(0);
        observed.diagnosis.map(|_| hash::quick(number.to_le_bytes()))
    };
    let signature = observed.diagnosis.and_then(|diagnosis| diagnosis.signature);
    let said = signature.or_else(|| (!said.is_empty()).then(|| hash::quick(said))).or_else(numbers);
    let files =
        observed.result.changed_files.iter().flatten().filter(|_| observed.diagnosis.is_none());
    let all = files.fold(said, |sum, file| Some(sum.unwrap_or(0).wrapping_add(hash::quick(file))));
    all.map_or(0, |hash| hash as u32 | 1)
}

/// A test runner that has the line to itself and exits 0 has passed, whatever its tests are called.
/// And a read only quotes what a file says.
pub(super) fn reports_failure(facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
    let alone = |script: &Script<'_>| {
        script.commands().iter().filter(|command| command.program() != "cd").count() == 1
    };
    let passed = || {
        observed.exit_code() == Some(0) && !observed.is_change && facts.script().is_some_and(alone)
    };
    observed.reports_failure() && !facts.is_read_only() && !passed()
}

/// Hosts put words in place of an empty result, and it still says nothing about progress. An exit
/// code of 1 that is no failure means "no match".
fn found_nothing(observed: &Observed<'_>) -> bool {
    observed.exit_code() == Some(1) || wording::says_empty(observed.text)
}

/// Whether a failure is an answer about the item that was asked for, and not about the asking.
fn is_about_the_item(facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
    match observed.result.http_status {
        Some(404 | 409 | 410) => true,
        None if observed.text.is_empty() => true,
        _ => {
            wording::says_missing(observed.text)
                || wording::says_no_such_item(observed.text)
                || wording::says_unfit(observed.text)
                || likeness::names_its_id(facts, observed.text)
        }
    }
}
