//! Gives a failing tool or server a rest, then lets one probe through.
//!
//! Bad arguments say nothing about a server's health, so there are two counts. The transport
//! breaker counts only transient failures, for each endpoint, and any real answer resets it. The
//! tool breaker counts every failure of a tool, and only a success resets it.

use serde::{Deserialize, Serialize};

use super::Gate;
use crate::base::{List, Window, hash};
use crate::engine::state::State;
use crate::facts::endpoint::Endpoint;
use crate::facts::{Facts, Seen};
use crate::input::{FromPreset, Limit, Preset, shape};
use crate::model::{self, AllowedAction, Category, Decision, Effect};
use crate::rules::finding::Finding;
use crate::text::excerpt;

shape! {
    /// When a failing tool or server is given a rest.
    #[derive(Debug)]
    pub(crate) struct BreakerSettings {
        /// Turns in a row with a failure of any kind that open a tool's breaker.
        failures_per_tool: Limit,
        /// Turns in a row with a transient failure that open an endpoint's breaker.
        transport_failures: Limit,
        /// The wait before a probe.
        cool_down_ms: u32,
        /// The wait before a probe, for calls that have no time.
        cool_down_turns: u32,
    }
}

impl FromPreset for BreakerSettings {
    fn from_preset(preset: Preset) -> Self {
        Self {
            failures_per_tool: if preset == Preset::Strict { Limit::at(2) } else { Limit::OFF },
            transport_failures: if preset == Preset::None { Limit::OFF } else { Limit::at(5) },
            cool_down_ms: 30_000,
            cool_down_turns: 3,
        }
    }
}

impl BreakerSettings {
    fn limit(&self, kind: Kind) -> Limit {
        match kind {
            Kind::Tool => self.failures_per_tool,
            Kind::Transport | Kind::ShellTransport => self.transport_failures,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    Tool,
    Transport,
    /// An agent with a shell can mend the endpoint itself, so any change resets this kind.
    ShellTransport,
}

#[derive(Debug, Serialize, Deserialize)]
struct Breaker {
    key: u64,
    kind: Kind,
    name: String,
    failures: u32,
    strike: u32,
    /// When it last failed or let a probe through. A probe that never reports costs one more wait.
    since_ms: Option<u64>,
    since_tick: u64,
    probe: Option<u64>,
}

impl Breaker {
    fn is_open(&self, settings: &BreakerSettings) -> bool {
        settings.limit(self.kind).reached_by(self.failures)
    }

    /// What is left of the cool-down, and its unit.
    fn wait(&self, facts: &Facts<'_>) -> (u64, &'static str) {
        let settings = &facts.settings.breaker;
        match facts.now_ms().zip(self.since_ms) {
            Some((now, since)) => (
                u64::from(settings.cool_down_ms)
                    .saturating_sub(now.saturating_sub(since))
                    .div_ceil(1000),
                "seconds",
            ),
            None => {
                let passed = facts.tick.saturating_sub(self.since_tick);
                (
                    u64::from(settings.cool_down_turns).saturating_add(1).saturating_sub(passed),
                    "turns",
                )
            }
        }
    }

    fn restart(&mut self, facts: &Facts<'_>, probe: Option<u64>) {
        (self.since_ms, self.since_tick, self.probe) = (facts.now_ms(), facts.tick, probe);
    }

    /// An endpoint whose cool-down is over would get a probe anyway, so little is lost with it.
    fn can_be_dropped(&self, facts: &Facts<'_>) -> bool {
        !self.is_open(&facts.settings.breaker)
            || (self.kind != Kind::Tool && self.wait(facts).0 == 0)
    }

    fn finding(&self, effect: Effect, facts: &Facts<'_>) -> Finding {
        let (name, failures, (wait, unit)) = (&self.name, self.failures, self.wait(facts));
        let state = if self.kind == Kind::Tool { "failed" } else { "been unavailable" };
        let cause = format!("`{name}` has {state} in {failures} turns in a row");
        let advice = format!(
            "{cause}, so calls to it are paused for {wait} more {unit}. Do other work, or tell the user."
        );
        Finding::new(effect, "circuit_open", format!("the breaker is open: {cause}"))
            .next(Decision::Block, AllowedAction::StrategyChange)
            .advice(advice)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Breakers {
    failing: List<Breaker, 128>,
    /// Turns in which something worked, so that a parallel failure counts alike before and after.
    worked: Window<u32, 16>,
}

/// What the breakers made of a result.
#[derive(Default)]
pub(crate) struct Tripped {
    /// Present when a breaker that covers the call is open now.
    pub(crate) finding: Option<Finding>,
    /// The failure is the endpoint's and not the agent's. The breaker sees to those: the loop rules
    /// must refuse neither its probe nor work on a flaky service.
    pub(crate) in_outage: bool,
}

/// The breakers that cover a call and are switched on, with their names.
fn covering<'a>(facts: &Facts<'a>) -> impl Iterator<Item = (u64, Kind, &'a str)> + use<'a> {
    let settings = &facts.settings.breaker;
    let tool = settings
        .failures_per_tool
        .is_on()
        .then(|| (facts.tool(), Kind::Tool, facts.call.tool.as_str()));
    let transport = settings.transport_failures.is_on().then(|| {
        let endpoint = Endpoint::of(facts);
        (
            endpoint.key,
            if endpoint.in_shell { Kind::ShellTransport } else { Kind::Transport },
            endpoint.name,
        )
    });
    tool.into_iter().chain(transport)
}

impl Breakers {
    fn open<'s>(&'s self, facts: &'s Facts<'_>) -> impl Iterator<Item = &'s Breaker> {
        let open = self.failing.iter().filter(|breaker| breaker.is_open(&facts.settings.breaker));
        open.filter(|breaker| covering(facts).any(|(key, ..)| key == breaker.key))
    }

    pub(super) fn has_room(&self, facts: &Facts<'_>) -> bool {
        !self.failing.is_full()
            || self.failing.iter().any(|breaker| breaker.can_be_dropped(facts))
            || covering(facts)
                .all(|(key, ..)| self.failing.iter().any(|breaker| breaker.key == key))
    }

    /// The call was let through. Says whether it is a probe.
    pub(crate) fn admit(&mut self, facts: &Facts<'_>) -> bool {
        let probed: Vec<u64> =
            self.open(facts).filter(|open| open.wait(facts).0 == 0).map(|open| open.key).collect();
        for breaker in self.failing.iter_mut().filter(|breaker| probed.contains(&breaker.key)) {
            breaker.restart(facts, facts.attempt());
        }
        !probed.is_empty()
    }

    pub(crate) fn observe(&mut self, facts: &Facts<'_>, seen: &Seen<'_>) -> Tripped {
        if seen.result.was_aborted() {
            return Tripped::default();
        }
        if seen.is_change {
            self.failing.retain(|breaker| breaker.kind != Kind::ShellTransport);
        }
        let mut in_outage = false;
        for (key, kind, name) in covering(facts) {
            let counts = seen.diagnosis.is_some_and(|diagnosis| match kind {
                Kind::Tool => true,
                Kind::Transport => diagnosis.category == Category::TransientRetryable,
                // A command that runs too long is the agent's own doing.
                Kind::ShellTransport => {
                    diagnosis.category == Category::TransientRetryable
                        && diagnosis.reason != "timeout"
                }
            });
            let turn = hash::mix(key, facts.strike.to_le_bytes()) as u32;
            let worked = self.worked.iter().any(|known| known == turn);
            if !counts {
                self.failing.take(|breaker| breaker.key == key);
                if !worked && facts.call.turn.is_some() {
                    self.worked.push(turn);
                }
                continue;
            }
            let failures = if worked { 0 } else { self.strike(facts, key, kind, name) };
            in_outage |= match kind {
                Kind::Tool => false,
                Kind::Transport => true,
                // Changes keep resetting this count, so a round of change and failure is a loop's.
                Kind::ShellTransport => failures > 1,
            };
        }
        Tripped { finding: seen.diagnosis.and_then(|_| self.warning(facts)), in_outage }
    }

    /// Says that a breaker which covers the call is open.
    pub(crate) fn warning(&self, facts: &Facts<'_>) -> Option<Finding> {
        self.open(facts).next().map(|breaker| breaker.finding(Effect::Warn, facts))
    }

    /// Counts a failure, and returns the count.
    fn strike(&mut self, facts: &Facts<'_>, key: u64, kind: Kind, name: &str) -> u32 {
        let mut breaker = self.failing.take(|breaker| breaker.key == key).unwrap_or_else(|| {
            let name = excerpt(name, 48);
            Breaker {
                key,
                kind,
                name,
                failures: 0,
                strike: !facts.strike,
                since_ms: None,
                since_tick: 0,
                probe: None,
            }
        });
        if self.failing.is_full()
            && self.failing.take(|breaker| breaker.can_be_dropped(facts)).is_none()
        {
            return 0;
        }
        let failures = breaker.failures.saturating_add((breaker.strike != facts.strike).into());
        (breaker.failures, breaker.strike) = (failures, facts.strike);
        breaker.restart(facts, None);
        self.failing.push(breaker);
        failures
    }

    pub(crate) fn report(&self, settings: &BreakerSettings) -> Vec<model::Breaker> {
        let open = self.failing.iter().filter(|breaker| breaker.is_open(settings));
        open.map(|breaker| model::Breaker {
            name: breaker.name.clone(),
            transport: breaker.kind != Kind::Tool,
            failures: breaker.failures,
        })
        .collect()
    }
}

pub(super) const GATE: Gate = Gate {
    name: "breaker",
    is_on: |settings| {
        settings.breaker.failures_per_tool.is_on() || settings.breaker.transport_failures.is_on()
    },
    check,
};

fn check(facts: &Facts<'_>, state: &State) -> Option<Finding> {
    let mut finding = Finding::pass("the breaker is closed");
    for breaker in state.breakers.open(facts) {
        let is_its_probe = breaker.probe.is_some() && breaker.probe == facts.attempt();
        if breaker.wait(facts).0 > 0 && !is_its_probe {
            return Some(breaker.finding(Effect::Refuse, facts));
        }
        finding = Finding::new(
            Effect::Allow,
            "breaker_probe",
            "the breaker has cooled down, and this call is its probe",
        );
    }
    Some(finding)
}
