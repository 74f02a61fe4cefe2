//! Token budgets for the run and for each tool.
//!
//! A result's size is not known before the call, so the gate refuses only once a budget is spent.
//! The result that would overshoot is clipped to what is left.

use super::Gate;
use crate::engine::state::State;
use crate::facts::Facts;
use crate::input::{FromPreset, Limit, Named, Preset, shape};
use crate::model::{AllowedAction, Decision, Effect};
use crate::rules::finding::Finding;
use crate::text::quote;

shape! {
    /// How many tokens of output the model may be shown.
    #[derive(Debug, Default)]
    pub(crate) struct BudgetSettings {
        /// In the whole run.
        pub(crate) tokens: Limit<0>,
        /// From each tool, by name. `*` stands for any text, and each tool that fits has that budget.
        pub(crate) per_tool: Named<Limit<0>>,
    }
}

impl FromPreset for BudgetSettings {
    fn from_preset(_: Preset) -> Self {
        Self::default()
    }
}

impl BudgetSettings {
    pub(crate) fn for_tool(&self, tool: &str) -> Option<u64> {
        self.per_tool.matching(tool).first()?.0.map(u64::from)
    }
}

/// One budget that applies to a call.
#[derive(Clone, Copy)]
pub(crate) struct Purse {
    limit: u64,
    pub(crate) left: u64,
    per_tool: bool,
}

impl Purse {
    fn total(facts: &Facts<'_>, state: &State) -> Option<Self> {
        let limit = facts.settings.budget.tokens.0?.into();
        Some(Self { limit, left: limit.saturating_sub(state.profile.tokens), per_tool: false })
    }

    fn of_tool(facts: &Facts<'_>, state: &State) -> Option<Self> {
        let limit = facts.settings.budget.for_tool(&facts.call.tool)?;
        Some(Self {
            limit,
            left: limit.saturating_sub(state.profile.tokens_of(facts)),
            per_tool: true,
        })
    }

    /// The budget with the least left.
    pub(crate) fn tightest(facts: &Facts<'_>, state: &State) -> Option<Self> {
        Self::total(facts, state)
            .into_iter()
            .chain(Self::of_tool(facts, state))
            .min_by_key(|purse| purse.left)
    }

    /// Says that this budget is spent.
    pub(crate) fn spent(self, effect: Effect, facts: &Facts<'_>) -> Finding {
        let limit = self.limit;
        if self.per_tool {
            let tool = quote(&facts.call.tool);
            Finding::new(
                effect,
                "tool_budget_exhausted",
                format!("{tool} has spent its budget of {limit} tokens"),
            )
            .next(Decision::Block, AllowedAction::StrategyChange)
            .advice(format!(
                "The output budget of {tool} is spent. Use what you have, or another tool."
            ))
        } else {
            Finding::new(effect, "budget_exhausted", format!("the run has spent its budget of {limit} tokens"))
                .next(Decision::Block, AllowedAction::None)
                .advice("The output budget of this run is spent. Make no more calls: answer with what you have.")
        }
    }

    fn check(self, facts: &Facts<'_>) -> Finding {
        if self.left == 0 {
            self.spent(Effect::Refuse, facts)
        } else {
            Finding::pass("tokens are left")
        }
    }
}

pub(super) const TOTAL: Gate = Gate {
    name: "budget",
    is_on: |settings| settings.budget.tokens.is_on(),
    check: |facts, state| Some(Purse::total(facts, state)?.check(facts)),
};

pub(super) const PER_TOOL: Gate = Gate {
    name: "tool_budget",
    is_on: |settings| !settings.budget.per_tool.0.is_empty(),
    check: |facts, state| {
        let purse = Purse::of_tool(facts, state);
        Some(purse.map_or_else(
            || Finding::pass("the tool has no budget of its own"),
            |purse| purse.check(facts),
        ))
    },
};
