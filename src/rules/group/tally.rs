//! What all the runs of a group have used of one limit or budget.
//!
//! It does not know who took what: each run keeps its own receipts. So its size does not grow with
//! the number of runs or of calls in flight, and a busy one stays cheap to rewrite.

use serde::{Deserialize, Serialize};

use crate::base::Window;
use crate::base::decimal::Decimal;

/// Past this many entries, a share ends at the next of this many steps of its window. It then
/// counts a little too long, and never too short.
const WINDOW_STEPS: u64 = 64;
/// A blob outlives its window by this much, for the machines whose clocks are behind.
const GRACE_MS: u64 = 60_000;
const NEVER: u64 = u64::MAX;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// The latest time that it has seen. It never goes back, so no window opens twice.
    clock_ms: u64,
    /// Amounts by when they stop counting, soonest first.
    entries: Vec<(u64, Decimal)>,
    /// When the last of its shares ends, given back or not. 0 before the first.
    last_end_ms: u64,
    /// How many shares there have been.
    taken: u32,
    /// The latest that came back, since a store's client may send a commit twice.
    returned: Window<u32, 16>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Take {
    pub(crate) amount: Decimal,
    /// Absent: it is counted whether it fits or not.
    pub(crate) max: Option<Decimal>,
    pub(crate) within_ms: Option<u64>,
    pub(crate) now_ms: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Share {
    number: u32,
    end_ms: u64,
    amount: Decimal,
}

impl Tally {
    pub(crate) fn used(&self, now_ms: u64) -> Decimal {
        let counted = self.entries.iter().filter(|(end, _)| *end > now_ms.max(self.clock_ms));
        counted.fold(Decimal::ZERO, |sum, (_, amount)| sum.plus(*amount))
    }

    /// How long until no more than `most` is used, if waiting gets there.
    pub(crate) fn wait_for(&self, most: Decimal, now_ms: u64) -> Option<u64> {
        let mut ends = self.entries.iter().map(|(end, _)| *end).filter(|end| *end != NEVER);
        ends.find(|end| self.used(*end) <= most).map(|end| end.saturating_sub(now_ms))
    }

    pub(super) fn take(&mut self, take: &Take) -> Option<Share> {
        let Take { amount, max, within_ms, now_ms } = *take;
        if max.is_some_and(|max| self.used(now_ms).plus(amount) > max) {
            return None;
        }
        let now_ms = now_ms.max(self.clock_ms);
        self.clock_ms = now_ms;
        self.entries.retain(|(end, _)| *end > now_ms);
        let is_crowded = self.entries.len() as u64 >= WINDOW_STEPS;
        let end_ms = within_ms.and_then(|window| {
            let step = if is_crowded { window.div_ceil(WINDOW_STEPS) } else { 1 };
            now_ms.checked_add(window)?.checked_next_multiple_of(step)
        });
        let end_ms = end_ms.unwrap_or(NEVER);
        let place = self.entries.partition_point(|(end, _)| *end < end_ms);
        match self.entries.get_mut(place).filter(|(end, _)| *end == end_ms) {
            Some((_, sum)) => *sum = sum.plus(amount),
            None => self.entries.insert(place, (end_ms, amount)),
        }
        self.last_end_ms = self.last_end_ms.max(end_ms);
        self.taken = self.taken.wrapping_add(1);
        Some(Share { number: self.taken, end_ms, amount })
    }

    pub(super) fn give_back(&mut self, share: Share) {
        if let Some((_, sum)) = self.entries.iter_mut().find(|(end, _)| *end == share.end_ms)
            && !self.returned.iter().any(|number| number == share.number)
        {
            *sum = sum.minus(share.amount);
            self.returned.push(share.number);
        }
    }

    /// When the blob may be forgotten, and how long after its last share that is.
    pub(crate) fn expiry(&self) -> Option<(u64, u64)> {
        let at_ms = self.last_end_ms.checked_add(GRACE_MS).filter(|_| self.last_end_ms != 0)?;
        Some((at_ms, at_ms.saturating_sub(self.clock_ms)))
    }
}
