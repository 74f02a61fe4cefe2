//! The shares that a run's calls hold in its groups.
//!
//! A share is taken before the run's state is stored, and given back only after. So a process that
//! dies in between wastes a share, and none is ever spent or returned twice.

use serde::{Deserialize, Serialize};

use super::part::{Action, Part};
use super::tally::{Take, Tally};
use crate::base::decimal::Decimal;
use crate::base::{List, bytes, hash};
use crate::facts::Facts;
use crate::facts::exchange::{Exchange, Ruling};

/// What a call needs of one limit or budget of a group.
pub(crate) struct Claim<'a> {
    pub(crate) exchange: &'a Exchange<'a>,
    pub(crate) key: String,
    pub(crate) amount: Decimal,
    pub(crate) max: Decimal,
    pub(crate) within_ms: Option<u64>,
}

impl Claim<'_> {
    /// What the other calls have used.
    pub(crate) fn tally(&self) -> Tally {
        Part::of(self.exchange.read(&self.key)).tally
    }

    pub(crate) fn fits(&self) -> bool {
        self.tally().used(self.exchange.now_ms).plus(self.amount) <= self.max
    }

    pub(crate) fn action(&self, max: Option<Decimal>) -> Action {
        let Self { amount, within_ms, exchange, .. } = *self;
        Action::Take(Take { amount, max, within_ms, now_ms: exchange.now_ms })
    }
}

/// What has become of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turnout {
    /// A person is being asked. Many hosts run the call on their yes, without deciding again.
    Asked,
    Granted,
    Denied,
    Admitted,
    Refused,
    Ran,
    HadNoEffect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stage {
    Asked,
    Granted,
    Running,
    Spent,
}

#[derive(Debug, Serialize, Deserialize)]
struct Receipt {
    /// Of the blob's key and the call. Once it is spent, of that key and the attempt.
    owner: u64,
    id: Option<u32>,
    stage: Stage,
    /// When its window ends. A call that still waits for a person then needs a new share.
    ends_ms: Option<u64>,
    #[serde(with = "bytes")]
    undo: Vec<u8>,
}

/// A call whose receipt has dropped out is counted again, and gives nothing back.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Receipts(List<Receipt, 128>);

/// A host may decide a call again in a later turn, so the turn is no part of this.
fn owner(claim: &Claim<'_>, facts: &Facts<'_>) -> (u64, Option<u32>) {
    let id = facts.call.id.as_deref().filter(|id| !id.is_empty());
    (
        hash::mix(facts.identity().0 ^ facts.agent().0, &claim.key),
        id.map(|id| hash::quick(id) as u32),
    )
}

fn spender(claim: &Claim<'_>, facts: &Facts<'_>) -> Option<u64> {
    facts.attempt().map(|attempt| hash::mix(attempt.0, &claim.key))
}

impl Receipts {
    fn find(&self, claim: &Claim<'_>, facts: &Facts<'_>, turnout: Turnout) -> Option<usize> {
        let ((owner, id), spender) = (owner(claim, facts), spender(claim, facts));
        let is_result = matches!(turnout, Turnout::Ran | Turnout::HadNoEffect);
        let is_answer = matches!(turnout, Turnout::Granted | Turnout::Denied);
        let goes_on = matches!(turnout, Turnout::Asked | Turnout::Admitted | Turnout::Ran);
        let find = |is_own_id: bool| {
            self.0.iter().position(|receipt| {
                let is_it = receipt.owner == owner && (receipt.id == id) == is_own_id;
                let is_valid = receipt.ends_ms.is_none_or(|end| claim.exchange.now_ms < end);
                match receipt.stage {
                    // A host may answer, and then run the call, under another id.
                    Stage::Asked => is_it && is_valid && (is_own_id || is_answer),
                    Stage::Granted => is_it && is_valid && (is_own_id || goes_on),
                    // Calls with no id cannot be told apart, so only a result ends their hold.
                    Stage::Running => is_it && is_own_id && (id.is_some() || is_result),
                    Stage::Spent => Some(receipt.owner) == spender,
                }
            })
        };
        find(true).or_else(|| find(false))
    }

    /// Whether this very call has its share already.
    pub(crate) fn holds(&self, claim: &Claim<'_>, facts: &Facts<'_>, turnout: Turnout) -> bool {
        self.find(claim, facts, turnout).is_some()
    }

    pub(crate) fn settle(&mut self, claim: &Claim<'_>, facts: &Facts<'_>, turnout: Turnout) {
        use Turnout::{Admitted, Asked, Denied, Granted, HadNoEffect, Ran, Refused};
        let held = self.find(claim, facts, turnout).map(|index| self.0.remove(index));
        let kept = match (held, turnout) {
            (Some(held), _) if held.stage == Stage::Spent => Some(held),
            // That it is refused now does not stop a call that was let through before.
            (Some(held), Refused | Denied) if held.stage == Stage::Running => Some(held),
            (Some(held), Refused | Denied | HadNoEffect) => {
                return claim.exchange.change_later(&claim.key, held.undo);
            }
            (Some(held), Asked | Granted | Admitted | Ran) => Some(held),
            (None, Refused | Denied | HadNoEffect) => None,
            (None, Asked | Granted) => claim.fits().then(|| take(claim, facts, true)).flatten(),
            // A call that goes on though it does not fit was approved, or only warned about.
            (None, Admitted) => take(claim, facts, claim.fits()),
            (None, Ran) => take(claim, facts, false),
        };
        let Some(mut receipt) = kept else { return };
        match (receipt.stage, turnout) {
            (Stage::Asked, Granted) => receipt.stage = Stage::Granted,
            (Stage::Granted, Asked) => {
                (receipt.stage, receipt.id) = (Stage::Asked, owner(claim, facts).1)
            }
            (Stage::Asked | Stage::Granted, Admitted) => {
                (receipt.stage, receipt.id) = (Stage::Running, owner(claim, facts).1);
            }
            (_, Ran) => {
                let Some(owner) = spender(claim, facts) else { return };
                receipt = Receipt {
                    owner,
                    id: None,
                    stage: Stage::Spent,
                    ends_ms: None,
                    undo: Vec::new(),
                };
            }
            _ => {}
        }
        if self.0.is_full() {
            self.0.take(|other| other.stage == Stage::Spent);
        }
        self.0.push_out(receipt);
    }
}

fn take(claim: &Claim<'_>, facts: &Facts<'_>, must_fit: bool) -> Option<Receipt> {
    let answer = claim.action(must_fit.then_some(claim.max)).send(claim.exchange, &claim.key)?;
    let (owner, id) = owner(claim, facts);
    let ends_ms = claim.within_ms.map(|window| claim.exchange.now_ms.saturating_add(window));
    (answer.ruling == Ruling::Done).then(|| Receipt {
        owner,
        id,
        stage: Stage::Asked,
        ends_ms,
        undo: answer.undo.clone(),
    })
}
