//! The loop rules. Each one counts, in the window, how far a call has gone down one kind of loop.
//!
//! The same rules serve `decide`, about a call to come, and `record`, about the step just added.

use super::cycle::trailing_cycle;
use super::settings::LoopSettings;
use super::step::{Marks, Step};
use super::window::{Steps, latest};

/// How far past its limit a loop may go by changing its approach each time.
const OVERRUN: u32 = 2;
/// The further repeats for a call that moves one step. A list or a page takes about a dozen.
const MORE_FOR_MOVES: u32 = 12;
/// The further repeats for a call that works a control, so that the eighth press is still stopped.
const MORE_FOR_PRESSES: u32 = 4;
/// The further stale turns before a call is refused that has never been made.
const MORE_FOR_NEW_RANGES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Cycle { period: u32 },
    SameResult,
    SameFailure,
    SameError,
    UnchangedOutcome,
    InTurn,
    Stall,
    Polling,
    Misses,
    Stale,
    Rereading,
    SameReply,
    SameParagraph,
    EmptyPromises,
}

/// What one rule has counted.
#[derive(Clone, Debug)]
pub(super) struct Tally {
    pub(super) kind: Kind,
    pub(super) count: u32,
    pub(super) limit: u32,
    /// The steps that take part, oldest first.
    pub(super) steps: Vec<Step>,
    /// The call may run even at the limit, since it could be the way out.
    pub(super) excused: bool,
}

impl Tally {
    pub(super) fn refuses(&self) -> bool {
        self.count >= self.limit && !self.excused
    }

    /// Whether the loop goes on although every call in it looks like a way out.
    pub(super) fn overruns(&self) -> bool {
        self.count >= self.limit.saturating_add(OVERRUN)
    }
}

/// What the rules look at.
pub(super) struct View<'a> {
    pub(super) settings: &'a LoopSettings,
    pub(super) steps: &'a Steps,
    pub(super) call: Step,
    /// The turn that is being decided. Its own results do not count against the rest of it.
    pub(super) open_turn: Option<u32>,
    /// The last refusal was obeyed, and nothing has run since.
    pub(super) obeyed: bool,
    /// There has been news since the last refusal, and no repeat since the news.
    pub(super) reprieved: bool,
    pub(super) polls: u32,
    pub(super) misses: u32,
    /// Whether the call differs only in its numbers from one that showed nothing but old lines.
    pub(super) rereads: &'a dyn Fn() -> bool,
}

type Rule = fn(&View<'_>) -> Option<Tally>;

/// From the most to the least specific, since the first that objects names the loop.
const RULES: [Rule; 9] =
    [cycle, same_result, same_error, unchanged_outcome, in_turn, stall, misses, stale, rereading];

impl View<'_> {
    /// The tally that matters most, if any is near its limit.
    pub(super) fn worst(&self) -> Option<Tally> {
        let mut worst: Option<Tally> = None;
        for tally in RULES.iter().filter_map(|rule| rule(self)) {
            worst = Some(match worst {
                Some(first) if first.refuses() || !tally.refuses() => first,
                // A cycle describes the loop best, whichever of its calls reaches a limit first.
                Some(first @ Tally { kind: Kind::Cycle { .. }, .. }) => {
                    Tally { limit: first.count, excused: false, ..first }
                }
                _ => tally,
            });
        }
        worst
    }

    /// A tally of the steps that pass `test`, if `count` is near `limit`.
    fn tally(
        &self,
        kind: Kind,
        count: u32,
        limit: Option<u32>,
        test: &dyn Fn(&Step) -> bool,
    ) -> Option<Tally> {
        let limit = limit.filter(|limit| count >= warning_at(*limit))?;
        let steps = self.steps.iter().filter(test).collect();
        Some(Tally { kind, count, limit, steps, excused: false })
    }

    fn is_closed(&self, step: &Step) -> bool {
        Some(step.turn) != self.open_turn
    }

    /// The call's last run in an earlier turn, and the marks of the steps since.
    fn last_run(&self) -> Option<(Step, Marks)> {
        latest(self.steps, |step| step.call == self.call.call && self.is_closed(step))
    }

    /// Whether the call is more of what `tally` counted: one of its calls again, or one more
    /// variation on an approach that has been varied in vain.
    fn continues(&self, tally: &Tally) -> bool {
        let any = |test: &dyn Fn(&Step) -> bool| tally.steps.iter().any(test);
        if any(&|step| step.call == self.call.call) {
            return true;
        }
        // After a refusal, a call that differs in more than its values gets one try.
        if self.obeyed && !any(&|step| step.outline == self.call.outline) {
            return false;
        }
        let varied =
            || tally.steps.iter().filter(|it| it.is(Marks::REWORDED) && it.tool == self.call.tool);
        let Some(last) = varied().next_back() else { return false };
        let with = |approach| varied().filter(|step| step.approach == approach).count();
        with(self.call.approach) > 0 || (tally.overruns() && with(last.approach) == 1)
    }
}

/// About three quarters of the limit, and never the first time.
pub(super) fn warning_at(limit: u32) -> u32 {
    limit.saturating_sub((limit / 4).max(1)).max(2)
}

/// The turns of `steps`, each once.
pub(super) fn turns(steps: &[Step]) -> Vec<u32> {
    let mut turns = Vec::with_capacity(steps.len());
    for step in steps {
        if !turns.contains(&step.turn) {
            turns.push(step.turn);
        }
    }
    turns
}

/// A round of calls that has come out the same twice will come out the same again.
fn cycle(view: &View<'_>) -> Option<Tally> {
    let limit = view.settings.cycle_laps.0?;
    let stale = view.steps.iter().rev().take_while(|step| !step.is(Marks::FRESH));
    let stale: Vec<Step> = stale.filter(|step| view.is_closed(step)).collect();
    let stale_turns = turns(&stale).len();
    if stale_turns < 2 {
        return None;
    }
    let closed: Vec<Step> = view.steps.iter().filter(|step| view.is_closed(step)).collect();
    let order = turns(&closed);
    // A sum, so that the order of a turn's results does not matter.
    let digest = |turn: &u32| {
        let of_turn = closed.iter().filter(|step| step.turn == *turn);
        of_turn.fold(0, |sum: u64, step| {
            let call = if step.is(Marks::FAILED) && step.answer != 0 {
                step.tool.into()
            } else {
                step.call
            };
            sum.wrapping_add(u64::from(call) << 32 | u64::from(step.answer))
        })
    };
    let found = trailing_cycle(&order.iter().map(digest).collect::<Vec<_>>())?;
    let period = found.period;
    // Only the first lap may have brought anything new.
    let laps = (stale_turns as u32).checked_div(period)?.saturating_add(1).min(found.repeats);
    if period == 1 || stale.iter().any(|step| step.is(Marks::MISS)) {
        return None;
    }
    let inside = order.get(order.len().saturating_sub(laps.saturating_mul(period) as usize)..)?;
    view.tally(Kind::Cycle { period }, laps, Some(limit), &|step| inside.contains(&step.turn))
        .filter(|tally| view.continues(tally))
}

/// When nothing has changed, the same call gets the same result.
fn same_result(view: &View<'_>) -> Option<Tally> {
    let (last, _) = view.last_run().filter(|(_, since)| !since.intersects(Marks::FRESH))?;
    let same = |step: &Step| step.call == last.call && step.answer == last.answer;
    let (count, settings) = (last.repeats.into(), view.settings);
    // An error is not this call's own if the call has worked before, or other tools get it too.
    let doubts = |step: Step| {
        if step.is(Marks::FAILED) {
            step.answer == last.answer && step.tool != last.tool
        } else {
            step.call == last.call
        }
    };
    let failure = (settings.same_failure.0.filter(|_| last.is(Marks::LASTING)))
        .map(|limit| limit.saturating_add(view.steps.iter().any(doubts).into()));
    // A blank result hides that nothing happened, so it takes one more try to find out. The
    // receipt for a step hides that something did.
    let more = if last.is(Marks::MOVE) {
        MORE_FOR_MOVES
    } else if last.is(Marks::PRESS) {
        MORE_FOR_PRESSES
    } else {
        (last.answer == 0).into()
    };
    let result = settings.same_result.0.map(|it| it.saturating_add(more));
    view.tally(Kind::SameFailure, count, failure, &same)
        .or_else(|| view.tally(Kind::SameResult, count, result, &same))
        // Looking twice is common and harmless, so only a third look is warned of.
        .filter(|tally| view.open_turn.is_some() || tally.count > 2 || tally.refuses())
}

/// An error that stays the same under different arguments is not about those arguments.
fn same_error(view: &View<'_>) -> Option<Tally> {
    let limit = view.settings.same_error.0?;
    let succeeded = |step: &Step| {
        step.is(Marks::WORK | Marks::WAIT) || (step.is(Marks::NEWS) && !step.is(Marks::FAILED))
    };
    let recent = view.steps.iter().rev().take_while(|step| !succeeded(step));
    let failures = recent
        .filter(|step| step.is(Marks::FAILED) && !step.is(Marks::MISS) && view.is_closed(step));
    let answer = failures.clone().find(|step| step.tool == view.call.tool)?.answer;
    let mut steps: Vec<Step> = failures.filter(|step| step.answer == answer).collect();
    steps.reverse();
    let count = turns(&steps).len() as u32;
    if count < warning_at(limit) || !steps.iter().any(|step| step.is(Marks::REWORDED)) {
        return None;
    }
    excuse_others(view, Tally { kind: Kind::SameError, count, limit, steps, excused: false })
}

/// Changes that leave a failure exactly as it was are not reaching its cause.
fn unchanged_outcome(view: &View<'_>) -> Option<Tally> {
    let (last, _) = view.last_run().filter(|(last, since)| {
        last.is(Marks::BAD) && !since.intersects(Marks::WAIT | Marks::ADVANCE)
    })?;
    let same = |step: &Step| step.call == last.call && step.answer == last.answer;
    let limit = view.settings.unchanged_outcome.0.filter(|_| last.outcomes > last.repeats);
    let tally = view.tally(Kind::UnchangedOutcome, last.outcomes.into(), limit, &same)?;
    Some(Tally { excused: view.reprieved, ..tally })
}

/// A turn counts once, but is no licence to repeat without end.
fn in_turn(view: &View<'_>) -> Option<Tally> {
    let again = |step: &Step| step.turn == view.call.turn && step.is(Marks::REPEAT);
    let stale = view.steps.iter().rev().take_while(|step| !step.is(Marks::FRESH)).filter(again);
    // A batch that was sent before is for the other rules.
    let copies = stale.clone().filter(|step| step.call == view.call.call).count();
    let count = if copies >= 2 { stale.count() as u32 } else { 0 };
    view.tally(Kind::InTurn, count, view.settings.repeats_in_turn.0, &again)
}

/// An agent that mostly gets what it has already seen is not learning, in whatever order it asks.
fn stall(view: &View<'_>) -> Option<Tally> {
    let limit = view.settings.stall_points.0?;
    let (mut count, mut start, mut lifted) = (0u32, 0, false);
    for (index, step) in view.steps.iter().enumerate() {
        if count == 0 {
            start = index;
        }
        if step.points > 0 && view.is_closed(&step) {
            count = count.saturating_add(step.points.into()).min(limit.saturating_add(OVERRUN));
            lifted = false;
        } else if step.is(Marks::FRESH) {
            count = count.saturating_sub(u32::from(step.is(Marks::NEWS | Marks::WAIT)));
            lifted = true;
        }
    }
    if lifted || count < warning_at(limit) {
        return None;
    }
    let steps = view
        .steps
        .iter()
        .skip(start)
        .filter(|step| step.is(Marks::REPEAT | Marks::REWORDED))
        .collect();
    excuse_others(view, Tally { kind: Kind::Stall, count, limit, steps, excused: false })
}

/// Evidence adds up over turns that bring no new line. Once there is enough, a call is refused if
/// its last run was one of them and nothing has been done since that could change its answer.
fn stale(view: &View<'_>) -> Option<Tally> {
    let limit = view.settings.stale_turns.0?;
    let closed = || view.steps.iter().filter(|step| view.is_closed(step));
    let mut runs = (closed().rev().take_while(|step| !step.may_change_answers()))
        .filter(|step| step.call == view.call.call)
        .take_while(|step| step.is(Marks::STALE));
    // After a result, the call's own step is there too, and a second look is not worth a warning.
    let last = runs.nth(view.open_turn.is_none().into())?;
    // Even a change that is made of old lines may mend a failure.
    let (_, since) = view.last_run()?;
    if last.is(Marks::BAD) && since.contains(Marks::WORK | Marks::NEWS) {
        return None;
    }

    let (mut count, mut steps) = (0_u32, Vec::<Step>::new());
    for step in closed() {
        if step.is(Marks::STALE) && !step.is(Marks::RECHECK) {
            let is_new_turn = steps.last().is_none_or(|other| other.turn != step.turn);
            count = count.saturating_add(is_new_turn.into()).min(limit.saturating_add(OVERRUN));
            steps.push(step);
        } else if step.is_progress() {
            count = count.saturating_sub(1);
        }
        if count == 0 {
            steps.clear();
        }
    }
    // One call that repeats exactly, and a cycle, have rules and limits of their own. A long row
    // of exact repeats that is neither is a second pass over many things.
    let row = || closed().rev().take(steps.len());
    let is_plain = row().all(|step| step.is(Marks::REPEAT))
        && (row().all(|step| step.call == last.call)
            || steps.len() > limit.saturating_mul(2) as usize
            || cycle(view).is_some());
    (count >= warning_at(limit) && !is_plain).then_some(Tally {
        kind: Kind::Stale,
        count,
        limit,
        steps,
        excused: false,
    })
}

/// Reading one thing in ever new ranges shows nothing, once all of it has been seen.
fn rereading(view: &View<'_>) -> Option<Tally> {
    let limit = view.settings.stale_turns.0?.saturating_add(MORE_FOR_NEW_RANGES);
    let is_reread = |step: &Step| {
        step.is(Marks::STALE) && !step.is(Marks::BAD) && step.outline == view.call.outline
    };
    let closed = view.steps.iter().rev().filter(|step| view.is_closed(step));
    let mut steps: Vec<Step> = closed.take_while(is_reread).collect();
    steps.reverse();
    let count = turns(&steps).len() as u32;
    // An agent that has obeyed may have chosen a part that it has not seen.
    (count >= warning_at(limit)
        && steps.iter().any(|step| step.is(Marks::NEWS))
        && (view.rereads)())
    .then_some(Tally { kind: Kind::Rereading, count, limit, steps, excused: view.obeyed })
}

/// A call that does not continue the loop is warned of only if it comes close.
fn excuse_others(view: &View<'_>, tally: Tally) -> Option<Tally> {
    let excused = !view.continues(&tally);
    let close = tally.steps.iter().any(|step| step.approach == view.call.approach);
    (!excused || close).then_some(Tally { excused, ..tally })
}

/// Looking up a list of ids is work, but guessing ids has no end.
fn misses(view: &View<'_>) -> Option<Tally> {
    let missed = |step: &Step| step.is(Marks::MISS) && step.outline == view.call.outline;
    view.tally(Kind::Misses, view.misses, view.settings.misses.0, &missed)
        .filter(|tally| !tally.steps.is_empty())
}

/// Waiting is not looping, but nothing is worth waiting for for ever. It replaces the other rules
/// for a call that is a poll.
pub(super) fn polling(view: &View<'_>) -> Option<Tally> {
    let asked = |step: &Step| step.is(Marks::WAIT) && step.outline == view.call.outline;
    view.tally(Kind::Polling, view.polls, view.settings.polls.0, &asked)
        .filter(|tally| !tally.steps.is_empty())
}
