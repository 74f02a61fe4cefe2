//! Shell lines that would run a command which is forbidden, or which needs a person's consent.

use std::cell::Cell;

use super::Gate;
use crate::facts::Facts;
use crate::model::Effect;
use crate::rules::finding::Finding;
use crate::shell::{CommandRule, Script};
use crate::text::{excerpt, quote};

pub(crate) struct RefuseCommands;

impl Gate for RefuseCommands {
    type Settings = Vec<CommandRule>;
    const NAME: &str = "refuse_commands";
    const KEY: &str = "refuseCommands";

    fn is_on(rules: &Self::Settings) -> bool {
        !rules.is_empty()
    }

    fn check(rules: &Self::Settings, facts: &Facts<'_>) -> Option<Finding> {
        let usual =
            "The policy forbids it in any spelling. Reach the goal another way, or tell the user.";
        Some(check(facts, rules, Effect::Refuse, "command_refused", usual))
    }
}

pub(crate) struct AskCommands;

impl Gate for AskCommands {
    type Settings = Vec<CommandRule>;
    const NAME: &str = "ask_commands";
    const KEY: &str = "askCommands";

    fn is_on(rules: &Self::Settings) -> bool {
        !rules.is_empty()
    }

    fn check(rules: &Self::Settings, facts: &Facts<'_>) -> Option<Finding> {
        let usual = "A person must approve that first.";
        Some(check(facts, rules, Effect::Ask, "command_needs_approval", usual))
    }
}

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
