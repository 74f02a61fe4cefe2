//! A person's answers to `ask`.
//!
//! A grant is tied to the exact call, with its agent and scope, and to the gate that asked. It is
//! spent only when the call is let through, so a refusal by a later gate does not waste it.

use serde::{Deserialize, Serialize};

use crate::base::hash::{self, Digest};
use crate::base::{AttemptId, List};
use crate::facts::Facts;
use crate::model::Effect;
use crate::rules::finding::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Answer {
    Awaited,
    Denied,
    Granted,
    /// Spent on this attempt, which may be decided again until its result comes.
    SpentOn(AttemptId),
}

#[derive(Debug, Serialize, Deserialize)]
struct Question {
    #[serde(with = "crate::base::digest")]
    call: Digest,
    gate: String,
    answer: Answer,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Approvals(List<Question, 64>);

fn subject(facts: &Facts<'_>) -> Digest {
    let scope = facts.scope();
    let mut bytes = facts.exact_digest().to_vec();
    for name in [
        facts.call.agent.as_deref(),
        Some(scope.mission()),
        scope.work_package.as_deref(),
        scope.component.as_deref(),
    ] {
        crate::input::canonical::write_str(name.unwrap_or_default(), &mut bytes);
    }
    hash::sha256(&bytes)
}

impl Approvals {
    /// What takes the place of `gate`'s question, if it has been answered.
    pub(crate) fn answer(&self, facts: &Facts<'_>, gate: &str) -> Option<Finding> {
        let call = subject(facts);
        let question =
            self.0.iter().find(|question| question.call == call && question.gate == gate)?;
        match question.answer {
            Answer::Awaited => None,
            Answer::SpentOn(attempt) if Some(attempt) != facts.attempt() => None,
            Answer::Granted | Answer::SpentOn(_) => Some(Finding::new(Effect::Allow, "approved", "a person approved this call")),
            Answer::Denied => Some(
                Finding::new(Effect::Refuse, "approval_denied", "a person turned this call down")
                    .advice("A person turned this call down. Do not ask again: find another way, or tell the user."),
            ),
        }
    }

    /// Puts a question on record.
    pub(crate) fn ask(&mut self, facts: &Facts<'_>, gate: &str) {
        let call = subject(facts);
        let is_it = |question: &Question| question.call == call && question.gate == gate;
        if !self.0.iter().any(|question| is_it(question) && question.answer == Answer::Awaited) {
            self.0.take(is_it);
            self.0.push_out(Question { call, gate: gate.to_owned(), answer: Answer::Awaited });
        }
    }

    /// Answers the latest question about this call, and returns the gate that asked it.
    pub(crate) fn reply(&mut self, facts: &Facts<'_>, granted: bool) -> Option<String> {
        let call = subject(facts);
        // One that is spent stays spent: a reply that is delivered twice must not grant twice.
        let question = self.0.iter_mut().rev().find(|question| question.call == call)?;
        question.answer = match (question.answer, granted) {
            (_, false) => Answer::Denied,
            (spent @ Answer::SpentOn(_), true) => spent,
            (Answer::Awaited | Answer::Denied | Answer::Granted, true) => Answer::Granted,
        };
        Some(question.gate.clone())
    }

    /// The call was let through, which spends its grant.
    pub(crate) fn admit(&mut self, facts: &Facts<'_>) {
        let call = subject(facts);
        self.0.retain_mut(|question| {
            if question.call != call || question.answer != Answer::Granted {
                return true;
            }
            facts.attempt().inspect(|attempt| question.answer = Answer::SpentOn(*attempt)).is_some()
        });
    }

    /// The call ran. That spends a grant too, since a host need not decide again after `approve`.
    pub(crate) fn settle(&mut self, facts: &Facts<'_>) {
        let call = subject(facts);
        self.0.retain(|question| {
            question.call != call || matches!(question.answer, Answer::Awaited | Answer::Denied)
        });
    }

    pub(crate) fn forget_denials(&mut self) {
        self.0.retain(|question| question.answer != Answer::Denied);
    }
}
