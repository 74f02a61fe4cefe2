//! Looking into a state.

mod tools;

pub use tools::{Exposure, InspectionTool, inspection_tools, run_inspection_tool};

use crate::base::error::Error;
use crate::base::limits::safe;
use crate::engine::policy::Policy;
use crate::engine::state::{FORMAT_VERSION, State};
use crate::model::{Budgets, Inspection, Spend};
use crate::rules;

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
        gates: rules::names(settings),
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
