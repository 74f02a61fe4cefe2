//! Budgets that all the runs of a group spend together.

use super::part::Part;
use super::receipts::Claim;
use crate::base::decimal::Decimal;
use crate::facts::exchange::Exchange;
use crate::input::shape;
use crate::model::GroupId;
use crate::rules::budget::BudgetSettings;
use crate::rules::budget::meter::{Count, Meter, Reading};
use crate::rules::budget::money::Usd;
use crate::rules::finding::Finding;

shape! {
    /// What all the runs of a group may spend.
    #[derive(Debug, Default)]
    pub(crate) struct GroupBudget {
        /// Tool calls, with those in flight.
        calls: Count,
        /// Replies of the model.
        turns: Count,
        /// The model's input and output tokens.
        model_tokens: Count,
        /// Dollars that the model's replies may cost.
        cost_usd: Usd,
        /// Only what was spent this recently counts.
        within_ms: Count,
    }
}

impl GroupBudget {
    pub(crate) fn limits(&self) -> [(Meter, Option<u64>); 4] {
        [
            (Meter::Calls, self.calls.0),
            (Meter::Turns, self.turns.0),
            (Meter::ModelTokens, self.model_tokens.0),
            (Meter::Cost, self.cost_usd.0),
        ]
    }
}

/// One budget of one group. Its claim is for nothing but on the calls, where it is for one.
pub(super) struct Account<'a> {
    pub(super) meter: Meter,
    group: &'a GroupId,
    pub(super) claim: Claim<'a>,
}

pub(super) fn accounts<'a>(
    settings: &BudgetSettings,
    exchange: &'a Exchange<'a>,
) -> Vec<Account<'a>> {
    let mut accounts = Vec::new();
    for (name, budget) in &settings.groups.0 {
        for (meter, limit) in budget.limits() {
            let Some((group, limit)) = exchange.group(name).zip(limit) else { continue };
            let claim = Claim {
                exchange,
                key: group.key(meter.key()),
                amount: Decimal::from_units((meter == Meter::Calls).into()),
                max: Decimal::from_units(limit),
                within_ms: budget.within_ms.0.filter(|ms| *ms > 0),
            };
            accounts.push(Account { meter, group, claim });
        }
    }
    accounts
}

impl Account<'_> {
    /// As the other runs have left it, and with the call in hand if that is not yet counted.
    pub(super) fn read(&self, with_call: bool) -> Reading {
        let used = self.claim.tally().used(self.claim.exchange.now_ms);
        self.reading(if with_call { used.plus(self.claim.amount) } else { used }, 0)
    }

    /// Adds what a turn has spent, whatever is left.
    pub(super) fn spend(&mut self, amount: u64) -> Reading {
        self.claim.amount = Decimal::from_units(amount);
        let answer = self.claim.action(None).send(self.claim.exchange, &self.claim.key);
        self.reading(Part::of(answer).tally.used(self.claim.exchange.now_ms), amount)
    }

    fn reading(&self, used: Decimal, step: u64) -> Reading {
        Reading { meter: self.meter, used: used.units(), limit: self.claim.max.units(), step }
    }

    pub(super) fn whose(&self) -> String {
        super::named(self.group)
    }

    /// Names this budget's own key as the finding's rule.
    pub(super) fn sign(&self, finding: Finding) -> Finding {
        let field = self.meter.key().trim_start_matches("budget");
        finding.by(["budget.groups.", &self.group.name, field].concat())
    }
}
