//! PLACEHOLDER: the signatures are the contract.

use std::borrow::Cow;

use serde_json::Value;

/// What stands in a secret's place.
pub(crate) const MASK: &str = "[curbline:redacted]";

/// Masks the secrets in `text`. Borrowed means that nothing was masked.
pub fn redact(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

/// Masks the secrets in a JSON value (values under secret keys, and inside strings and keys).
pub(crate) fn redact_value(value: &Value) -> Value {
    value.clone()
}

/// `text` redacted, on one line with no control characters, and cut to at most `max_bytes`.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> String {
    text.get(..text.floor_char_boundary(max_bytes)).unwrap_or("").to_owned()
}

/// A short [`excerpt`] in backticks, for the user's text inside a message.
pub(crate) fn quote(text: &str) -> String {
    format!("`{}`", excerpt(text, 80))
}

/// Head, marker and tail of already redacted `text`, in at most `max_bytes` (a very small limit
/// gives the shortest marker alone). Borrowed means that it fit.
pub(crate) fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    Cow::Borrowed(text.get(..text.floor_char_boundary(max_bytes)).unwrap_or(""))
}

/// A quarter of the UTF-8 bytes, rounded down, and at least 1 for any text.
pub(crate) fn estimate_tokens(text: &str) -> u64 {
    if text.is_empty() { 0 } else { (text.len() as u64 / 4).max(1) }
}

/// `text` with a placeholder for each volatile part (ids, times, durations, pids, addresses).
pub(crate) fn normalise(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

/// The hash of [`normalise`]d `text`. `None` when it says nothing (it is blank).
pub(crate) fn fingerprint(text: &str) -> Option<u64> {
    (!text.trim().is_empty()).then(|| crate::hash::quick(text))
}
