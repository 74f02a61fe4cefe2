//! PLACEHOLDER: the signatures are the contract.

use crate::finding::Findings;
use crate::*;

/// A verdict, with the state to store and the events to append.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// Pass it to the next call. It equals the state passed in when nothing changed.
    pub state: Vec<u8>,
    /// Append them to the run's log.
    pub events: Vec<Event>,
}

/// What [`record`] returns: an [`Outcome`] and the text for the model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recorded<'a> {
    /// The answer.
    pub verdict: Verdict,
    /// Pass it to the next call.
    pub state: Vec<u8>,
    /// Append them to the run's log.
    pub events: Vec<Event>,
    /// The result's output and error, redacted and clipped. Borrowed when it is the result's own text.
    pub output: std::borrow::Cow<'a, str>,
}

/// What [`control`] returns.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Controlled {
    /// Pass it to the next call.
    pub state: Vec<u8>,
    /// Append them to the run's log.
    pub events: Vec<Event>,
}

/// Decides.
pub fn decide(_policy: &Policy, _state: Option<&[u8]>, _call: &Call) -> Result<Outcome, Error> {
    Ok(Outcome { verdict: Findings::new("").into_verdict(false), state: vec![1], events: vec![] })
}

/// Records.
pub fn record<'a>(
    _policy: &Policy,
    _state: Option<&[u8]>,
    _call: &Call,
    result: &'a ToolResult,
) -> Result<Recorded<'a>, Error> {
    Ok(Recorded {
        verdict: Findings::new("").into_verdict(false),
        state: vec![1],
        events: vec![],
        output: failure::result_text(result),
    })
}

/// Checks.
pub fn check_stop(
    policy: &Policy,
    state: Option<&[u8]>,
    _payload: &StopPayload,
) -> Result<Outcome, Error> {
    decide(policy, state, &Call::default())
}

/// Controls.
pub fn control(
    _policy: &Policy,
    _state: Option<&[u8]>,
    _command: &Command,
) -> Result<Controlled, Error> {
    Ok(Controlled { state: vec![1], events: vec![] })
}

/// Inspects.
pub fn inspect(_policy: &Policy, _state: Option<&[u8]>) -> Result<Inspection, Error> {
    Err(Problem::new("state_inconsistent", "").into())
}

/// Classifies.
pub fn classify(_result: &ToolResult, _call: Option<&Call>) -> Result<Option<Failure>, Error> {
    Ok(None)
}
