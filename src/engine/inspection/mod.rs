//! Looking into a state.

mod tools;

pub use tools::{Exposure, InspectionTool, inspection_tools, run_inspection_tool};

use super::parts::State;
use super::policy::Policy;
use crate::base::envelope::FORMAT_VERSION;
use crate::base::error::Error;
use crate::base::limits::safe;
use crate::model::Inspection;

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
    let state_bytes = state.map_or(0, |blob| blob.len() as u32);
    let (state, envelope) = State::view(state, policy.signing.as_deref())?;
    let (version, revision) = envelope.map_or((FORMAT_VERSION, 0), |it| (it.version, it.revision));
    let mut report = Inspection {
        revision: safe(revision),
        format_version: version.into(),
        state_bytes,
        events: safe(state.log.count),
        ..Inspection::default()
    };
    state.report(&policy.settings, &mut report);
    Ok(report)
}
