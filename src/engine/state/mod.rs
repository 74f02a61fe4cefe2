//! Everything that the engine remembers about a run.
//!
//! Each rule owns a slice of it. The order and the types of these fields, and of all that they
//! hold, are the blob's format: a change needs a new format version and a migration.

mod agents;
mod blob;
mod deliveries;

use serde::{Deserialize, Serialize};

pub(crate) use agents::Agents;
pub(crate) use blob::{Damage, FORMAT_VERSION};
pub(crate) use deliveries::Deliveries;

use crate::engine::audit::Chain;
use crate::rules::ladder::Ladder;
use crate::rules::profile::Profile;
use crate::rules::retries::Retries;
use crate::rules::stop::Evidence;
use crate::rules::{Approvals, Breakers, Circuits, Contained, Halts};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// Stored in the blob's header, where a store can read it without decoding the rest.
    #[serde(skip)]
    pub(crate) revision: u64,
    pub(crate) chain: Chain,
    pub(crate) agents: Agents,
    pub(crate) deliveries: Deliveries,
    pub(crate) profile: Profile,
    pub(crate) halts: Halts,
    pub(crate) circuits: Circuits,
    pub(crate) approvals: Approvals,
    pub(crate) contained: Contained,
    pub(crate) breakers: Breakers,
    pub(crate) retries: Retries,
    pub(crate) ladder: Ladder,
    pub(crate) evidence: Evidence,
}
