//! What the run has been seen to do, kept so that a later claim can be checked against it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::checks::is_idle;
use super::memory::{Mark, Memory};
use super::paths;
use crate::base::{Window, hash};
use crate::facts::checks::{is_check, names_tool};
use crate::facts::{Facts, Observed};
use crate::model::Status;
use crate::shell::{CommandRule, Invocation, Script, unversioned};

/// A claim may be any prefix of a command. Prefixes up to this many words are kept, and the whole.
const PREFIX_WORDS: usize = 6;

/// How much the run may have changed beyond the files that are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Unseen {
    #[default]
    Nothing,
    /// A program ran whose effects are not known.
    Something,
    /// A command wrote files that it did not name, as `sed -i *.py` does.
    Anything,
}

/// What the run has been seen to do, as hashes. One for the whole run, kept under every policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// Tools, commands and the prefixes of commands.
    pub(super) ran: Memory<u32>,
    pub(super) changed: Memory<Mark>,
    /// The names of files that a call mentioned, with their folders.
    pub(super) named: Memory<Mark>,
    pub(super) unseen: Unseen,
    /// Checks are only demanded once there has been a change.
    pub(super) has_changed: bool,
    /// The checks that have passed since the last change.
    passed: Window<u32, 16>,
    /// A check has run since the last change, in a way that hid its exit code.
    pub(super) masked_check: bool,
    /// A check has failed since the last change.
    pub(super) failed_check: bool,
    /// Stops refused since the last change.
    pub(super) refusals: u32,
}

pub(super) fn tool_key(name: &str) -> u32 {
    hash::mix(1, name) as u32
}

/// The hashes of a command's first word, its first two, and so on.
pub(super) fn prefixes<'c>(command: &'c Invocation<'_>) -> impl Iterator<Item = u32> + 'c {
    let program = unversioned(command.program());
    // `npm run test` is `npm test`.
    let words = command.words.iter().skip(1).enumerate();
    let rest = words.filter(move |(at, word)| !(*at == 0 && *word == "run" && program == "npm"));
    std::iter::once(program)
        .chain(rest.map(|(_, word)| word.trim_start_matches("./").trim_end_matches('/')))
        .scan(0, |seed, word| {
            *seed = hash::mix(*seed, word);
            Some(*seed as u32)
        })
}

/// How many of a command's prefixes are kept. Reads are many and seldom claimed.
pub(super) fn kept_prefixes(command: &Invocation<'_>) -> usize {
    if command.is_read_only() { 1 } else { PREFIX_WORDS }
}

/// A plain rule has the key of the command that it spells, so a test that passed before the rule
/// was added to the policy still counts.
fn rule_key(rule: &CommandRule) -> u32 {
    rule.as_str().split(' ').fold(0, hash::mix) as u32
}

/// What a call's result says about the commands in it.
#[derive(Clone, Copy)]
struct Ending {
    passed: bool,
    failed: bool,
}

impl Evidence {
    /// Takes in every recorded result but a duplicate.
    pub(super) fn take_in(&mut self, facts: &Facts<'_>, observed: &Observed<'_>) {
        if observed.result.status == Some(Status::Rejected) || observed.wants_input {
            return;
        }
        self.ran.add(tool_key(&facts.call.tool));
        let names_files = self.note_files(facts, observed);
        let args = facts.call.args.value();
        let in_background = ["run_in_background", "is_background", "background"]
            .iter()
            .any(|key| args.get(key) == Some(&Value::Bool(true)));
        let exited_well = match observed.exit_code() {
            Some(code) => code == 0,
            // Many shells report `completed` whatever the command did, so a check's text must tell.
            None => {
                let has_checks = !facts.declared.checks.is_empty();
                !((has_checks || is_check(facts)) && observed.reports_failure())
            }
        };
        let ending = Ending {
            passed: observed.succeeded() && exited_well && !in_background,
            failed: observed.diagnosis.is_some() || !exited_well,
        };

        let script = facts.script();
        let only_commands_change =
            script.is_some_and(|script| {
                script.is_fully_parsed() && script.commands().iter().any(|c| !c.is_read_only())
            }) && observed.result.changed_files.as_ref().is_none_or(Vec::is_empty);
        if observed.is_change && !only_commands_change {
            self.note_change();
        }
        if observed.is_change && !names_files && (script.is_none() && self.changed.is_empty()) {
            self.unseen = self.unseen.max(Unseen::Something);
        }
        if let Some(script) = script {
            self.note_script(script, facts, observed, ending, names_files);
        }
        for rule in facts.declared.checks.iter().filter(|rule| names_tool(rule, facts)) {
            self.note_check(rule_key(rule), ending);
        }
    }

    /// Returns whether the call or its result names any file.
    fn note_files(&mut self, facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
        let reported = observed.result.changed_files.as_deref().unwrap_or_default();
        reported.iter().for_each(|path| self.changed.add(paths::mark(path)));
        let mut any = !reported.is_empty();
        let is_change = observed.is_change && observed.succeeded() && !facts.looks_like_read();
        let mut note = |path: &str| {
            any = true;
            let memory = if is_change { &mut self.changed } else { &mut self.named };
            memory.add(paths::mark(path));
        };
        facts.call.strategy.iter().flat_map(|plan| &plan.target_files).for_each(|path| note(path));
        paths::in_args(facts.call.args.value(), &mut note);
        if let Some(script) = facts.script()
            && script.commands().iter().any(|command| command.program().ends_with("patch"))
        {
            paths::in_patch(script.source(), &mut note);
        }
        any
    }

    /// Goes through the commands in order, since an edit after a check undoes it.
    fn note_script(
        &mut self,
        script: &Script<'_>,
        facts: &Facts<'_>,
        observed: &Observed<'_>,
        ending: Ending,
        names_files: bool,
    ) {
        let rules = facts.declared.checks;
        let matches: Vec<Vec<bool>> =
            rules.iter().map(|rule| rule.matching_commands(script)).collect();
        let mut follows_check = false;
        for (index, command) in script.commands().iter().enumerate() {
            let is_read_only = command.is_read_only();
            self.note_words(command, if is_read_only { 1 } else { PREFIX_WORDS });
            let own = Ending {
                passed: ending.passed && command.proven_by_success,
                failed: ending.failed && command.may_set_failure,
            };
            let mut is_check = !is_read_only && command.is_test();
            if is_check && rules.is_empty() && !is_idle(command, "") {
                prefixes(command).take(2).for_each(|key| self.note_check(key, own));
            }
            for (rule, _) in
                rules.iter().zip(&matches).filter(|(_, hits)| hits.get(index) == Some(&true))
            {
                is_check = true;
                if !is_idle(command, rule.as_str()) {
                    self.note_check(rule_key(rule), own);
                }
            }
            let keeps_log =
                std::mem::replace(&mut follows_check, is_check) && command.program() == "tee";
            if is_read_only || is_check || keeps_log || command.keeps_files() {
                continue;
            }
            let written = command.written_paths();
            let unseen = if command.writes_unnamed_files(&written) {
                Unseen::Anything
            } else if written.is_empty() && !names_files || !observed.succeeded() {
                Unseen::Something
            } else {
                Unseen::Nothing
            };
            // A line that failed in the end may well have written its files first.
            let may_have_written =
                ending.failed && !written.is_empty() && script.commands().len() > 1;
            if observed.is_change || may_have_written {
                self.note_change();
                self.unseen = self.unseen.max(unseen);
                let memory = if observed.succeeded() { &mut self.changed } else { &mut self.named };
                written.iter().for_each(|path| memory.add(paths::mark(path)));
            }
        }
    }

    fn note_words(&mut self, command: &Invocation<'_>, kept: usize) {
        let mut keys = prefixes(command);
        keys.by_ref().take(kept).for_each(|key| self.ran.add(key));
        keys.last().into_iter().for_each(|whole| self.ran.add(whole));
        let operands =
            command.words.iter().skip(1).map(|word| word.split("::").next().unwrap_or(""));
        for path in operands.filter(|word| paths::is_path_like(word)) {
            self.named.add(paths::mark(path));
        }
    }

    fn note_change(&mut self) {
        self.has_changed = true;
        self.passed = Window::default();
        (self.masked_check, self.failed_check, self.refusals) = (false, false, 0);
    }

    fn note_check(&mut self, key: u32, ending: Ending) {
        if ending.passed || ending.failed {
            self.passed.retain(|known| *known != key);
        }
        if ending.passed {
            self.passed.push(key);
        }
        (self.failed_check, self.masked_check) = (ending.failed, !ending.passed && !ending.failed);
    }

    pub(super) fn has_passed(&self, rule: &CommandRule) -> bool {
        let key = rule_key(rule);
        self.passed.iter().any(|known| known == key)
    }
}
