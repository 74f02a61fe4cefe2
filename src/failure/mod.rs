//! PLACEHOLDER: the signatures and the public types are the contract.

use std::borrow::Cow;

use serde::Serialize;

use crate::facts::Facts;
use crate::input::{shape, words};
use crate::policy::{FromPreset, Preset};
use crate::result::{Status, ToolResult};

words! {
    /// What can be done about a failure.
    pub enum Category {
        /// The same call may work later.
        TransientRetryable = "transient_retryable",
        /// The call must change.
        ContractRepairRequired = "contract_repair_required",
        /// This call will not work, however often it is tried.
        TerminalNoRetry = "terminal_no_retry",
    }
}

/// A classified failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Failure {
    /// What can be done about it.
    pub category: Category,
    /// A stable name for the cause, such as `timeout`.
    pub reason: Cow<'static, str>,
    /// Equal for failures that differ only in volatile parts. Empty when there is no error text.
    pub signature: String,
    /// How long to wait: the server's own value, else (from `record`) a backoff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
    /// The call may have taken effect.
    pub outcome_unknown: bool,
    /// From `record`: whether to try again; with changed arguments, if a repair is required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<bool>,
    /// From `record`: the retries that remain after this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries_left: Option<u32>,
    /// From `record`: why `retry` is what it is, such as `retry_allowed` or `no_delta`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
}

/// What the classifier makes of a failed result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnosis {
    pub(crate) category: Category,
    /// Canonical, short and free of secrets.
    pub(crate) reason: Cow<'static, str>,
    /// Of the redacted, normalised error text. `None` when there is none.
    pub(crate) signature: Option<u64>,
    /// The server's own value.
    pub(crate) retry_after_ms: Option<u64>,
    pub(crate) outcome_unknown: bool,
    /// For the model: what to do about this kind of failure.
    pub(crate) advice: Cow<'static, str>,
}

impl Diagnosis {
    pub(crate) fn to_failure(&self) -> Failure {
        Failure {
            category: self.category,
            reason: self.reason.clone(),
            signature: self
                .signature
                .map(|hash| crate::hash::hex(&hash.to_be_bytes()))
                .unwrap_or_default(),
            retry_after_ms: self.retry_after_ms,
            outcome_unknown: self.outcome_unknown,
            retry: None,
            retries_left: None,
            code: None,
        }
    }
}

shape! {
    /// How failures are classified.
    #[derive(Debug)]
    pub(crate) struct FailureSettings {
        /// The category of a `reason` that the engine does not know.
        pub(crate) unknown_reason: Category,
    }
}

impl FromPreset for FailureSettings {
    fn from_preset(_: Preset) -> Self {
        Self { unknown_reason: Category::ContractRepairRequired }
    }
}

/// The result's output and error as one text for the model, not yet redacted. Borrowed when the
/// result is a plain text output or a plain text error alone.
pub(crate) fn result_text(result: &ToolResult) -> Cow<'_, str> {
    Cow::Borrowed(result.output.as_str().or(result.error.as_str()).unwrap_or(""))
}

/// Whether the result asks the client for more input (MCP's `input_required`).
pub(crate) fn wants_input(result: &ToolResult) -> bool {
    result.output.get("resultType").is_some_and(|kind| kind == "input_required")
}

/// `None` when the result is no failure. `text` is the redacted [`result_text`]. The policy's
/// rules are in `facts.settings.failures`. Without a call, `facts` is that of a nameless one.
pub(crate) fn diagnose(_facts: &Facts<'_>, result: &ToolResult, text: &str) -> Option<Diagnosis> {
    let failed =
        result.status == Some(Status::Failed) || result.exit_code.is_some_and(|code| code != 0);
    failed.then(|| Diagnosis {
        category: Category::ContractRepairRequired,
        reason: "tool_error".into(),
        signature: crate::text::fingerprint(text),
        retry_after_ms: None,
        outcome_unknown: false,
        advice: "".into(),
    })
}
