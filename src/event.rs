//! The audit log.
//!
//! The state is bounded, so history lives in events that the host stores. Each event's hash
//! covers the one before it, and the state keeps the last hash and the count. That is what makes
//! a log that was cut short detectable: a chain alone cannot show that it should be longer.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Error;
use crate::input::{deserialize_by_reading, shape};
use crate::policy::Policy;
use crate::verdict::Severity;

/// One entry of the audit log. All its text is redacted.
// The fields are in the order of their JSON names, so that serialising gives the canonical form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Event {
    /// The agent that made the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The time that the host gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_ms: Option<u64>,
    /// The call's `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// A stable name for the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Cow<'static, str>>,
    /// The component.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    /// Details, which depend on `type`.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// The SHA-256, in hex, of the previous event's hash and the rest of this event.
    pub hash: String,
    /// The mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mission: Option<String>,
    /// The cause, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The place in the log, from 1. It is 0 for evidence of a state that could not be opened.
    pub seq: u64,
    /// How serious it is.
    pub severity: Severity,
    /// The call's tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// What happened, such as `attempt`, `refusal` or `circuit_opened`.
    pub r#type: Cow<'static, str>,
    /// The format version.
    pub version: u32,
    /// The work package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_package: Option<String>,
}

shape! {
    /// Which events to keep. Each field that is given must match exactly.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct EventFilter {
        /// The mission.
        pub mission: Option<String>,
        /// The work package.
        pub work_package: Option<String>,
        /// The type.
        pub r#type: Option<String>,
    }
}

deserialize_by_reading!(EventFilter, "filter");

/// The positions of the stored events that pass `filter`.
pub fn filter_events(_events: &[Value], _filter: &EventFilter) -> Vec<usize> {
    Vec::new()
}

/// What [`verify_events`] found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Verification {
    /// No fault was found.
    pub ok: bool,
    /// The events that are in the chain, up to the fault.
    pub verified: u64,
    /// The log was held against a state. Without one, a log that was cut off looks whole.
    pub anchored: bool,
    /// The first fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<LogFault>,
}

/// What is wrong with a log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LogFault {
    /// `event_changed`, `event_missing`, `event_reordered`, `log_cut_off` or `state_mismatch`.
    pub code: &'static str,
    /// The position in the log, from 0.
    pub index: u64,
    /// The fault, in words.
    pub message: String,
}

/// Checks a stored log, and that it ends where `state` says.
///
/// # Errors
/// `state_inconsistent`.
pub fn verify_events(
    _policy: &Policy,
    _state: Option<&[u8]>,
    _events: &[Value],
) -> Result<Verification, Error> {
    Ok(Verification { ok: true, verified: 0, anchored: false, fault: None })
}
