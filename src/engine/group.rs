//! The operations on a group's own blobs.

use serde_json::Value;

use super::audit::Chain;
use super::policy::Policy;
use super::validate;
use crate::base::envelope::{self, Damage, Envelope};
use crate::base::error::{Error, Problem};
use crate::base::slot::{AnySlot, read_slices, write_slices};
use crate::base::{Slot, bytes, limits};
use crate::facts::exchange::{Answer, Exchange, Request, Ruling, from_text, to_text, unreadable};
use crate::model::{
    Dollars, Event, GroupAction, GroupBudgets, GroupCommand, GroupHalt, GroupInspection, GroupStep,
    GroupUpdate, Severity, Spend,
};
use crate::rules::breaker;
use crate::rules::budget::money;
use crate::rules::group::GroupBudget;
use crate::rules::group::part::{self, Action, Order, Part};
use crate::text::quote;

/// The log has the tag that it has in a run, and a run's blob has no slice with the other.
const LOG_TAG: u8 = 1;
const PART_TAG: u8 = 37;
const NAME_BYTES: usize = 200;
const REASON_BYTES: usize = 1000;

#[derive(Default)]
struct Blob<'a> {
    envelope: Option<Envelope<'a>>,
    log: Slot<'a, Chain>,
    part: Slot<'a, Part>,
}

impl<'a> Blob<'a> {
    fn open(&mut self, blob: Option<&'a [u8]>) -> Result<(), Damage> {
        let Some(blob) = blob else { return Ok(()) };
        let body = self.envelope.insert(Envelope::open(blob, None)?).body;
        let mut slots: [(u8, &mut dyn AnySlot<'a>); 2] =
            [(LOG_TAG, &mut self.log), (PART_TAG, &mut self.part)];
        read_slices(body, &mut slots)?;
        slots.iter().try_for_each(|(_, slot)| slot.load())
    }

    fn answer(&mut self, request: Request, events: &mut Vec<Event>) -> Result<Answer, Error> {
        let mut undo = None;
        if !request.action.is_empty() {
            let action = bytes::decode(&request.action).ok_or_else(|| unreadable("requests"))?;
            let event = event_of(&action);
            undo = self.part.apply(action);
            if let Some(mut event) = event.filter(|_| undo.is_some()) {
                self.log.seal(&mut event);
                events.push(event);
            }
        }
        let ruling = if undo.is_some() { Ruling::Done } else { Ruling::Unchanged };
        let (contents, undo) = (bytes::encode(&*self.part), undo.unwrap_or_default());
        Ok(Answer { request, ruling, contents, undo, is_used: false.into() })
    }
}

fn event_of(action: &Action) -> Option<Event> {
    let (kind, severity, order) = match action {
        Action::Halt(order) => ("group_halted", Severity::Critical, order),
        Action::Resume(order) => ("group_resumed", Severity::Info, order),
        Action::Take(_) | Action::GiveBack(_) | Action::Breaker(_) => return None,
    };
    let event =
        Event { reason: order.reason.clone(), at_ms: order.at_ms, ..Event::new(kind, severity) };
    Some(event.with("by", Value::from(order.by.as_deref())))
}

/// Answers the `body` of any number of requests for one blob, in order. `state` is what the store
/// holds under their `key`. If the compare-and-swap is lost, load the blob and call this again.
///
/// ```
/// use std::collections::HashMap;
///
/// use curbline::{Call, Effect, GroupId, Membership, Policy, decide, update_group};
///
/// let policy = Policy::from_json(r#"{"budget": {"groups": {"tenant": {"calls": 1}}}}"#)?;
/// let mut store: HashMap<String, Vec<u8>> = HashMap::new();
/// let mut first_call_of = |run: &str| -> Result<Effect, curbline::Error> {
///     let call = Call::new("refund", serde_json::json!({})).with_now_ms(0.0);
///     let mut member = Membership::new(run, [GroupId::new("tenant", "acme")]);
///     loop {
///         let outcome = decide(&policy.for_run(member.clone())?, None, &call)?;
///         let requests = outcome.groups.unwrap_or_default().requests;
///         if requests.is_empty() {
///             return Ok(outcome.verdict.effect);
///         }
///         for request in requests {
///             let update = update_group(store.get(&request.key).map(Vec::as_slice), &[request.body])?;
///             store.extend(update.state.map(|state| (request.key, state)));
///             member.answers.extend(update.answers);
///         }
///     }
/// };
/// assert_eq!([first_call_of("chat-1")?, first_call_of("chat-2")?], [Effect::Warn, Effect::Halt]);
/// # Ok::<(), curbline::Error>(())
/// ```
///
/// # Errors
/// `invalid_value` for a body that no operation gave. A damaged blob is an answer, which halts the run.
pub fn update_group(state: Option<&[u8]>, requests: &[String]) -> Result<GroupUpdate, Error> {
    let (mut blob, mut events, mut answers) = (Blob::default(), Vec::new(), Vec::new());
    let is_sound = blob.open(state).is_ok();
    let mut is_changed = false;
    for text in requests {
        let request = from_text(text).ok_or_else(|| unreadable("requests"))?;
        let answer = if is_sound {
            blob.answer(request, &mut events)?
        } else {
            let (contents, undo) = Default::default();
            Answer { request, ruling: Ruling::Damaged, contents, undo, is_used: false.into() }
        };
        is_changed |= answer.ruling == Ruling::Done;
        answers.push(to_text(&answer));
    }
    let (expires_at_ms, keep_ms) = blob.part.tally.expiry().filter(|_| is_sound).unzip();
    let slots: [(u8, &mut dyn AnySlot<'_>); 2] =
        [(LOG_TAG, &mut blob.log), (PART_TAG, &mut blob.part)];
    // A share that comes back to a blob which has expired must not bring it back for ever.
    let is_worth_storing = is_changed
        && (state.is_some() || {
            let mut body = Vec::new();
            write_slices(&slots, &mut body);
            !body.is_empty()
        });
    let write = |out: &mut Vec<u8>| write_slices(&slots, out);
    let state =
        is_worth_storing.then(|| envelope::seal(blob.envelope.as_ref(), None, &write)).flatten();
    let [expires_at_ms, keep_ms] = [expires_at_ms, keep_ms].map(|ms| ms.map(limits::safe));
    Ok(GroupUpdate { state, events, answers, expires_at_ms, keep_ms })
}

pub(super) fn damage(key: &str) -> String {
    format!("the group's blob {} is damaged, or was written by a newer release", quote(key))
}

/// Halts, resumes or inspects a group. The policy says which limits to show, and what to redact.
///
/// # Errors
/// `missing_field` for a halt with no reason, and `state_inconsistent` for a damaged blob.
pub fn control_group(policy: &Policy, command: &GroupCommand) -> Result<GroupStep, Error> {
    let GroupCommand { group, reason, by, now_ms, .. } = command;
    validate::not_blank(&group.name, "group.name")?;
    validate::not_blank(&group.id, "group.id")?;
    validate::time(*now_ms, "command.nowMs")?;
    let exchange = Exchange::new("", std::slice::from_ref(group), &command.answers, *now_ms)?;
    let (log_id, now_ms) = (group.key(part::HALT), now_ms.map(|ms| ms as u64));
    let shown =
        |text: &Option<String>, bytes| Some(policy.redactor().excerpt(text.as_deref()?, bytes));
    let order =
        Order { reason: shown(reason, REASON_BYTES), by: shown(by, NAME_BYTES), at_ms: now_ms };
    // This is the first request of every command, and hosts may find the log by it.
    let halt = Part::of(match command.r#type {
        GroupAction::Inspect => exchange.read(&log_id),
        GroupAction::Halt => {
            validate::not_blank(reason.as_deref().unwrap_or_default(), "command.reason")?;
            Action::Halt(order).send(&exchange, &log_id)
        }
        GroupAction::Resume => Action::Resume(order).send(&exchange, &log_id),
    })
    .halt;
    // The switch comes first, and works whatever else of the group is damaged.
    let is_damaged =
        exchange.latest(&log_id).is_some_and(|answer| answer.ruling == Ruling::Damaged);
    if exchange.is_waiting() && command.r#type != GroupAction::Inspect {
        return Ok(GroupStep { requests: exchange.work().requests, inspection: None });
    }
    if let Some(key) =
        exchange.damaged().filter(|_| is_damaged || command.r#type == GroupAction::Inspect)
    {
        return Err(Problem::new("state_inconsistent", damage(key)).into());
    }

    let (settings, none) = (&policy.settings, GroupBudget::default());
    let used = |key: &str| Part::of(exchange.read(key)).tally.used(now_ms.unwrap_or(0));
    let [calls, turns, model_tokens, cost] =
        (settings.budget.groups.get(&group.name).unwrap_or(&none))
            .limits()
            .map(|(meter, limit)| Spend::new(used(&group.key(meter.key())).units(), limit));
    let cost_usd =
        Dollars { used: money::to_number(cost.used), limit: cost.limit.map(money::to_number) };
    let inspection = GroupInspection {
        log_id,
        halt: halt.map(|Order { reason, by, at_ms }| GroupHalt {
            reason: reason.unwrap_or_default(),
            by,
            at_ms,
        }),
        budgets: GroupBudgets { calls, turns, model_tokens, cost_usd },
        breakers: Part::of(exchange.read(&group.key(breaker::SHARED)))
            .breakers
            .shown(&settings.breaker),
        limits: settings.rules.group_limits(group, &used),
    };
    let requests = exchange.work().requests;
    Ok(GroupStep { inspection: requests.is_empty().then_some(inspection), requests })
}
