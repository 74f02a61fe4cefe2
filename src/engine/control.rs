//! Commands from a host or a person.

use serde_json::Value;

use super::run::Run;
use super::{Controlled, validate};
use crate::base::error::{Error, Problem};
use crate::base::hash::hex;
use crate::base::limits::EVIDENCE_BYTES;
use crate::engine::policy::Policy;
use crate::facts::agent_key;
use crate::input::canonical;
use crate::model::event::{name, prose};
use crate::model::{Approve, Command, Effect, Event, NewTask, Note, Scope, Severity};
use crate::rules::{self, Opening};
use crate::text::redact_value;

/// Carries out a command.
///
/// ```
/// use curbline::{Call, Command, Policy, control, decide};
/// use serde_json::json;
///
/// let policy = Policy::default();
/// let open = json!({"type": "open_circuit", "scope": {"type": "mission", "id": "default"}, "trigger": "outage"});
/// let state = control(&policy, None, &Command::from_value(open)?)?.state;
/// let verdict = decide(&policy, Some(&state), &Call::new("deploy", json!({})))?.verdict;
/// assert_eq!(verdict.code, "circuit_already_open");
/// # Ok::<(), curbline::Error>(())
/// ```
///
/// # Errors
/// `state_inconsistent`, or what makes the command impossible: `human_gate_required`,
/// `invalid_global_trigger`, `circuit_not_open`, `nothing_to_approve`, `state_full`,
/// `missing_field` or `too_large`.
pub fn control(
    policy: &Policy,
    state: Option<&[u8]>,
    command: &Command,
) -> Result<Controlled, Error> {
    let mut run = Run::open(policy, state)?;
    let (event, now_ms) = match command {
        Command::OpenCircuit(open) => {
            validate::not_blank(&open.trigger, "command.trigger")?;
            let opening = Opening {
                scope: &open.scope,
                trigger: &open.trigger,
                severity: open.severity.unwrap_or(Severity::High),
                reason: open.reason.as_ref().unwrap_or(&open.trigger),
            };
            (run.state.circuits.open(&opening)?, open.now_ms)
        }
        Command::RequestReset(request) => {
            (Some(run.state.circuits.request_reset(request)?), request.now_ms)
        }
        Command::CloseCircuit(close) => {
            let closed = run.state.circuits.close(close)?;
            (closed.inspect(|_| run.state.ladder.reset(&close.scope)), close.now_ms)
        }
        Command::Approve(answer) => (Some(approve(&mut run, policy, answer)?), answer.now_ms),
        Command::NewTask(task) => (Some(new_task(&mut run, task)), task.now_ms),
        Command::Note(entry) => (Some(note(entry)?), entry.now_ms),
    };
    validate::time(now_ms, "command.nowMs")?;
    if let Some(event) = event {
        run.log(event.at(now_ms));
    }
    let (state, events) = run.close();
    Ok(Controlled { state, events })
}

fn approve(run: &mut Run<'_>, policy: &Policy, answer: &Approve) -> Result<Event, Error> {
    validate::call(&answer.call)?;
    validate::not_blank(&answer.approved_by, "command.approvedBy")?;
    let facts = run.state.agents.facts(&policy.settings, &answer.call);
    let gate = run.state.approvals.reply(&facts, answer.granted).or_else(|| {
        // The question is not on record when the host did not keep the state of its `decide`.
        let trace = rules::run(&facts, &run.state).into_verdict(false).trace;
        run.state.approvals.ask(&facts, trace.iter().find(|step| step.effect == Effect::Ask)?.gate);
        run.state.approvals.reply(&facts, answer.granted)
    });
    let gate = gate.ok_or_else(|| {
        let problem =
            Problem::new("nothing_to_approve", "no gate asks about this call").at("command.call");
        problem.help("pass the call that got `ask`, with the same arguments, agent and scope")
    })?;
    let kind = if answer.granted { "approval_granted" } else { "approval_denied" };
    let event = Event::new(kind, Severity::Info)
        .about(&facts)
        .with("call", hex(&facts.identity().to_be_bytes()));
    Ok(event.with("gate", gate).with("approvedBy", name(&answer.approved_by)))
}

fn new_task(run: &mut Run<'_>, task: &NewTask) -> Event {
    let (state, only) = (&mut run.state, task.agent.as_deref().map(|agent| agent_key(Some(agent))));
    state.agents.new_task(only);
    state.halts.lift(only);
    // What all agents share starts again only when all of them do.
    if only.is_none() {
        state.approvals.forget_denials();
        state.contained.forgive();
        state.ladder.new_task();
        state.evidence.new_task();
    }
    Event { agent: task.agent.as_deref().map(name), ..Event::new("new_task", Severity::Info) }
}

fn note(note: &Note) -> Result<Event, Error> {
    let too_large = |excess| {
        Error::from(
            Problem::new("too_large", format!("the evidence is {excess}")).at("command.data"),
        )
    };
    canonical::value_excess(&note.data, EVIDENCE_BYTES).map(too_large).map_or(Ok(()), Err)?;
    let evidence = redact_value(&note.data);
    // It will lie two levels down in its event, and all of it must be under the event's hash.
    let nested = Value::from(vec![Value::from(vec![evidence.clone()])]);
    canonical::value_excess(&nested, usize::MAX).map(too_large).map_or(Ok(()), Err)?;

    let kind =
        note.event.as_deref().unwrap_or(if note.data.is_null() { "note" } else { "evidence" });
    validate::not_blank(kind, "command.event")?;
    let event = Event {
        code: note.code.as_deref().map(|code| name(code).into()),
        reason: note.reason.as_deref().map(prose),
        ..Event::new(name(kind), note.severity).within(note.scope.as_ref().unwrap_or(&Scope::NONE))
    };
    // A host may use any type, so its events are marked apart from the engine's own.
    Ok(event
        .with("source", "host")
        .with("kind", note.kind.as_deref().map(name))
        .with("evidence", evidence))
}
