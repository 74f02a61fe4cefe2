//! Finding the cycle in which a sequence ends.

use serde::Serialize;

const LONGEST_PERIOD: usize = 8;

/// A cycle at the end of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cycle {
    /// The entries in one lap, from 1 to 8.
    pub period: u32,
    /// The whole laps, at least 2.
    pub repeats: u32,
}

/// Whether the last four entries go A, B, A, B, where A and B differ and neither is empty.
///
/// ```
/// assert!(curbline::detect_abab(&["plan", "edit", "undo", "edit", "undo"]));
/// assert!(!curbline::detect_abab(&["edit", "edit", "edit", "edit"]));
/// ```
pub fn detect_abab<S: AsRef<str>>(sequence: &[S]) -> bool {
    sequence.last_chunk::<4>().and_then(|last| detect_cycle(last)).is_some_and(|it| it.period == 2)
}

/// The cycle of period 1 to 8 in which `sequence` ends, if it has gone round at least twice.
/// Of several, the one that reaches furthest back wins, and then the shortest. An empty entry
/// stands for "not known" and equals nothing.
///
/// ```
/// let cycle = curbline::detect_cycle(&["ls", "read", "edit", "test", "read", "edit", "test"]);
/// assert_eq!(cycle.map(|cycle| (cycle.period, cycle.repeats)), Some((3, 2)));
/// assert_eq!(curbline::detect_cycle(&["read", "edit", "read"]), None);
/// ```
pub fn detect_cycle<S: AsRef<str>>(sequence: &[S]) -> Option<Cycle> {
    let entry = |index: usize| sequence.get(index).map(S::as_ref).filter(|it| !it.is_empty());
    find(sequence.len(), &|a, b| entry(a).is_some() && entry(a) == entry(b))
}

/// [`detect_cycle`] on hashes.
pub(crate) fn trailing_cycle(sequence: &[u64]) -> Option<Cycle> {
    find(sequence.len(), &|a, b| sequence.get(a) == sequence.get(b))
}

fn find(len: usize, same: &dyn Fn(usize, usize) -> bool) -> Option<Cycle> {
    let (mut best, mut furthest) = (None, 0);
    for period in 1..=LONGEST_PERIOD {
        let echoes = (period..len).rev().take_while(|&at| same(at, at.saturating_sub(period)));
        let reach = echoes.count().saturating_add(period);
        let laps = reach.checked_div(period).unwrap_or(0);
        if laps >= 2 && reach > furthest {
            furthest = reach;
            let repeats = u32::try_from(laps).unwrap_or(u32::MAX);
            best = Some(Cycle { period: period as u32, repeats });
        }
    }
    best
}
