//! One blob of a group, and the actions that change it.
//!
//! A group is many small blobs: one for its halt, one for its breakers, and one for each budget and
//! each key of each limit. So two calls meet only when they count the same thing.

use serde::{Deserialize, Serialize};

use super::tally::{Share, Take, Tally};
use crate::base::bytes;
use crate::facts::exchange::{Answer, Exchange};
use crate::rules::breaker::{Report, SharedBreakers};

pub(crate) const HALT: &str = "halt";

/// Each blob uses one of these fields.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) halt: Option<Order>,
    pub(crate) tally: Tally,
    pub(crate) breakers: SharedBreakers,
}

/// A person's command to a group. Its text is redacted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) reason: Option<String>,
    pub(crate) by: Option<String>,
    pub(crate) at_ms: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Action {
    Halt(Order),
    Resume(Order),
    Take(Take),
    GiveBack(Share),
    Breaker(Report),
}

impl Action {
    pub(crate) fn send<'e>(&self, exchange: &'e Exchange<'_>, key: &str) -> Option<&'e Answer> {
        exchange.change(key, bytes::encode(self))
    }
}

impl Part {
    /// What an answer shows. Until there is one, the blob counts as empty.
    pub(crate) fn of(answer: Option<&Answer>) -> Self {
        answer.and_then(|answer| bytes::decode(&answer.contents)).unwrap_or_default()
    }

    /// Carries out an action if it still may be, and gives the one that takes it back, if any.
    pub(crate) fn apply(&mut self, action: Action) -> Option<Vec<u8>> {
        match action {
            Action::Halt(order) => self.halt = Some(order),
            Action::Resume(_) => drop(self.halt.take()?),
            Action::Take(take) => {
                return self.tally.take(&take).map(|share| bytes::encode(&Action::GiveBack(share)));
            }
            Action::GiveBack(share) => self.tally.give_back(share),
            Action::Breaker(report) => self.breakers.take_in(report)?,
        }
        Some(Vec::new())
    }
}
