//! PLACEHOLDER: the signatures and the public types are the contract.

use serde::{Deserialize, Serialize};

use crate::facts::{Facts, Seen};
use crate::finding::Finding;
use crate::input::{Limit, shape};
use crate::policy::{FromPreset, Preset};

/// What repeats in a loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LoopReport {
    /// The turns in one lap. 0 when the repeats keep no fixed order.
    pub period: u32,
    /// How often it has happened.
    pub repeats: u32,
    /// The earlier turns of this agent that take part, oldest first.
    pub turns: Vec<u64>,
}

shape! {
    /// When repetition counts as a loop.
    #[derive(Debug)]
    pub(crate) struct LoopSettings {
        /// Refusals of a loop after which the run halts.
        pub(crate) halt_after: Limit,
        /// A loop's halt also opens a circuit on the call's mission.
        pub(crate) open_circuit: bool,
    }
}

impl FromPreset for LoopSettings {
    fn from_preset(preset: Preset) -> Self {
        let halt_after = if preset == Preset::None { Limit::OFF } else { Limit::at(3) };
        Self { halt_after, open_circuit: preset == Preset::Strict }
    }
}

impl LoopSettings {
    /// Whether any rule is on.
    pub(crate) fn is_on(&self) -> bool {
        self.halt_after.is_on()
    }
}

/// Which kind of gate refused a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refused {
    /// [`Watch::before`] did.
    ByLoop,
    /// A rule that waiting will not lift: the allow-list, a budget, a circuit.
    ByRule,
    /// A breaker that is cooling down, so trying again later is right.
    ForNow,
}

/// One agent's loop windows. The engine keeps one for each agent, resets it to the default on
/// `new_task`, and keeps the halt itself once a finding has the effect `halt`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Watch {}

impl Watch {
    /// The loop gate of `decide`: `warn` or `refuse`, or `None` to pass. Changes nothing.
    pub(crate) fn before(&self, _facts: &Facts<'_>) -> Option<Finding> {
        None
    }

    /// Counts a refusal by any gate. A `halt` finding when refusals have been ignored too long.
    /// The engine has already dropped duplicates of one id.
    pub(crate) fn refused(
        &mut self,
        _facts: &Facts<'_>,
        _by: Refused,
        _refusal: &Finding,
    ) -> Option<Finding> {
        None
    }

    /// Takes in a result for `record`: `warn` (or `halt`), never `refuse`; `None` when healthy.
    /// Not called for a result that was cancelled, rejected or wants input, nor for a transient
    /// failure that the transport breaker counts.
    pub(crate) fn after(&mut self, _facts: &Facts<'_>, _seen: &Seen<'_>) -> Option<Finding> {
        None
    }
}

/// Whether the last four entries go A, B, A, B, where A and B differ and neither is blank.
pub fn detect_abab<S: AsRef<str>>(sequence: &[S]) -> bool {
    matches!(sequence, [.., a, b, c, d] if a.as_ref() != b.as_ref() && a.as_ref() == c.as_ref() && b.as_ref() == d.as_ref())
}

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

/// The cycle in which `sequence` ends, if any.
pub fn detect_cycle<S: AsRef<str>>(_sequence: &[S]) -> Option<Cycle> {
    None
}

/// [`detect_cycle`] on hashes.
pub(crate) fn trailing_cycle(_sequence: &[u64]) -> Option<Cycle> {
    None
}
