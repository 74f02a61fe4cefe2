//! Verdicts that JavaScript has seen before.
//!
//! A run gets the same few verdicts over and over, and writing one out and parsing it costs more
//! than the decision. So a verdict crosses once, and after that as a number, for as long as no other
//! takes its place. `pkg/src/wasm/routine.ts` keeps the other half.

use std::cell::RefCell;

use crate::Verdict;
use crate::base::hash;

const PLACES: usize = 256;

thread_local! {
    static SENT: RefCell<Vec<Option<Box<Verdict>>>> = RefCell::new(vec![None; PLACES]);
}

/// The verdict's number, and whether JavaScript has it already. `None` for one that will hardly come again.
pub(super) fn place(verdict: &Verdict) -> Option<(u32, bool)> {
    if verdict.failure.is_some() || verdict.r#loop.is_some() || verdict.stop.is_some() {
        return None;
    }
    let lengths = verdict.trace.iter().map(|step| step.reason.len() as u64);
    let outline = lengths.fold(0, |outline: u64, length| outline.rotate_left(7) ^ length);
    let number = hash::mix(outline, verdict.reason.as_bytes()) as usize % PLACES;
    SENT.with_borrow_mut(|sent| {
        let place = sent.get_mut(number)?;
        let is_known = place.as_deref() == Some(verdict);
        if !is_known {
            *place = Some(Box::new(verdict.clone()));
        }
        Some((number as u32, is_known))
    })
}
