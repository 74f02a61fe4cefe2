//! What a check proves, and what undoes it.

use crate::rules::loops::reports_failures;
use crate::shell::{Invocation, listed};
use crate::text::{head, tail};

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
