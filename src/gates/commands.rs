//! Shell lines that would run a command which is forbidden, or which needs a person's consent.

use super::Gate;
use crate::facts::Facts;
use crate::finding::Finding;
use crate::shell::CommandRule;
use crate::text::{excerpt, quote};
use crate::verdict::Effect;

pub(super) const REFUSE: Gate = Gate {
    name: "refuse_commands",
    is_on: |settings| !settings.refuse_commands.is_empty(),
    check: |facts, _| {
        let usual =
            "The policy forbids it in any spelling. Reach the goal another way, or tell the user.";
        Some(check(
            facts,
            &facts.settings.refuse_commands,
            Effect::Refuse,
            "command_refused",
            usual,
        ))
    },
};

pub(super) const ASK: Gate = Gate {
    name: "ask_commands",
    is_on: |settings| !settings.ask_commands.is_empty(),
    check: |facts, _| {
        let usual = "A person must approve that first.";
        Some(check(
            facts,
            &facts.settings.ask_commands,
            Effect::Ask,
            "command_needs_approval",
            usual,
        ))
    },
};

fn check(
    facts: &Facts<'_>,
    rules: &[CommandRule],
    effect: Effect,
    code: &'static str,
    usual: &str,
) -> Finding {
    let doubtful = facts.doubtful_script();
    let scripts = || facts.script().into_iter().chain(&doubtful);
    if scripts().next().is_none() {
        return Finding::pass("the call has no shell line");
    }
    let Some(rule) = rules.iter().find(|rule| scripts().any(|script| rule.matches(script))) else {
        return Finding::pass("the line runs no listed command");
    };
    let command = quote(rule.as_str());
    Finding::new(effect, code, format!("the line would run {command}")).advice(format!(
        "This line would run {command}. {}",
        excerpt(rule.advice().unwrap_or(usual), 1000)
    ))
}
