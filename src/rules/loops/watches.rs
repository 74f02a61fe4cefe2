//! The loop rules' place in the chain: a watch for each agent.

use serde::{Deserialize, Serialize};

use super::LoopSettings;
use super::watch::{Refused, Watch};
use crate::base::{AgentId, List, Slot};
use crate::facts::{Facts, Observed};
use crate::input::Section;
use crate::model::{Effect, Inspection};
use crate::rules::finding::{Finding, Findings, Halting};
use crate::rules::{GateChain, Notes, Room, Rule};

const GATE: &str = "loop";

/// The agent that acted last is last.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watches(pub(crate) List<(AgentId, Watch), 64>);

impl Watches {
    /// Lets `act` change an agent's watch. A halt that it finds is made to last.
    fn update(
        &mut self,
        settings: &LoopSettings,
        agent: AgentId,
        act: impl FnOnce(&mut Watch) -> Option<Finding>,
    ) -> Option<Finding> {
        let (_, mut watch) = self.0.take(|(known, _)| *known == agent).unwrap_or_default();
        let found = act(&mut watch);
        self.0.push_out((agent, watch));
        let whom = if settings.open_circuit { Halting::LoopAndMission } else { Halting::Loop };
        found
            .map(|found| Finding { halts: (found.effect == Effect::Halt).then_some(whom), ..found })
    }

    /// Drops the watch that has been idle longest, and says whether there was one.
    pub(crate) fn forget_idlest(&mut self) -> bool {
        self.0.take(|_| true).is_some()
    }
}

fn or_pass(found: Option<Finding>) -> Finding {
    found.unwrap_or_else(|| Finding::pass("nothing repeats"))
}

impl Rule for Watches {
    type Settings = Section<LoopSettings>;
    type Slice = Self;
    const TAG: u8 = 14;

    fn judge(
        watches: &Slot<'_, Self>,
        settings: &Self::Settings,
        facts: &Facts<'_>,
        chain: &mut GateChain<'_>,
    ) {
        if settings.is_on() {
            let own = watches.0.iter().rfind(|(agent, _)| *agent == facts.agent());
            chain.add(GATE, or_pass(own.and_then(|(_, watch)| watch.before(settings, facts))));
        }
    }

    fn refused(
        watches: &mut Slot<'_, Self>,
        settings: &Self::Settings,
        facts: &Facts<'_>,
        findings: &mut Findings,
    ) {
        let refusal = findings.strictest();
        if refusal.effect != Effect::Refuse || !settings.is_on() {
            return;
        }
        let by = match refusal {
            Finding { r#loop: Some(_), .. } => Refused::ByLoop,
            Finding { is_temporary: true, .. } => Refused::ForNow,
            Finding { .. } => Refused::ByRule,
        };
        let count = |watch: &mut Watch| watch.refused(settings, facts, by, refusal);
        if let Some(halt) = watches.update(settings, facts.agent(), count) {
            findings.escalate(halt);
        }
    }

    fn observe(
        watches: &mut Slot<'_, Self>,
        settings: &Self::Settings,
        facts: &Facts<'_>,
        observed: &Observed<'_>,
        notes: &mut Notes,
    ) {
        if !settings.is_on() || notes.halt.is_some() {
            return;
        }
        let counts = observed.is_attempt() && !notes.in_outage;
        let take_in = |watch: &mut Watch| watch.after(settings, facts, observed);
        let found = if counts { watches.update(settings, facts.agent(), take_in) } else { None };
        notes.findings.add(GATE, or_pass(found));
    }

    fn new_task(watches: &mut Slot<'_, Self>, _: &Self::Settings, only: Option<AgentId>) {
        watches.0.retain(|(known, _)| only.is_some_and(|agent| agent != *known));
    }

    fn room(_: &Slot<'_, Self>, _: &Self::Settings, _: &Facts<'_>) -> Room {
        Ok(())
    }

    fn report(_: &Slot<'_, Self>, settings: &Self::Settings, report: &mut Inspection) {
        report.gates.extend(settings.is_on().then_some(GATE));
    }
}
