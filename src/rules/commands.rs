//! Shell lines that would run a command which is forbidden, or which needs a person's consent.

use std::cell::Cell;

use super::Gate;
use crate::facts::Facts;
use crate::model::Effect;
use crate::rules::finding::Finding;
use crate::shell::{CommandRule, Script};
use crate::text::{excerpt, quote};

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
    let broken = Cell::new(None);
    let breaks_a_rule = |script: &Script<'_>| {
        broken.set(rules.iter().find(|rule| rule.matches(script)));
        broken.get().is_some()
    };
    let found = facts.script().is_some_and(breaks_a_rule) || facts.any_other_script(&breaks_a_rule);
    let Some(rule) = broken.get().filter(|_| found) else {
        return Finding::pass("it runs no listed command");
    };
    let command = quote(rule.as_str());
    Finding::new(effect, code, format!("the line would run {command}")).advice(format!(
        "This line would run {command}. {}",
        excerpt(rule.advice().unwrap_or(usual), 1000)
    ))
}
