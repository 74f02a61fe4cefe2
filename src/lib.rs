//! A deterministic guard for LLM agents.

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
