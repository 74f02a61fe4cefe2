//! Which calls are checks. A check looks at the work, so running one is no change.

use crate::facts::Facts;
use crate::input::glob_matches;
use crate::rules::loops::reports_failures;
use crate::shell::{CommandRule, Invocation, Script, listed};
use crate::text::{head, tail};

/// Whether the call runs nothing but checks and reads, so that it is no change.
pub(crate) fn is_check(facts: &Facts<'_>) -> bool {
    let rules = &facts.settings.stop.checks;
    rules.iter().any(|rule| names_tool(rule, facts))
        || facts.script().is_some_and(|script| {
            let (mut any, mut follows_check) = (false, false);
            let mut commands = script
                .commands()
                .iter()
                .zip(configured(rules, script).chain(std::iter::repeat(false)));
            let only = commands.all(|(command, is_configured)| {
                let checks = is_configured || is_test(command);
                let keeps_log =
                    std::mem::replace(&mut follows_check, checks) && command.program() == "tee";
                any |= checks;
                checks || command.is_read_only() || keeps_log
            });
            any && only && script.is_fully_parsed()
        })
}

/// Whether a check's output reports failures, or quotes an exit code other than 0.
pub(super) fn admits_failure(text: &str) -> bool {
    const LABELS: [&str; 6] =
        ["exitcode", "exit_code", "exit code", "exit status", "with code", "returncode"];
    let quotes_bad_exit = |end: &str| {
        // A test's name may speak of exit codes, and a host's own report comes first or last.
        let end = end.to_ascii_lowercase();
        LABELS.iter().filter_map(|label| end.rsplit_once(label)).any(|(_, rest)| {
            rest.trim_start_matches(['"', '\'', ':', '=', '>', ' ', '-'])
                .starts_with(|c| matches!(c, '1'..='9'))
        })
    };
    let (first, last) = (text.lines().next(), text.lines().rev().find(|line| line.len() > 1));
    first.is_some_and(|line| quotes_bad_exit(head(line, 200)))
        || last.is_some_and(|line| quotes_bad_exit(tail(line, 200)))
        || reports_failures(text)
}

pub(super) fn names_tool(rule: &CommandRule, facts: &Facts<'_>) -> bool {
    glob_matches(rule.as_str(), &facts.call.tool)
}

/// For each command, whether any rule names it. Empty when there are no rules.
fn configured(rules: &[CommandRule], script: &Script<'_>) -> impl Iterator<Item = bool> {
    let either = |a: Vec<bool>, b: Vec<bool>| a.iter().zip(b).map(|(a, b)| *a || b).collect();
    rules.iter().map(|rule| rule.matching_commands(script)).reduce(either).into_iter().flatten()
}

/// Whether this is a well-known way to run tests, and is not told to rewrite their snapshots.
pub(super) fn is_test(command: &Invocation<'_>) -> bool {
    const RUNNERS: &str =
        "pytest py.test unittest tox nox nosetests jest vitest mocha rspec phpunit ctest";
    const BUILDERS: &str =
        "npm pnpm yarn bun deno cargo go make just mvn gradle gradlew dotnet mix swift rake";
    let name = command.program();
    let verb =
        || command.words.iter().skip(1).find(|word| !word.starts_with('-') && *word != "run");
    (listed(RUNNERS, name) || (verb().is_some_and(|verb| verb == "test") && listed(BUILDERS, name)))
        && !command
            .words
            .iter()
            .any(|word| word == "-u" || (word.starts_with('-') && word.contains("update")))
}

/// Whether an option makes the command exit 0 without checking anything. One that the rule itself
/// spells out is what its author wants.
pub(super) fn is_idle(command: &Invocation<'_>, rule: &str) -> bool {
    const IDLE: &str = "--version -V --help -h --collect-only --co --fixtures --markers --setup-plan \
        --setup-only --no-run --list -list --listTests --list-tests --showConfig --dry-run --just-print \
        --exit-zero -DskipTests";
    command.words.iter().skip(1).any(|word| {
        (listed(IDLE, word) || (word == "-n" && command.program() == "make")) && !listed(rule, word)
    })
}

/// Whether the command only files the work away, so that a check which passed before still holds.
pub(super) fn keeps_files(command: &Invocation<'_>) -> bool {
    command.program() == "git" && listed("add commit push tag fetch", command.subcommand())
}
