//! What a run spends, and what is said when it runs low or out.

use serde_json::Value;

use super::{BudgetSettings, money};
use crate::input::{At, Read};
use crate::model::{AllowedAction, Decision, Effect};
use crate::rules::finding::Finding;

/// A budget runs low when a fifth of it is left: enough to wrap up, and late enough not to nag.
const LOW_SHARE: u64 = 5;

/// A whole number, or `false` for no limit.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "crate::input::schema::OrFalse<u64>", inline)
)]
pub(crate) struct Count(pub(crate) Option<u64>);

impl Read for Count {
    fn read(&mut self, value: Value, at: &At<'_>) {
        if value == false { self.0 = None } else { self.0.read(value, at) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meter {
    Calls,
    Turns,
    ModelTokens,
    Cost,
    Elapsed,
    Agents,
}

impl Meter {
    pub(crate) const ALL: [Self; 6] =
        [Self::Calls, Self::Turns, Self::ModelTokens, Self::Cost, Self::Elapsed, Self::Agents];

    pub(crate) fn limit(self, settings: &BudgetSettings) -> Option<u64> {
        match self {
            Self::Calls => settings.calls.0,
            Self::Turns => settings.turns.0,
            Self::ModelTokens => settings.model_tokens.0,
            Self::Cost => settings.cost_usd.0,
            Self::Elapsed => settings.elapsed_ms.0,
            Self::Agents => settings.agents.0.map(u64::from),
        }
    }

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Calls => "budget.calls",
            Self::Turns => "budget.turns",
            Self::ModelTokens => "budget.modelTokens",
            Self::Cost => "budget.costUsd",
            Self::Elapsed => "budget.elapsedMs",
            Self::Agents => "budget.agents",
        }
    }

    /// Such as `12 tool calls`.
    pub(crate) fn amount(self, amount: u64) -> String {
        let (amount, unit) = match self {
            Self::Cost => return money::to_text(amount),
            Self::Calls => (amount, "tool call"),
            Self::Turns => (amount, "turn"),
            Self::ModelTokens => (amount, "model token"),
            Self::Elapsed => (amount.div_ceil(1000), "second"),
            Self::Agents => (amount, "agent"),
        };
        format!("{amount} {unit}{}", if amount == 1 { "" } else { "s" })
    }

    /// Says that the host has not given what this budget is measured by.
    pub(crate) fn unmeasured(self) -> Finding {
        let lack = match self {
            Self::Calls | Self::Agents | Self::Turns => {
                "the host has recorded no turn of the model"
            }
            Self::ModelTokens => "the host has recorded no turn with its `usage`",
            Self::Cost => {
                "the host gives no `usage` with a `costUsd`, or for a model in `budget.prices`"
            }
            Self::Elapsed => "the host gives no `nowMs`",
        };
        let reason = format!("`{}` is not enforced while {lack}", self.key());
        let advice = format!("Go on, and tell the user that {reason}.");
        Finding::new(Effect::Warn, "budget_unmeasured", reason)
            .by(self.key())
            .next(Decision::Continue, AllowedAction::Continue)
            .advice(advice)
    }
}

/// One budget as it stands, with the call or turn in hand counted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) meter: Meter,
    pub(crate) used: u64,
    pub(crate) limit: u64,
    /// What the next step will likely take.
    pub(crate) step: u64,
}

impl Reading {
    /// The last call, turn or agent may still act. Of the rest, the next step would overshoot.
    pub(crate) fn is_spent(self) -> bool {
        match self.meter {
            Meter::Calls | Meter::Turns | Meter::Agents => self.used > self.limit,
            Meter::ModelTokens | Meter::Cost | Meter::Elapsed => self.used >= self.limit,
        }
    }

    fn left(self) -> u64 {
        self.limit.saturating_sub(self.used)
    }

    pub(crate) fn is_low(self) -> bool {
        self.left() <= self.step.max(self.limit / LOW_SHARE)
    }

    /// `whose` is such as `the run`.
    pub(crate) fn halt(self, whose: &str) -> Finding {
        let reason = format!("{whose} has spent its budget of {}", self.meter.amount(self.limit));
        let advice = format!(
            "Stop: {reason}. Make no more calls, and tell the user where the work stands. A person can raise the budget."
        );
        Finding::new(Effect::Halt, "budget_spent", reason)
            .by(self.meter.key())
            .next(Decision::Escalate, AllowedAction::HumanGate)
            .advice(advice)
    }

    pub(crate) fn warning(self, whose: &str) -> Finding {
        let [left, limit] = [self.left(), self.limit].map(|amount| self.meter.amount(amount));
        let reason = format!("{whose} has {left} left of its budget of {limit}");
        let instead = match self.meter {
            Meter::Agents => "Do the rest of the work with the agents that you have.",
            Meter::Calls | Meter::Turns | Meter::ModelTokens | Meter::Cost | Meter::Elapsed => {
                "Wrap up: finish what matters most, and tell the user what remains."
            }
        };
        let advice = format!("Take care: {reason}. {instead}");
        Finding::new(Effect::Warn, "budget_low", reason)
            .by(self.meter.key())
            .next(Decision::Continue, AllowedAction::Continue)
            .advice(advice)
    }
}
