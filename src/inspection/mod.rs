//! Looking into a state.

mod report;
mod tools;

pub use report::{Breaker, Budgets, Circuit, Halt, Inspection, RecentError, Spend, ToolProfile};
pub use tools::{Exposure, InspectionTool, inspection_tools, run_inspection_tool};

use crate::error::Error;
use crate::gates;
use crate::limits::safe;
use crate::policy::Policy;
use crate::state::{FORMAT_VERSION, State};

/// Reports a state's budgets, circuits, tools and recent errors. A signed state can be inspected
/// without its key; its signature is then not checked.
///
/// ```
/// let report = curbline::inspect(&curbline::Policy::default(), None)?;
/// assert_eq!((report.revision, report.calls), (0, 0));
/// # Ok::<(), curbline::Error>(())
/// ```
///
/// # Errors
/// `state_inconsistent`.
#[inline(never)]
pub fn inspect(policy: &Policy, state: Option<&[u8]>) -> Result<Inspection, Error> {
    let settings = &policy.settings;
    let state_bytes = state.map_or(0, |blob| blob.len() as u32);
    let state = State::view(policy, state)?;
    Ok(Inspection {
        revision: safe(state.revision),
        format_version: FORMAT_VERSION.into(),
        state_bytes,
        calls: safe(state.profile.calls),
        refusals: safe(state.profile.refusals),
        events: safe(state.chain.count),
        gates: gates::names(settings),
        budgets: Budgets {
            tokens: Spend::new(state.profile.tokens, settings.budget.tokens.0.map(u64::from)),
            retries: Spend::new(
                state.retries.used().into(),
                settings.retries.per_run.0.map(u64::from),
            ),
        },
        circuits: state.circuits.report(),
        breakers: state.breakers.report(&settings.breaker),
        halts: state.halts.report(),
        tools: state.profile.report(&settings.budget),
        recent_errors: state.profile.recent_errors(None),
    })
}
