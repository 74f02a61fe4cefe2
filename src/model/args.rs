//! A call's arguments.
//!
//! A model writes them, so arguments past a limit must end in a refusal and not in a parse error
//! or a deep recursion. They are measured on the way in, and what is too large is not kept.

use serde_json::Value;

use crate::base::error::Error;
use crate::base::limits;
use crate::input::canonical::{self, Excess};
use crate::input::{self, At, Read};

/// A call's arguments: any JSON.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "Value", inline))]
pub struct Args {
    value: Value,
    excess: Option<Excess>,
    /// What a binding lost when it turned the host's value into JSON. It is part of the call's
    /// identity, so that `1n` and `"1"` stay two calls.
    pub(crate) lost: String,
}

impl Args {
    /// Reads JSON text. Text past the size or depth limit is no error: its call is refused.
    ///
    /// # Errors
    /// `invalid_json`.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        match canonical::text_excess(text, limits::ARGS_BYTES) {
            None => input::parse(text, "`args` field").map(Self::from),
            excess => Ok(Self { excess, ..Self::default() }),
        }
    }

    /// The arguments, or `null` when they are past a limit.
    pub fn value(&self) -> &Value {
        &self.value
    }

    pub(crate) fn excess(&self) -> Option<Excess> {
        self.excess
    }

    /// Whether `test` holds for any string among the values, taken in key order.
    pub(crate) fn any_string<'a>(&'a self, mut test: impl FnMut(&'a str) -> bool) -> bool {
        any_text(&self.value, &mut |text, is_key| !is_key && test(text))
    }

    /// Whether `test` holds for any key, at any depth.
    pub(crate) fn any_key<'a>(&'a self, mut test: impl FnMut(&'a str) -> bool) -> bool {
        any_text(&self.value, &mut |text, is_key| is_key && test(text))
    }
}

fn any_text<'a>(value: &'a Value, test: &mut dyn FnMut(&'a str, bool) -> bool) -> bool {
    match value {
        Value::String(text) => test(text, false),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(object) => {
            canonical::entries(object).any(|(key, item)| test(key, true) || any_text(item, test))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

impl From<Value> for Args {
    fn from(value: Value) -> Self {
        match canonical::value_excess(&value, limits::ARGS_BYTES) {
            None => Self { value, ..Self::default() },
            excess => {
                canonical::discard(value);
                Self { excess, ..Self::default() }
            }
        }
    }
}

impl Read for Args {
    fn read(&mut self, value: Value, _: &At<'_>) {
        *self = value.into();
    }
}
