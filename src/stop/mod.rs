//! PLACEHOLDER: the signatures are the contract.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Error;
use crate::facts::{Facts, Seen};
use crate::finding::Findings;
use crate::input::shape;
use crate::policy::{FromPreset, Preset};

/// A claim of "done": any JSON object. One past the size or depth limit gets a refusal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StopPayload(Value);

impl StopPayload {
    /// Reads JSON text.
    ///
    /// # Errors
    /// `invalid_json`.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        crate::input::parse(text, "stop payload").map(Self)
    }
}

impl From<Value> for StopPayload {
    fn from(value: Value) -> Self {
        Self(value)
    }
}

/// A claim of "done", as it was read and judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StopReport {
    /// `completed`, `stuck`, `unverified`, or the kind of failure.
    pub outcome: &'static str,
    /// What was ignored or could not be checked.
    pub warnings: Vec<String>,
}

shape! {
    /// What a claim of "done" must show.
    #[derive(Debug)]
    pub(crate) struct StopSettings {
        /// One of these must have passed since the last change.
        pub(crate) checks: Vec<String>,
    }
}

impl FromPreset for StopSettings {
    fn from_preset(_: Preset) -> Self {
        Self { checks: Vec::new() }
    }
}

/// Whether the call runs nothing but checks and reads, so that it is no change.
pub(crate) fn is_check(_facts: &Facts<'_>) -> bool {
    false
}

/// What the run has been seen to do, as hashes. One for the whole run, kept under every policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Evidence {}

impl Evidence {
    /// Takes in every recorded result but a duplicate.
    pub(crate) fn observe(&mut self, _facts: &Facts<'_>, _seen: &Seen<'_>) {}

    /// The user spoke.
    pub(crate) fn new_task(&mut self) {}

    /// Judges a claim, adding one finding for each step of the judgement, and counts a refusal.
    ///
    /// # Errors
    /// When the payload is no object.
    pub(crate) fn judge(
        &mut self,
        _settings: &StopSettings,
        _payload: &StopPayload,
        _findings: &mut Findings,
    ) -> Result<StopReport, Error> {
        Ok(StopReport { outcome: "completed", warnings: Vec::new() })
    }
}
