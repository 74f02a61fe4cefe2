//! Each agent's turns and loop windows.
//!
//! Hosts number turns as they like: the numbers may skip, start again or be missing. Rules that
//! are shared between agents need something steadier, so this also keeps the run's own clock.

use serde::{Deserialize, Serialize};

use crate::base::{List, hash};
use crate::engine::policy::Settings;
use crate::facts::{Facts, agent_key};
use crate::model::Call;
use crate::rules::loops::Watch;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Agent {
    key: u64,
    last_turn: u64,
    highest_turn: u64,
    /// The highest turn that has a result.
    pub(crate) observed_turn: Option<u64>,
    pub(crate) watch: Watch,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Agents {
    ticks: u64,
    tasks: u32,
    /// The one that acted last is last.
    known: List<Agent, 64>,
}

impl Agents {
    pub(crate) fn get(&self, key: u64) -> Option<&Agent> {
        self.known.iter().rev().find(|agent| agent.key == key)
    }

    /// Places a call in its turn.
    pub(crate) fn facts<'a>(&self, settings: &'a Settings, call: &'a Call) -> Facts<'a> {
        let key = agent_key(call.agent.as_deref());
        let agent = self.get(key);
        let turn = call
            .turn
            .unwrap_or_else(|| agent.map_or(0, |agent| agent.highest_turn).saturating_add(1));
        let is_new = agent.is_none_or(|agent| agent.last_turn != turn);
        let mut facts = Facts::new(settings, call, turn);
        facts.tick = self.ticks.saturating_add(is_new.into());
        // The tick keeps apart the unnumbered turns of an agent that was forgotten in between.
        let label = if call.turn.is_some() { turn } else { !facts.tick };
        facts.strike = hash::mix(key ^ u64::from(self.tasks), label.to_le_bytes()) as u32;
        facts
    }

    /// Notes that the call's turn took place, and lets `act` change its agent.
    pub(crate) fn enter<T>(&mut self, facts: &Facts<'_>, act: impl FnOnce(&mut Agent) -> T) -> T {
        let key = facts.agent();
        let mut agent = self
            .known
            .take(|agent| agent.key == key)
            .unwrap_or_else(|| Agent { key, ..Agent::default() });
        self.ticks = facts.tick;
        agent.last_turn = facts.turn;
        agent.highest_turn = agent.highest_turn.max(facts.turn);
        let answer = act(&mut agent);
        self.known.push_out(agent);
        answer
    }

    /// Clears the windows of one agent, or of all.
    pub(crate) fn new_task(&mut self, only: Option<u64>) {
        self.tasks = self.tasks.wrapping_add(1);
        for agent in self.known.iter_mut().filter(|agent| only.is_none_or(|key| key == agent.key)) {
            agent.watch = Watch::default();
            agent.observed_turn = None;
        }
    }

    /// Drops the agent that has been idle longest, and says whether there was one.
    pub(super) fn forget_idlest(&mut self) -> bool {
        self.known.take(|_| true).is_some()
    }
}
