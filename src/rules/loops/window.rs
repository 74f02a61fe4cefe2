//! Which steps are remembered.
//!
//! The latest steps are enough for a cycle of single calls, but a large batch would push itself out
//! before it came round again. So the window stretches to hold the last batch.

use super::step::{Marks, Step};
use crate::base::Window;

/// Six laps of the longest cycle.
const USUAL: usize = 48;

pub(super) type Steps = Window<Step, 128>;

pub(super) fn remember(steps: &mut Steps, step: Step) {
    while steps.iter().len() >= USUAL {
        let previous = steps.iter().map(|other| other.turn).rfind(|turn| *turn != step.turn);
        let Some(oldest) = steps.iter().next() else { break };
        if oldest.turn == step.turn || Some(oldest.turn) == previous {
            // The new step carries on the counts of the one that it repeats.
            let repeated = |other: &Step| (other.call, other.answer) == (step.call, step.answer);
            steps.take(|other| other.turn != step.turn && repeated(other));
            break;
        }
        steps.take(|_| true);
    }
    steps.push(step);
}

/// The latest step that passes a test, and the marks of all the steps after it.
pub(super) fn latest(steps: &Steps, test: impl Fn(&Step) -> bool) -> Option<(Step, Marks)> {
    let mut since = Marks::empty();
    for step in steps.iter().rev() {
        if test(&step) {
            return Some((step, since));
        }
        since |= step.marks;
    }
    None
}
