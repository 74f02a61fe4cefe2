//! A deterministic guard for LLM agents.
//!
//! Curbline stands between an agent and its tools. [`decide`] says whether a call may run,
//! [`record`] says what its result means, and [`check_stop`] says whether "done" is believable.
//! It uses no model, clock, randomness or I/O. The caller holds the state as bytes, and the same
//! policy, state and input give the same bytes on every host.
//!
//! ```
//! use curbline::{Call, Effect, Policy, ToolResult, decide, record};
//!
//! let policy = Policy::default();
//! let call = Call::new("bash", serde_json::json!({"command": "make"}));
//! let result = ToolResult::exited(2, "No rule to make target");
//!
//! let mut state: Option<Vec<u8>> = None;
//! let mut effects = Vec::new();
//! while effects.last() != Some(&Effect::Halt) {
//!     let before = decide(&policy, state.as_deref(), &call)?;
//!     effects.push(before.verdict.effect);
//!     state = Some(if before.verdict.allow {
//!         record(&policy, Some(&before.state), &call, &result)?.state
//!     } else {
//!         before.state
//!     });
//! }
//! assert!(effects.contains(&Effect::Refuse));
//! # Ok::<(), curbline::Error>(())
//! ```
//!
//! A refusal is a [`Verdict`]. An [`Error`] is a mistake by the calling program, and changes
//! nothing. Structs are `#[non_exhaustive]`: start from a constructor, `Default` or `from_json`,
//! and set their fields.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable,
        clippy::indexing_slicing,
        clippy::string_slice,
        clippy::arithmetic_side_effects
    )
)]

mod args;
mod audit;
mod bindings;
mod call;
mod canonical;
mod command;
mod endpoint;
mod engine;
mod error;
mod facts;
mod failure;
mod finding;
mod gates;
mod hash;
mod input;
mod inspection;
mod ladder;
mod limits;
mod loops;
mod output;
mod policy;
mod profile;
mod result;
mod retries;
mod shell;
mod shell_line;
mod sink;
mod state;
mod stop;
mod text;
mod verdict;

#[cfg(test)]
#[path = "../tests/conformance/mod.rs"]
mod conformance;

#[cfg(feature = "schema")]
#[doc(hidden)]
pub mod schema;

pub use args::Args;
pub use audit::{Event, EventFilter, LogFault, Verification, filter_events, verify_events};
pub use call::{Call, Scope, Strategy, ToolKind, ToolOrigin, Traits};
pub use command::{
    Approve, CircuitScope, CloseCircuit, CloseGate, Command, NewTask, Note, OpenCircuit,
    RequestReset, ScopeType,
};
pub use engine::{Controlled, Outcome, Recorded, check_stop, classify, control, decide, record};
pub use error::{Error, Problem};
pub use failure::{Category, Failure};
pub use inspection::{
    Breaker, Budgets, Circuit, Exposure, Halt, Inspection, InspectionTool, RecentError, Spend,
    ToolProfile, inspect, inspection_tools, run_inspection_tool,
};
pub use loops::{Cycle, LoopReport, detect_abab, detect_cycle};
pub use policy::{Policy, Signing};
pub use result::{Progress, ProgressMade, Status, ToolResult};
pub use stop::{
    FailedApproach, StopDiagnostic, StopOutcome, StopPayload, StopReport, StopSource,
    StuckDeclaration,
};
pub use text::redact;
pub use verdict::{AllowedAction, Decision, Effect, Severity, TraceStep, Verdict};
