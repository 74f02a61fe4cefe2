//! A policy fitted to a team's own runs.
//!
//! Logs are too large to cross into the engine at once, so the work has three stages, between
//! which the host replays the runs: `survey` reads one run for signs of traits, `candidates` gives
//! the policies to replay, and `fit` chooses among them and says what to expect.

mod fit;
mod traits;
mod wording;

pub(crate) use fit::{Trial, fit};
pub(crate) use traits::{Clue, Sample, survey};

/// The keys of `loops` that are fitted, each with what it counts.
const KEYS: [(&str, &str); 7] = [
    ("sameResult", "times that one call may get one result"),
    ("sameFailure", "times that one call may get one lasting failure"),
    ("sameError", "turns in which different calls may get one error"),
    ("unchangedOutcome", "times that a check may fail alike, whatever was changed"),
    ("cycleLaps", "laps of a round of calls with the same results"),
    ("stallPoints", "points for results that were seen before"),
    ("staleTurns", "turns that show no new line"),
];

/// Limits for [`KEYS`], from strict to off (0). They move together, because fitting each by itself
/// would take seven times the runs.
const LEVELS: [[u8; 7]; 8] = [
    [2, 2, 3, 4, 2, 4, 2],
    [3, 2, 4, 5, 3, 5, 2],
    [3, 2, 5, 6, 3, 8, 3],
    [4, 4, 6, 8, 4, 12, 5],
    [6, 6, 9, 12, 5, 18, 8],
    [10, 10, 14, 20, 6, 28, 14],
    [20, 20, 25, 30, 0, 40, 25],
    [0; 7],
];
const DEFAULT_LEVEL: usize = 2;

/// A policy for each level, with the traits that `clues` show. None stops a run that the one
/// before it lets pass.
pub(crate) fn candidates(clues: &[Clue]) -> Vec<String> {
    let policy = |limits| wording::policy(limits, &[], clues);
    LEVELS.iter().map(policy).collect()
}
