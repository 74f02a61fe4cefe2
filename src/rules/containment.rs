//! What a failed call forbids: the calls that depend on it, and its own blind repetition.

use serde::{Deserialize, Serialize};

use super::Gate;
use crate::base::{Window, hash, packed};
use crate::engine::state::State;
use crate::facts::{Facts, Seen};
use crate::input::{FromPreset, Preset, shape};
use crate::model::{Category, Effect, Status};
use crate::rules::finding::Finding;
use crate::rules::retries::Ruling;
use crate::text::quote;

shape! {
    /// What a failed call forbids.
    #[derive(Debug)]
    pub(crate) struct ContainmentSettings {
        /// Refuses a call whose `dependsOn` names one that failed or never ran.
        dependencies: bool,
        /// Refuses the very same call after a failure that a plain retry cannot mend.
        identical_calls: bool,
        /// Any change lifts the refusals of `identicalCalls`.
        forgive_after_change: bool,
        /// Asks a person before a call that is not idempotent, and may have taken effect, runs again.
        unknown_outcome: bool,
        /// Whether a tool with no `idempotent` trait may be retried after an unknown outcome.
        assume_idempotent: bool,
    }
}

impl FromPreset for ContainmentSettings {
    fn from_preset(preset: Preset) -> Self {
        Self {
            dependencies: preset != Preset::None,
            identical_calls: preset == Preset::Strict,
            forgive_after_change: preset != Preset::Strict,
            unknown_outcome: preset != Preset::None,
            assume_idempotent: true,
        }
    }
}

impl ContainmentSettings {
    /// Whether running the call twice could do its work twice.
    pub(crate) fn is_unsafe_to_repeat(&self, facts: &Facts<'_>) -> bool {
        !facts.traits.idempotent.unwrap_or(self.assume_idempotent) && !facts.is_read_only()
    }
}

packed! {
    struct Ban {
        call: u64,
        /// An index into [`BANS`]. The latest failure sets it, but a terminal one stays.
        cause: u8,
    }
}

const EXHAUSTED: u8 = 0;
const NEEDS_REPAIR: u8 = 1;
const TERMINAL: u8 = 2;

const BANS: [(&str, &str); 3] = [
    ("has no retries left", "It has been retried enough. Take another approach, or tell the user."),
    ("failed, and needs different arguments", "Read the error, and change the arguments."),
    ("failed for good", "Trying again cannot help. Take another approach, or tell the user."),
];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Contained {
    failed_ids: Window<u64, 128>,
    bans: Window<Ban, 256>,
    in_doubt: Window<u64, 128>,
}

impl Contained {
    /// Notes whether the call did its work, for those that depend on it.
    pub(crate) fn note_outcome(&mut self, facts: &Facts<'_>, succeeded: bool) {
        let Some(id) = facts.call.id.as_ref().map(hash::quick) else { return };
        self.failed_ids.take(|failed| *failed == id);
        if !succeeded {
            self.failed_ids.push(id);
        }
    }

    pub(crate) fn observe(&mut self, facts: &Facts<'_>, seen: &Seen<'_>, ruling: Option<&Ruling>) {
        let settings = &facts.settings.containment;
        if seen.wants_input {
            return;
        }
        self.note_outcome(facts, seen.succeeded());
        if seen.is_change && settings.forgive_after_change {
            self.forgive();
        }
        if seen.succeeded() {
            self.bans.take(|ban| ban.call == facts.identity());
            self.in_doubt.take(|call| *call == facts.identity());
            return;
        }
        let cancelled = seen.result.status == Some(Status::Cancelled);
        let in_doubt =
            cancelled || seen.diagnosis.is_some_and(|diagnosis| diagnosis.outcome_unknown);
        if in_doubt && settings.unknown_outcome && settings.is_unsafe_to_repeat(facts) {
            self.in_doubt.take(|call| *call == facts.identity());
            self.in_doubt.push(facts.identity());
        }
        let Some(diagnosis) = seen.diagnosis.filter(|_| settings.identical_calls) else { return };
        let call = facts.identity();
        let was_terminal =
            self.bans.take(|ban| ban.call == call).is_some_and(|ban| ban.cause == TERMINAL);
        let cause = match diagnosis.category {
            _ if was_terminal => TERMINAL,
            Category::TerminalNoRetry => TERMINAL,
            Category::ContractRepairRequired => NEEDS_REPAIR,
            Category::TransientRetryable if ruling.is_some_and(Ruling::is_exhausted) => EXHAUSTED,
            Category::TransientRetryable => return,
        };
        self.bans.push(Ban { call, cause });
    }

    pub(crate) fn forgive(&mut self) {
        self.bans = Window::default();
    }
}

pub(super) const DEPENDENCIES: Gate = Gate {
    name: "dependencies",
    is_on: |settings| settings.containment.dependencies,
    check: dependencies,
};

fn dependencies(facts: &Facts<'_>, state: &State) -> Option<Finding> {
    facts.call.depends_on.first()?;
    let has_failed = |id: &&String| {
        let id = hash::quick(id);
        state.contained.failed_ids.iter().any(|failed| failed == id)
    };
    let Some(id) = facts.call.depends_on.iter().find(has_failed).map(|id| quote(id)) else {
        return Some(Finding::pass("no call that it needs has failed"));
    };
    let refusal = Finding::new(
        Effect::Refuse,
        "dependency_failed",
        format!("it depends on {id}, which did not succeed"),
    );
    Some(refusal.advice(format!("This call needs the result of {id}, which did not succeed. Mend that first, and do not make up its result.")))
}

pub(super) const IDENTICAL: Gate = Gate {
    name: "identical_call",
    is_on: |settings| settings.containment.identical_calls,
    check: identical,
};

fn identical(facts: &Facts<'_>, state: &State) -> Option<Finding> {
    let ban = state.contained.bans.iter().find(|ban| ban.call == facts.identity());
    let Some((cause, instead)) = ban.and_then(|ban| BANS.get(usize::from(ban.cause))) else {
        return Some(Finding::pass("no earlier failure binds this call"));
    };
    let refusal =
        Finding::new(Effect::Refuse, "identical_retry", format!("this very call {cause}"));
    Some(
        refusal.advice(format!("This very call to {} {cause}. {instead}", quote(&facts.call.tool))),
    )
}

pub(super) const UNKNOWN_OUTCOME: Gate = Gate {
    name: "unknown_outcome",
    is_on: |settings| settings.containment.unknown_outcome,
    check: unknown_outcome,
};

fn unknown_outcome(facts: &Facts<'_>, state: &State) -> Option<Finding> {
    state.contained.in_doubt.iter().find(|call| *call == facts.identity())?;
    let question = Finding::new(
        Effect::Ask,
        "outcome_unknown",
        "this call is not idempotent, and its last try may have taken effect",
    );
    Some(question.advice("The last try of this call may have taken effect, and a second could do it twice. Check whether it went through. A person must approve a repeat."))
}
