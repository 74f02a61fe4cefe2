//! `curbline:guard@1`, whose types are frozen.
//!
//! Each function converts its input, calls the function of the same name, and converts the answer.

mod convert;
mod inputs;
mod outputs;

use serde_json::Value;

use self::convert::Convert;
use self::inputs::optional_json;
use self::wit::engine::{self, PolicyBorrow};
use self::wit::errors::InputError;
use self::wit::{calls, commands, events, reports, verdicts};
use crate::{Policy, Signing, StopPayload};

#[allow(
    unsafe_code,
    missing_docs,
    clippy::all,
    clippy::restriction,
    reason = "generated code, which reads and writes the canonical ABI"
)]
mod wit {
    wit_bindgen::generate!({ world: "guard" });

    pub(super) use self::exports::curbline::guard::*;
    #[cfg(target_family = "wasm")]
    use super::Component;

    // The exported names are not valid symbols for a native linker.
    #[cfg(target_family = "wasm")]
    export!(Component);
}

type Answer<T> = Result<T, InputError>;

struct Component;

impl engine::GuestPolicy for Policy {
    fn load(source: Option<String>) -> Answer<engine::Policy> {
        let policy = source.as_deref().map(Self::from_json).transpose()?;
        Ok(engine::Policy::new(policy.unwrap_or_default()))
    }

    fn signed_with(&self, signing: engine::Signing) -> Answer<engine::Policy> {
        let engine::Signing { key, previous_keys, run_id } = signing;
        let signing = Signing { key, previous_keys, run_id: run_id.unwrap_or_default() };
        Ok(engine::Policy::new(Self::signed_with(self, signing)?))
    }
}

impl engine::Guest for Component {
    type Policy = Policy;

    fn decide(
        policy: PolicyBorrow<'_>,
        state: Option<Vec<u8>>,
        call: calls::Call,
    ) -> Answer<engine::Outcome> {
        Ok(crate::decide(policy.get(), state.as_deref(), &inputs::call(call)?)?.convert())
    }

    fn record(
        policy: PolicyBorrow<'_>,
        state: Option<Vec<u8>>,
        call: calls::Call,
        result: calls::ToolResult,
    ) -> Answer<engine::Recorded> {
        let (call, result) = (inputs::call(call)?, inputs::result(result)?);
        Ok(crate::record(policy.get(), state.as_deref(), &call, &result)?.convert())
    }

    fn check_stop(
        policy: PolicyBorrow<'_>,
        state: Option<Vec<u8>>,
        payload: String,
    ) -> Answer<engine::Outcome> {
        let payload = StopPayload::from_json(&payload)?;
        Ok(crate::check_stop(policy.get(), state.as_deref(), &payload)?.convert())
    }

    fn control(
        policy: PolicyBorrow<'_>,
        state: Option<Vec<u8>>,
        command: commands::Command,
    ) -> Answer<engine::Controlled> {
        Ok(crate::control(policy.get(), state.as_deref(), &inputs::command(command)?)?.convert())
    }

    fn inspect(policy: PolicyBorrow<'_>, state: Option<Vec<u8>>) -> Answer<reports::Inspection> {
        Ok(crate::inspect(policy.get(), state.as_deref())?.convert())
    }

    fn inspection_tools(exposure: reports::Exposure) -> Vec<reports::InspectionTool> {
        crate::inspection_tools(exposure.convert()).convert()
    }

    fn run_inspection_tool(
        policy: PolicyBorrow<'_>,
        state: Option<Vec<u8>>,
        name: String,
        args: Option<String>,
    ) -> Answer<String> {
        let args = optional_json(args, "`args` field")?;
        Ok(crate::run_inspection_tool(policy.get(), state.as_deref(), &name, args)?)
    }

    fn verify_events(
        policy: PolicyBorrow<'_>,
        state: Option<Vec<u8>>,
        events: Vec<events::Event>,
    ) -> Answer<events::Verification> {
        let log: Vec<Value> = events.into_iter().map(inputs::event).collect::<Result<_, _>>()?;
        Ok(crate::verify_events(policy.get(), state.as_deref(), &log)?.convert())
    }

    fn filter_events(
        events: Vec<events::Event>,
        filter: events::EventFilter,
    ) -> Answer<Vec<events::Event>> {
        let log: Vec<Value> =
            events.iter().cloned().map(inputs::event).collect::<Result<_, _>>()?;
        let kept = crate::filter_events(&log, &filter.convert());
        Ok(kept.into_iter().filter_map(|index| events.get(index).cloned()).collect())
    }

    fn classify(
        result: calls::ToolResult,
        call: Option<calls::Call>,
    ) -> Answer<Option<verdicts::Failure>> {
        let call = call.map(inputs::call).transpose()?;
        Ok(crate::classify(&inputs::result(result)?, call.as_ref())?.convert())
    }

    fn detect_abab(sequence: Vec<String>) -> bool {
        crate::detect_abab(&sequence)
    }

    fn detect_cycle(sequence: Vec<String>) -> Option<verdicts::Cycle> {
        crate::detect_cycle(&sequence).convert()
    }

    fn redact(text: String) -> String {
        crate::redact(&text).into_owned()
    }
}
