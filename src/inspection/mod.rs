//! PLACEHOLDER: the signatures are the contract.

mod report;

use serde::Serialize;
use serde_json::Value;

pub use report::*;

use crate::error::{Error, Problem};
use crate::input::words;
use crate::policy::Policy;

words! {
    /// How the model sees the inspection tools.
    pub enum Exposure {
        /// Offered, and marked so that a provider may load them on demand.
        Deferred = "deferred",
        /// Sent with every request.
        Always = "always",
        /// Not offered.
        Hidden = "hidden",
    }
}

/// A tool definition to offer to the model. [`run_inspection_tool`] is its handler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InspectionTool {
    /// The tool's name.
    pub name: &'static str,
    /// What it tells, for the model.
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// A provider that can load definitions on demand should do so.
    pub defer_loading: bool,
}

/// The inspection tools under an exposure.
pub fn inspection_tools(_exposure: Exposure) -> Vec<InspectionTool> {
    Vec::new()
}

/// Answers a call to an inspection tool, as JSON text for the model.
///
/// # Errors
/// `unknown_tool`, `state_inconsistent`, or what is wrong with `args`.
pub fn run_inspection_tool(
    _policy: &Policy,
    _state: Option<&[u8]>,
    _name: &str,
    _args: Value,
) -> Result<String, Error> {
    Err(Problem::new("unknown_tool", "").into())
}
