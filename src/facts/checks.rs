//! Which calls are checks. A check looks at the work, so running one is no change.

use super::Facts;
use crate::input::glob_matches;
use crate::shell::{CommandRule, Script};

/// Whether the call runs nothing but checks and reads, so that it is no change.
pub(crate) fn is_check(facts: &Facts<'_>) -> bool {
    let rules = facts.declared.checks;
    rules.iter().any(|rule| names_tool(rule, facts))
        || facts.script().is_some_and(|script| {
            let (mut any, mut follows_check) = (false, false);
            let mut commands = script
                .commands()
                .iter()
                .zip(configured(rules, script).chain(std::iter::repeat(false)));
            let only = commands.all(|(command, is_configured)| {
                let checks = is_configured || command.is_test();
                let keeps_log =
                    std::mem::replace(&mut follows_check, checks) && command.program() == "tee";
                any |= checks;
                checks || command.is_read_only() || keeps_log
            });
            any && only && script.is_fully_parsed()
        })
}

pub(crate) fn names_tool(rule: &CommandRule, facts: &Facts<'_>) -> bool {
    glob_matches(rule.as_str(), &facts.call.tool)
}

/// For each command, whether any rule names it. Empty when there are no rules.
fn configured(rules: &[CommandRule], script: &Script<'_>) -> impl Iterator<Item = bool> {
    let either = |a: Vec<bool>, b: Vec<bool>| a.iter().zip(b).map(|(a, b)| *a || b).collect();
    rules.iter().map(|rule| rule.matching_commands(script)).reduce(either).into_iter().flatten()
}
