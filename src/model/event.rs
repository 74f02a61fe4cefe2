//! One entry of the log, and the bytes that its hash covers.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::sink::put;
use crate::input::canonical;
use crate::model::{Call, Scope, Severity};
use crate::text::excerpt;

pub(crate) const VERSION: u32 = 1;
const NAME_BYTES: usize = 200;
const PROSE_BYTES: usize = 1000;

/// One entry of the audit log. All its text is redacted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Event {
    /// The agent that made the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The time that the host gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_ms: Option<u64>,
    /// The call's `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// A stable name for the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Cow<'static, str>>,
    /// The component.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    /// Details, which depend on `type`.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// The SHA-256, in hex, of the previous event's hash and the rest of this event.
    pub hash: String,
    /// The mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mission: Option<String>,
    /// The hash of the policy. An event has it when it has a `rule` or a `runId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// The cause, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The rule behind it, as the verdict names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Cow<'static, str>>,
    /// The run, when the host has named it, as a guard on a store does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// The place in the log, from 1. It is 0 for evidence of a state that could not be opened.
    pub seq: u64,
    /// How serious it is.
    pub severity: Severity,
    /// The call's tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// What happened, such as `attempt`, `refusal` or `circuit_opened`.
    pub r#type: Cow<'static, str>,
    /// The format version.
    pub version: u32,
    /// The work package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_package: Option<String>,
}

/// A name of the user's, as events hold it.
pub(crate) fn name(text: &str) -> String {
    excerpt(text, NAME_BYTES)
}

/// A sentence of the user's, as events hold it.
pub(crate) fn prose(text: &str) -> String {
    excerpt(text, PROSE_BYTES)
}

impl Event {
    pub(crate) fn new(kind: impl Into<Cow<'static, str>>, severity: Severity) -> Self {
        Self { r#type: kind.into(), severity, version: VERSION, ..Self::default() }
    }

    /// `reason` must be redacted already.
    pub(crate) fn because(self, code: &'static str, reason: &str) -> Self {
        Self { code: Some(code.into()), reason: Some(reason.to_owned()), ..self }
    }

    pub(crate) fn by(self, rule: Option<Cow<'static, str>>) -> Self {
        Self { rule, ..self }
    }

    pub(crate) fn at(self, now_ms: Option<f64>) -> Self {
        Self { at_ms: now_ms.map(|ms| ms as u64), ..self }
    }

    pub(crate) fn within(self, scope: &Scope) -> Self {
        Self {
            mission: Some(name(scope.mission())),
            work_package: scope.work_package.as_deref().map(name),
            component: scope.component.as_deref().map(name),
            ..self
        }
    }

    pub(crate) fn about(self, call: &Call) -> Self {
        Self {
            agent: call.agent.as_deref().map(name),
            call_id: call.id.as_deref().map(name),
            tool: (!call.tool.is_empty()).then(|| name(&call.tool)),
            ..self.within(call.scope.as_ref().unwrap_or(&Scope::NONE)).at(call.now_ms)
        }
    }

    /// Adds a field to `data`, unless it is null. Text must be redacted already.
    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.add(key, value.into());
        self
    }

    pub(crate) fn add(&mut self, key: &str, value: Value) {
        if value.is_null() {
            return;
        }
        if self.data.is_null() {
            self.data = Value::Object(serde_json::Map::new());
        }
        if let Value::Object(data) = &mut self.data {
            data.insert(key.to_owned(), value);
        }
    }

    /// Appends its canonical JSON, without a detour through a JSON value. Until it is sealed it has
    /// no `hash`, so this is also what the hash covers.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        enum Field<'a> {
            Text(Option<&'a str>),
            Json(&'a Value),
        }
        use Field::{Json, Text};
        let (at_ms, seq, version) = (self.at_ms.into(), self.seq.into(), self.version.into());
        let fields = [
            ("agent", Text(self.agent.as_deref())),
            ("atMs", Json(&at_ms)),
            ("callId", Text(self.call_id.as_deref())),
            ("code", Text(self.code.as_deref())),
            ("component", Text(self.component.as_deref())),
            ("data", Json(&self.data)),
            ("hash", Text((!self.hash.is_empty()).then_some(&self.hash))),
            ("mission", Text(self.mission.as_deref())),
            ("policy", Text(self.policy.as_deref())),
            ("reason", Text(self.reason.as_deref())),
            ("rule", Text(self.rule.as_deref())),
            ("runId", Text(self.run_id.as_deref())),
            ("seq", Json(&seq)),
            ("severity", Text(Some(self.severity.as_str()))),
            ("tool", Text(self.tool.as_deref())),
            ("type", Text(Some(&self.r#type))),
            ("version", Json(&version)),
            ("workPackage", Text(self.work_package.as_deref())),
        ];
        let mut separator = b'{';
        for (key, field) in fields {
            if matches!(field, Text(None) | Json(Value::Null)) {
                continue;
            }
            put(out, &[separator, b'"']);
            put(out, key.as_bytes());
            put(out, b"\":");
            match field {
                Text(text) => canonical::write_str(text.unwrap_or_default(), out),
                Json(value) => canonical::write(value, &[], out),
            }
            separator = b',';
        }
        out.push(b'}');
    }
}
