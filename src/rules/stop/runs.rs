//! The checks that one call ran, and what its result says of each.
//!
//! An exit code alone says too little. It may be another command's, and a runner that found no
//! tests exits 0. So the runner's own summary is read beside it.

use crate::base::hash;
use crate::facts::checks::names_tool;
use crate::facts::{Facts, Observed};
use crate::failure::Tally;
use crate::shell::{CommandRule, Invocation};
use crate::text::lexicon::spelled_in;

/// One run of a check.
pub(super) struct CheckRun<'a> {
    /// Absent for a well-known test command that the policy does not name.
    pub(super) rule: Option<&'a CommandRule>,
    /// With its place in the line. Absent when the check is the tool itself.
    pub(super) command: Option<(usize, &'a Invocation<'a>)>,
    pub(super) ending: Ending,
    /// The summary, where it can only be this run's.
    pub(super) tally: Option<Tally>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Passed,
    /// Its summary has no failure, but its exit code is hidden.
    LooksPassed,
    /// It found fault with the work.
    Failed,
    /// The line failed, perhaps before the check or after it, or the check could not start or finish.
    Broke,
    /// It ran no tests.
    Empty,
    Unknown,
}

/// A plain rule has the key of the command that it spells, so a test that passed before the rule
/// was added to the policy still counts.
pub(super) fn rule_key(rule: &CommandRule) -> u32 {
    rule.as_str().split(' ').fold(0, hash::mix) as u32
}

pub(super) fn check_runs<'a>(facts: &'a Facts<'_>, observed: &Observed<'_>) -> Vec<CheckRun<'a>> {
    let mut runs = Vec::new();
    let mut add = |rule, command| {
        runs.push(CheckRun { rule, command, ending: Ending::Unknown, tally: None });
    };
    let rules = facts.declared.checks;
    if let Some(script) = facts.script() {
        let hits: Vec<_> =
            rules.iter().map(|rule| (rule, rule.matching_commands(script))).collect();
        for (at, command) in script.commands().iter().enumerate() {
            let mut named = hits.iter().filter(|(_, hits)| hits.get(at) == Some(&true)).peekable();
            if named.peek().is_none() && command.is_test() && !is_idle(command, "") {
                add(None, Some((at, command)));
            }
            for (rule, _) in named.filter(|(rule, _)| !is_idle(command, rule.as_str())) {
                add(Some(*rule), Some((at, command)));
            }
        }
    }
    rules.iter().filter(|rule| names_tool(rule, facts)).for_each(|rule| add(Some(rule), None));
    if !runs.is_empty() && observed.has_ended(facts) {
        read_endings(&mut runs, facts, observed);
    }
    runs
}

fn read_endings(runs: &mut [CheckRun<'_>], facts: &Facts<'_>, observed: &Observed<'_>) {
    // Many shells report `completed` whatever the command did, and then the text must tell.
    let has_failed = observed.diagnosis.is_some()
        || observed.exit_code().map_or_else(|| observed.reports_failure(), |code| code != 0);
    let is_verdict = observed.diagnosis.is_none_or(|diagnosis| diagnosis.may_be_verdict);
    let tally = observed.tally();
    let (first_test, last_test) = {
        let mut tests = runs.iter().filter(|run| run.runs_tests()).map(CheckRun::place);
        (tests.next(), tests.next_back())
    };
    let is_one_test = last_test.is_none_or(|last| Some(last) == first_test);
    let commands = facts.script().map_or(&[][..], |script| script.commands());
    let suspects = commands.iter().filter(|it| it.may_set_failure && it.program() != "cd").count();
    for run in runs {
        let (is_proven, may_have_failed) =
            run.command.map_or((true, true), |(_, it)| (it.proven_by_success, it.may_set_failure));
        let own = tally.filter(|_| run.runs_tests() || first_test.is_none());
        run.tally = own.filter(|_| is_one_test);
        // Where the tests tell how they fared, the fault is theirs if they failed, and else not.
        let is_to_blame = tally.is_none_or(|tally| own.is_some() == (tally.failed > 0));
        let is_empty = run.runs_tests() && own.is_some_and(Tally::is_empty);
        run.ending = if run.tally.is_some_and(|tally| tally.failed > 0) {
            Ending::Failed
        } else if is_empty {
            if has_failed && observed.reports_failure() { Ending::Broke } else { Ending::Empty }
        } else if has_failed && may_have_failed {
            if is_verdict && (is_to_blame || suspects <= 1) {
                Ending::Failed
            } else {
                Ending::Broke
            }
        } else if is_proven && !has_failed {
            Ending::Passed
        } else if run.tally.is_some() && !observed.reports_failure() {
            Ending::LooksPassed
        } else {
            Ending::Unknown
        };
    }
}

impl CheckRun<'_> {
    pub(super) fn place(&self) -> Option<usize> {
        self.command.map(|(at, _)| at)
    }

    pub(super) fn is_green(&self) -> bool {
        matches!(self.ending, Ending::Passed | Ending::LooksPassed)
    }

    /// Whether it is there to run tests. A build that finds none has still built.
    pub(super) fn runs_tests(&self) -> bool {
        let says_so =
            |word: &str| word.contains("test") && (word == "--test" || !word.starts_with('-'));
        self.command.is_some_and(|(_, command)| command.is_test())
            || self.rule.is_some_and(|rule| rule.as_str().split(' ').any(says_so))
    }
}

/// Whether an option makes the command exit 0 without checking anything. One that the rule itself
/// spells out is what its author wants.
fn is_idle(command: &Invocation<'_>, rule: &str) -> bool {
    const IDLE: &str = "--version -V --help -h --collect-only --co --fixtures --markers --setup-plan \
        --setup-only --no-run --list -list --listTests --list-tests --showConfig --dry-run --just-print \
        --exit-zero -DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true";
    command.words.iter().skip(1).any(|word| {
        (spelled_in(IDLE, word) || (word == "-n" && command.program() == "make"))
            && !spelled_in(rule, word)
    })
}
