//! The loop rules' place in the chain. The rules themselves are in [`crate::rules::loops`].

use super::Gate;
use crate::rules::finding::Finding;

pub(super) const GATE: Gate = Gate {
    name: "loop",
    is_on: |settings| settings.loops.is_on(),
    check: |facts, state| {
        let found = state.agents.get(facts.agent()).and_then(|agent| agent.watch.before(facts));
        Some(found.unwrap_or_else(|| Finding::pass("nothing repeats")))
    },
};
