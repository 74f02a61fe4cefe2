//! The ladder's rules, in order, and what each has the agent do.

use super::{
    Attempt, Flags, Ladder, LadderSettings, Place, declared_targets, file_tags, fingerprint,
    is_maker, tag,
};
use crate::base::TurnId;
use crate::facts::Facts;
use crate::model::{AllowedAction, CircuitScope, Decision, Effect, ScopeType, Severity};
use crate::rules::finding::Finding;
use crate::rules::loops::trailing_cycle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rung {
    Iterations,
    Oscillation,
    SignatureRepeats,
    TargetChanges,
    SameError,
    FailedStrategy,
    Repairs,
    NoProgress,
}

/// What the next attempt would try, and against which error.
pub(crate) struct Proposal {
    pub(crate) strategy: Option<u32>,
    pub(crate) signature: Option<u32>,
}

impl Ladder {
    fn within(&self, facts: &Facts<'_>) -> impl DoubleEndedIterator<Item = Attempt> {
        let place = Place::of(facts);
        self.attempts.iter().filter(move |attempt| place.holds(attempt.place))
    }

    /// The failures that nothing has settled.
    fn failures(&self, facts: &Facts<'_>) -> impl DoubleEndedIterator<Item = Attempt> {
        self.within(facts).filter(|attempt| attempt.flags.contains(Flags::FAILED))
    }

    /// The turns with a failure that passes `test`.
    fn failed_turns(&self, facts: &Facts<'_>, test: &dyn Fn(&Attempt) -> bool) -> u32 {
        let mut turns = Vec::new();
        for attempt in self.failures(facts).filter(test) {
            if !turns.contains(&attempt.turn) {
                turns.push(attempt.turn);
            }
        }
        turns.len() as u32
    }

    /// A call answers the latest failure of its scope.
    pub(crate) fn proposal(&self, facts: &Facts<'_>) -> Proposal {
        let signature = self.failures(facts).next_back().map(|attempt| attempt.signature);
        Proposal {
            strategy: fingerprint(facts).map(tag),
            signature: signature.filter(|signature| *signature != 0),
        }
    }

    /// One turn is one step, whatever the order of its results.
    fn oscillates(&self, facts: &Facts<'_>) -> bool {
        let mut turns: Vec<(TurnId, u64)> = Vec::new();
        for attempt in self
            .within(facts)
            .filter(|attempt| attempt.strategy != 0 && !attempt.flags.contains(Flags::OUTDATED))
        {
            let bits = crate::base::hash::quick(attempt.strategy.to_le_bytes());
            match turns.iter_mut().find(|(turn, _)| *turn == attempt.turn) {
                Some((_, strategies)) => *strategies |= bits,
                None => turns.push((attempt.turn, bits)),
            }
        }
        let strategies: Vec<u64> = turns.into_iter().map(|(_, strategies)| strategies).collect();
        trailing_cycle(&strategies).is_some_and(|cycle| cycle.period > 1)
    }

    /// The most changes to one file that the call may touch.
    fn churn(&self, facts: &Facts<'_>) -> u32 {
        let (place, targets) = (Place::of(facts), declared_targets(facts));
        let files: Vec<u32> = self
            .changes
            .iter()
            .filter(|change| place.holds(change.place))
            .map(|change| change.file)
            .collect();
        let at_stake = files
            .iter()
            .filter(|file| targets.is_empty() || file_tags(targets).any(|target| target == **file));
        at_stake
            .map(|file| files.iter().filter(|other| *other == file).count() as u32)
            .max()
            .unwrap_or(0)
    }

    /// The first rule that holds.
    pub(crate) fn climb(
        &self,
        settings: &LadderSettings,
        facts: &Facts<'_>,
        proposal: &Proposal,
    ) -> Option<Rung> {
        let same_error =
            self.failed_turns(facts, &|attempt| Some(attempt.signature) == proposal.signature);
        let strategy_failed =
            self.failures(facts).any(|attempt| Some(attempt.strategy) == proposal.strategy);
        // The same error demands a new strategy, so one that comes must get its chance.
        let demands_change = settings.same_error.reached_by(same_error);
        let complies = demands_change && proposal.strategy.is_some() && !strategy_failed;
        let rung = if settings.iterations.reached_by(self.iterations(facts).unwrap_or(0)) {
            Rung::Iterations
        } else if settings.oscillation && self.oscillates(facts) {
            Rung::Oscillation
        } else if settings.signature_repeats.reached_by(same_error) {
            Rung::SignatureRepeats
        } else if settings.target_changes.reached_by(self.churn(facts)) {
            Rung::TargetChanges
        } else if demands_change && !complies {
            Rung::SameError
        } else if settings.failed_strategy && strategy_failed {
            Rung::FailedStrategy
        } else if is_maker(facts)
            && settings.repairs.reached_by(
                self.failed_turns(facts, &|attempt| attempt.flags.contains(Flags::REPAIR)),
            )
        {
            Rung::Repairs
        } else if settings.no_progress.reached_by(
            self.failed_turns(facts, &|attempt| !attempt.flags.contains(Flags::OUTDATED)),
        ) && !complies
        {
            Rung::NoProgress
        } else {
            return None;
        };
        Some(rung)
    }

    /// For `record`: warns of the rule that the next attempt would meet.
    pub(crate) fn warning(
        &self,
        settings: &LadderSettings,
        facts: &Facts<'_>,
        failed: bool,
    ) -> Option<Finding> {
        let rung =
            self.climb(settings, facts, &Proposal { strategy: None, ..self.proposal(facts) })?;
        let finding = Finding { effect: Effect::Warn, ..rung.finding() };
        match rung {
            // Only `decide` opens the circuit: this result may have been the last that the work needs.
            Rung::Iterations | Rung::Oscillation => {
                Some(finding.next(Decision::Escalate, AllowedAction::HumanGate))
            }
            Rung::TargetChanges => Some(finding),
            Rung::SignatureRepeats
            | Rung::SameError
            | Rung::FailedStrategy
            | Rung::Repairs
            | Rung::NoProgress => failed.then_some(finding),
        }
    }
}

pub(super) fn check(ladder: &Ladder, settings: &LadderSettings, facts: &Facts<'_>) -> Finding {
    let proposal = ladder.proposal(facts);
    let Some(rung) = ladder.climb(settings, facts, &proposal) else {
        return match ladder.failures(facts).next().filter(|_| !facts.is_read_only()) {
            None => Finding::pass("within the limits"),
            Some(_) => Finding::new(
                Effect::Allow,
                "retry_available",
                "another attempt is within the limits",
            )
            .next(Decision::Retry, AllowedAction::Retry),
        };
    };
    if facts.is_read_only() {
        return rung.for_a_read();
    }
    // A different call with no declared strategy may well be the change that is demanded.
    let repeats = proposal.strategy.is_some()
        || ladder.failures(facts).any(|attempt| attempt.call == tag(facts.identity().0));
    if rung == Rung::SameError && !repeats {
        let lower = ladder
            .climb(settings, facts, &Proposal { signature: None, ..proposal })
            .map(Rung::finding);
        return lower
            .filter(|lower| lower.effect > Effect::Warn)
            .unwrap_or_else(|| Finding { effect: Effect::Warn, ..rung.finding() });
    }
    let finding = rung.finding();
    let opens = (finding.decision == Decision::CircuitBreak).then(|| rung.circuit(facts).into());
    Finding { opens, ..finding }
}

impl Rung {
    /// The verdict's code and the event's type.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Iterations => ("iteration_limit", "iteration_limit_reached"),
            Self::Oscillation => ("oscillation_abab", "oscillation_detected"),
            Self::SignatureRepeats => ("oscillation_signature", "oscillation_detected"),
            Self::TargetChanges => ("oscillation_target", "oscillation_detected"),
            Self::SameError => ("same_error_limit", "error_signature_repeat"),
            Self::FailedStrategy => ("failed_strategy_repeat", "strategy_repeat"),
            Self::Repairs => ("retry_limit", "retry_limit_reached"),
            Self::NoProgress => ("no_measurable_progress", "no_progress"),
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Iterations => "ladder.iterations",
            Self::Oscillation => "ladder.oscillation",
            Self::SignatureRepeats => "ladder.signatureRepeats",
            Self::TargetChanges => "ladder.targetChanges",
            Self::SameError => "ladder.sameError",
            Self::FailedStrategy => "ladder.failedStrategy",
            Self::Repairs => "ladder.repairs",
            Self::NoProgress => "ladder.noProgress",
        }
    }

    /// The scope on which a `circuit_break` opens its circuit: the one that was judged.
    fn circuit(self, facts: &Facts<'_>) -> CircuitScope {
        let scope = facts.scope();
        match scope.work_package.as_ref().filter(|_| self != Self::Iterations) {
            Some(id) => CircuitScope {
                mission: Some(scope.mission().to_owned()),
                ..CircuitScope::new(ScopeType::WorkPackage, id)
            },
            None => CircuitScope::new(ScopeType::Mission, scope.mission()),
        }
    }

    /// A read is how the cause gets found, so it always runs. It learns what the next change would meet.
    pub(crate) fn for_a_read(self) -> Finding {
        let finding = Finding { effect: Effect::Allow, advice: None, ..self.finding() };
        if finding.decision == Decision::CircuitBreak {
            return finding.next(Decision::Continue, AllowedAction::ReadOnlyDiagnosis);
        }
        finding
    }

    pub(crate) fn finding(self) -> Finding {
        let (reason, advice) = match self {
            Self::Iterations => (
                "the mission has reached its limit of attempts",
                "This mission has used all its attempts. Report where the work stands: a person decides how it goes on.",
            ),
            Self::Oscillation => (
                "the strategies go round in a cycle without progress",
                "You are swinging between the same strategies without progress. Report what each did: a person decides how it goes on.",
            ),
            Self::SignatureRepeats => (
                "one error keeps coming back without progress",
                "The same error has outlasted every attempt. Report what you tried: a person must approve another.",
            ),
            Self::TargetChanges => (
                "one file keeps being changed without progress",
                "You keep changing the same file without measurable progress. Report what you tried: a person must approve another change.",
            ),
            Self::SameError => (
                "the same error came again without progress",
                "The same error came again, so this approach does not reach its cause. Change the strategy.",
            ),
            Self::FailedStrategy => (
                "this strategy has failed already",
                "This strategy has failed already, and nothing has improved since. Try a different one.",
            ),
            Self::Repairs => (
                "the maker has reached its limit of failed repairs",
                "Too many repairs have failed. Stop changing things, and have a checker review the work.",
            ),
            Self::NoProgress => (
                "attempts keep failing without measurable progress",
                "Several attempts have failed without measurable progress. Find the cause before the next change.",
            ),
        };
        let (code, event) = self.names();
        let found = |effect| Finding {
            event: Some(event),
            ..Finding::new(effect, code, reason).by(self.key()).advice(advice)
        };
        match self {
            Self::Iterations | Self::Oscillation => {
                found(Effect::Halt).next(Decision::CircuitBreak, AllowedAction::HumanGate)
            }
            Self::SignatureRepeats | Self::TargetChanges => found(Effect::Ask),
            Self::SameError | Self::FailedStrategy => {
                found(Effect::Refuse).next(Decision::Debug, AllowedAction::StrategyChange)
            }
            Self::Repairs => found(Effect::Refuse)
                .next(Decision::SecondOpinion, AllowedAction::SecondOpinion)
                .severity(Severity::High),
            Self::NoProgress => found(Effect::Warn).next(Decision::Debug, AllowedAction::Debug),
        }
    }
}
