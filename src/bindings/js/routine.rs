//! Verdicts that JavaScript has seen before.
//!
//! Most calls are allowed, with one of a few traces, and writing that out and parsing it costs more
//! than the decision. So a verdict made only of fixed words crosses once, and after that as a number.
//! `pkg/src/wasm/routine.ts` keeps the other half.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ptr;

use crate::{TraceStep, Verdict};

const MAX_VERDICTS: usize = 128;

thread_local! {
    static SEEN: RefCell<Vec<Verdict>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn find(verdict: &Verdict) -> Option<u32> {
    if !is_routine(verdict) {
        return None;
    }
    SEEN.with_borrow(|seen| Some(seen.iter().position(|known| is_same(known, verdict))? as u32))
}

/// Gives a routine verdict its number, while there is room.
pub(super) fn add(verdict: &Verdict) -> Option<u32> {
    SEEN.with_borrow_mut(|seen| {
        let number = seen.len();
        (number < MAX_VERDICTS && is_routine(verdict)).then(|| {
            seen.push(verdict.clone());
            number as u32
        })
    })
}

fn is_routine(verdict: &Verdict) -> bool {
    // Every field is named, so that a new one cannot be overlooked here or in `is_same`.
    matches!(
        verdict,
        Verdict {
            reason: Cow::Borrowed(_),
            rule: None,
            advice: None,
            failure: None,
            r#loop: None,
            stop: None,
            effect: _,
            allow: _,
            decision: _,
            code: _,
            severity: _,
            allowed_action: _,
            would_be: _,
            trace,
        } if trace.iter().all(|step| matches!((&step.reason, &step.rule), (Cow::Borrowed(_), None)))
    )
}

/// Fixed words are compared by address.
fn is_same(a: &Verdict, b: &Verdict) -> bool {
    let words = |v: &Verdict| (v.effect, v.decision, v.severity, v.allowed_action, v.would_be);
    let same_step = |(a, b): (&TraceStep, &TraceStep)| {
        ptr::eq(&*a.reason, &*b.reason) && ptr::eq(a.gate, b.gate) && a.effect == b.effect
    };
    a.trace.len() == b.trace.len()
        && ptr::eq(&*a.reason, &*b.reason)
        && ptr::eq(a.code, b.code)
        && words(a) == words(b)
        && a.trace.iter().zip(&b.trace).all(same_step)
}
