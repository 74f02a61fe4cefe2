//! How each check stands since the last change that concerns it.

use serde::{Deserialize, Serialize};

use super::StopSettings;
use super::failing::Failing;
use super::runs::{Ending, rule_key};
use crate::base::{Window, hash};
use crate::facts::PathPattern;
use crate::shell::CommandRule;
use crate::text::quote;

/// What is known of a check. Each is stored as a hash, which a change wipes out.
#[derive(Clone, Copy)]
enum Note<'a> {
    Passed,
    Failed,
    /// Its exit code was hidden.
    Masked,
    Empty,
    /// It passed, and none of these paths has changed since.
    Holds(&'a [PathPattern]),
    /// None of these paths has ever changed.
    Exempt(&'a [PathPattern]),
}

impl Note<'_> {
    fn on(self, check: u32) -> u32 {
        let (kind, when): (u8, &[PathPattern]) = match self {
            Self::Passed => return check,
            Self::Failed => (1, &[]),
            Self::Masked => (2, &[]),
            Self::Empty => (3, &[]),
            Self::Holds(when) => (4, when),
            Self::Exempt(when) => (5, when),
        };
        when.iter().map(PathPattern::as_str).fold(hash::mix(check.into(), [kind]), hash::mix) as u32
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Standing {
    /// Checks are only demanded once there has been a change.
    has_changed: bool,
    notes: Window<u32, 256>,
    /// The stored layout has two flags here that nothing reads.
    unused: [bool; 2],
}

impl Standing {
    fn has(&self, note: Note<'_>, rule: &CommandRule) -> bool {
        let key = note.on(rule_key(rule));
        self.notes.iter().any(|known| known == key)
    }

    fn is_exempt(&self, rule: &CommandRule, when: &[PathPattern]) -> bool {
        !self.has_changed || self.has(Note::Exempt(when), rule)
    }

    fn has_passed(&self, rule: &CommandRule, when: &[PathPattern]) -> bool {
        self.has(Note::Passed, rule) || self.has(Note::Holds(when), rule)
    }

    /// `concerns` says whether the change may have touched one of some paths.
    pub(super) fn note_change(
        &mut self,
        settings: &StopSettings,
        concerns: &dyn Fn(&[PathPattern]) -> bool,
    ) {
        let mut kept = Window::default();
        let spared = settings.require.entries().filter(|(_, it)| !it.is_empty() && !concerns(it));
        for (rules, when) in spared {
            for rule in rules {
                if self.is_exempt(rule, when) {
                    kept.push(Note::Exempt(when).on(rule_key(rule)));
                } else if self.has_passed(rule, when) {
                    kept.push(Note::Holds(when).on(rule_key(rule)));
                }
            }
        }
        *self = Self { has_changed: true, notes: kept, unused: [false; 2] };
    }

    pub(super) fn note_run(&mut self, settings: &StopSettings, check: u32, ending: Ending) {
        let mut forget = |note: Note<'_>| self.notes.retain(|known| *known != note.on(check));
        [Note::Failed, Note::Masked, Note::Empty].into_iter().for_each(&mut forget);
        let note = match ending {
            Ending::Passed => {
                forget(Note::Passed);
                Note::Passed
            }
            Ending::Failed | Ending::Broke => {
                forget(Note::Passed);
                settings.require.entries().for_each(|(_, when)| forget(Note::Holds(when)));
                Note::Failed
            }
            Ending::Empty => Note::Empty,
            Ending::LooksPassed | Ending::Unknown => Note::Masked,
        };
        self.notes.push(note.on(check));
    }

    /// What `stop.checks` lacks: a pass of any one, with none left failing.
    pub(super) fn gaps_of_any(&self, rules: &[CommandRule], failing: &Failing) -> Vec<String> {
        if self.has_changed { self.gaps(rules, &[], failing) } else { Vec::new() }
    }

    /// What an entry of `stop.require` lacks: one of its checks that has passed and is not left failing.
    pub(super) fn gaps_of_entry(
        &self,
        rules: &[CommandRule],
        when: &[PathPattern],
        failing: &Failing,
    ) -> Vec<String> {
        let is_met = |rule| {
            self.is_exempt(rule, when)
                || self.has_passed(rule, when) && failing.runs_of(rule).is_empty()
        };
        if rules.iter().any(is_met) { Vec::new() } else { self.gaps(rules, when, failing) }
    }

    fn gaps(&self, rules: &[CommandRule], when: &[PathPattern], failing: &Failing) -> Vec<String> {
        let mut gaps = Vec::new();
        let mut failed: Vec<String> = rules.iter().flat_map(|rule| failing.runs_of(rule)).collect();
        if !rules.iter().any(|rule| self.has_passed(rule, when)) {
            let reasons = [
                (Note::Failed, " (the last run failed)"),
                (Note::Empty, " (the last run ran no tests)"),
                (Note::Masked, " (the last run did not show the check's own exit code)"),
            ];
            let why = reasons.iter().find(|(note, _)| rules.iter().any(|it| self.has(*note, it)));
            let why = why.map_or("", |(_, why)| why);
            gaps.push(
                ["no run of ", &either(rules), " has passed since the last change", why].concat(),
            );
            failed.retain(|line| !matches!(rules, [only] if only.as_str() == line));
        }
        let left = " failed, and neither it nor a wider run has passed since";
        gaps.extend(failed.iter().map(|line| quote(line) + left));
        gaps
    }
}

pub(super) fn either(rules: &[CommandRule]) -> String {
    rules.iter().map(|rule| quote(rule.as_str())).collect::<Vec<_>>().join(" or ")
}
