//! What a check proves, and what undoes it.

use crate::shell::{Invocation, listed};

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
