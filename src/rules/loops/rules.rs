//! The loop rules. Each one counts, in the window, how far a call has gone down one kind of loop.
//!
//! The same rules serve `decide`, about a call to come, and `record`, about the step just added.

use super::cycle::trailing_cycle;
use super::settings::LoopSettings;
use super::step::{
    ADVANCE, BAD, FAILED, FRESH, LASTING, MISS, MOVE, NEWS, PRESS, REPEAT, REWORDED, Step, WAIT,
    WORK,
};
use super::window::{Steps, latest};

/// How far past its limit a loop may go by changing its approach each time.
const DODGES: u32 = 2;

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
        self.count >= self.limit.saturating_add(DODGES)
    }
}

/// What the rules look at.
pub(super) struct View<'a> {
    pub(super) settings: &'a LoopSettings,
    pub(super) steps: &'a Steps,
    pub(super) call: Step,
    /// The turn that is being decided. Its own results are no strikes against the rest of it.
    pub(super) open_turn: Option<u32>,
    /// The last refusal was obeyed, and nothing has run since.
    pub(super) obeyed: bool,
    /// There has been news since the last refusal, and no repeat since the news.
    pub(super) reprieved: bool,
    pub(super) polls: u32,
    pub(super) misses: u32,
}

type Rule = fn(&View<'_>) -> Option<Tally>;

/// From the most to the least specific, since the first that objects names the loop.
const RULES: [Rule; 7] =
    [cycle, same_result, same_error, unchanged_outcome, in_turn, stall, misses];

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
    fn last_run(&self) -> Option<(Step, u16)> {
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
            || tally.steps.iter().filter(|it| it.is(REWORDED) && it.tool == self.call.tool);
        let Some(last) = varied().next_back() else { return false };
        let with = |approach| varied().filter(|step| step.approach == approach).count();
        with(self.call.approach) > 0 || (tally.overruns() && with(last.approach) == 1)
    }
}

fn warning_at(limit: u32) -> u32 {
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
    let stale = view.steps.iter().rev().take_while(|step| !step.is(FRESH));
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
            let call =
                if step.is(FAILED) && step.answer != 0 { step.tool.into() } else { step.call };
            sum.wrapping_add(u64::from(call) << 32 | u64::from(step.answer))
        })
    };
    let found = trailing_cycle(&order.iter().map(digest).collect::<Vec<_>>())?;
    let period = found.period;
    // Only the first lap may have brought anything new.
    let laps = (stale_turns as u32).checked_div(period)?.saturating_add(1).min(found.repeats);
    if period == 1 || stale.iter().any(|step| step.is(MISS)) {
        return None;
    }
    let inside = order.get(order.len().saturating_sub(laps.saturating_mul(period) as usize)..)?;
    view.tally(Kind::Cycle { period }, laps, Some(limit), &|step| inside.contains(&step.turn))
        .filter(|tally| view.continues(tally))
}

/// When nothing has changed, the same call gets the same result.
fn same_result(view: &View<'_>) -> Option<Tally> {
    let (last, _) = view.last_run().filter(|(_, since)| since & FRESH == 0)?;
    let same = |step: &Step| step.call == last.call && step.answer == last.answer;
    let (count, settings) = (last.repeats.into(), view.settings);
    let failure = settings.same_failure.0.filter(|_| last.is(LASTING));
    // A blank result hides that nothing happened, so it takes one more try to find out. The
    // receipt for a step hides that something did.
    let more = if last.is(MOVE) {
        12
    } else if last.is(PRESS) {
        4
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
    let succeeded = |step: &Step| step.is(WORK | WAIT) || (step.is(NEWS) && !step.is(FAILED));
    let recent = view.steps.iter().rev().take_while(|step| !succeeded(step));
    let failures = recent.filter(|step| step.is(FAILED) && !step.is(MISS) && view.is_closed(step));
    let answer = failures.clone().find(|step| step.tool == view.call.tool)?.answer;
    let mut steps: Vec<Step> = failures.filter(|step| step.answer == answer).collect();
    steps.reverse();
    let count = turns(&steps).len() as u32;
    if count < warning_at(limit) || !steps.iter().any(|step| step.is(REWORDED)) {
        return None;
    }
    excuse_others(view, Tally { kind: Kind::SameError, count, limit, steps, excused: false })
}

/// Changes that leave a failure exactly as it was are not reaching its cause.
fn unchanged_outcome(view: &View<'_>) -> Option<Tally> {
    let (last, _) =
        view.last_run().filter(|(last, since)| last.is(BAD) && since & (WAIT | ADVANCE) == 0)?;
    let same = |step: &Step| step.call == last.call && step.answer == last.answer;
    let limit = view.settings.unchanged_outcome.0.filter(|_| last.outcomes > last.repeats);
    let tally = view.tally(Kind::UnchangedOutcome, last.outcomes.into(), limit, &same)?;
    Some(Tally { excused: view.reprieved, ..tally })
}

/// A turn is one strike, but not a licence to repeat without end.
fn in_turn(view: &View<'_>) -> Option<Tally> {
    let again = |step: &Step| step.turn == view.call.turn && step.is(REPEAT);
    let stale = view.steps.iter().rev().take_while(|step| !step.is(FRESH)).filter(again);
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
            count = count.saturating_add(step.points.into()).min(limit.saturating_add(DODGES));
            lifted = false;
        } else if step.is(FRESH) {
            count = count.saturating_sub(u32::from(step.is(NEWS | WAIT)));
            lifted = true;
        }
    }
    if lifted || count < warning_at(limit) {
        return None;
    }
    let steps = view.steps.iter().skip(start).filter(|step| step.is(REPEAT | REWORDED)).collect();
    excuse_others(view, Tally { kind: Kind::Stall, count, limit, steps, excused: false })
}

/// A call that does not continue the loop is warned of only if it comes close.
fn excuse_others(view: &View<'_>, tally: Tally) -> Option<Tally> {
    let excused = !view.continues(&tally);
    let close = tally.steps.iter().any(|step| step.approach == view.call.approach);
    (!excused || close).then_some(Tally { excused, ..tally })
}

/// Looking up a list of ids is work, but guessing ids has no end.
fn misses(view: &View<'_>) -> Option<Tally> {
    let missed = |step: &Step| step.is(MISS) && step.outline == view.call.outline;
    view.tally(Kind::Misses, view.misses, view.settings.misses.0, &missed)
        .filter(|tally| !tally.steps.is_empty())
}

/// Waiting is not looping, but nothing is worth waiting for for ever. It replaces the other rules
/// for a call that is a poll.
pub(super) fn polling(view: &View<'_>) -> Option<Tally> {
    let asked = |step: &Step| step.is(WAIT) && step.outline == view.call.outline;
    view.tally(Kind::Polling, view.polls, view.settings.polls.0, &asked)
        .filter(|tally| !tally.steps.is_empty())
}
