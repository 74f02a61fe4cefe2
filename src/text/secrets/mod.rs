//! The redactor: masks secrets and leaves source code alone.
//!
//! Masking whatever follows `token =` garbles the code that an agent reads, and the agent then
//! writes the garble back. So a secret must be known by its own shape (`tokens`, `pem`, `url`), or
//! have both a telling name (`names`) and a value that is a literal (`entry`, `literal`).

mod entry;
mod extent;
mod literal;
mod names;
mod pem;
mod programs;
mod sieve;
#[cfg(test)]
pub(super) mod tests;
mod tokens;
mod url;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::scan::{Scan, is_name};
use crate::base::limits::DEPTH;

/// What stands in a secret's place.
pub(crate) const MASK: &str = "[curbline:redacted]";

/// Masks the secrets in `text`. Borrowed means that nothing was masked.
///
/// ```
/// let masked = curbline::redact(r#"{"user": "ann", "password": "FAKE"}"#);
/// assert_eq!(masked, r#"{"user": "ann", "password": "[curbline:redacted]"}"#);
/// assert_eq!(curbline::redact("let token = next();"), "let token = next();");
/// ```
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // A mask can lay bare a secret that was joined to the one that it replaced.
    for _ in 0..4 {
        match mask_once(&text) {
            Some(masked) => text = Cow::Owned(masked),
            None => break,
        }
    }
    text
}

/// Masks the secrets in a JSON value (values under secret keys, and inside strings and keys).
pub(crate) fn redact_value(value: &Value) -> Value {
    redact_under(None, value, DEPTH)
}

fn redact_under(name: Option<names::Name>, value: &Value, levels: usize) -> Value {
    match (value, levels.checked_sub(1)) {
        (Value::String(text), _) => {
            let redacted = redact(text);
            let secret =
                name.is_some_and(|name| literal::is_secret_under(name, redacted.as_bytes()));
            Value::from(if secret { MASK } else { &redacted })
        }
        (Value::Number(_), _) if name == Some(names::Name::Password) => MASK.into(),
        (Value::Null | Value::Bool(_) | Value::Number(_), _) => value.clone(),
        (Value::Array(_) | Value::Object(_), None) => "...".into(),
        (Value::Array(items), Some(levels)) => {
            Value::Array(items.iter().map(|item| redact_under(name, item, levels)).collect())
        }
        (Value::Object(object), Some(levels)) => {
            let mut masked = serde_json::Map::new();
            for (key, item) in crate::input::canonical::entries(object) {
                let label = object.get("name").and_then(Value::as_str).filter(|_| key == "value");
                let name = names::classify(label.unwrap_or(key).as_bytes());
                let item = redact_under(name, item, levels);
                masked.insert(redact(key).into_owned(), item);
            }
            Value::Object(masked)
        }
    }
}

/// The secrets found so far in one text, in order.
struct Masks<'a> {
    text: &'a [u8],
    /// Each with the quote to put around its mask, where a bare one would break JSON.
    found: Vec<(Range<usize>, &'a [u8])>,
}

impl<'a> Masks<'a> {
    /// Where the last secret ends.
    fn end(&self) -> usize {
        self.found.last().map_or(0, |(range, _)| range.end)
    }

    /// Masks the first `length` bytes of `from`, which is an end of the text.
    fn add(&mut self, from: &[u8], length: usize) {
        self.add_quoted(from, length, &[]);
    }

    fn add_quoted(&mut self, from: &[u8], length: usize, quote: &'a [u8]) {
        let start = self.text.offset_of(from);
        let range = start.max(self.end())..start.saturating_add(length);
        if !range.is_empty() && self.text.get(range.clone()) != Some(MASK.as_bytes()) {
            self.found.push((range, quote));
        }
    }
}

fn mask_once(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut masks = Masks { text: bytes, found: Vec::new() };
    let mut done = 0;
    while let Some(hit) = sieve::next(bytes, done) {
        let (before, here) = bytes.cut(hit);
        done = if let Some(authority) = here.strip_prefix(b"://") {
            url::password(&mut masks, before, authority);
            bytes.offset_of(authority)
        } else {
            let start = name_start(before, done);
            let (before, from) = bytes.cut(start);
            let (name, rest) = from.span(is_name);
            examine(&mut masks, before, from);
            bytes.offset_of(rest).max(hit.saturating_add(usize::from(name.is_empty())))
        }
        .max(masks.end());
    }
    if masks.found.is_empty() {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, quote) in masks.found {
        let quote = str::from_utf8(quote).unwrap_or("");
        for piece in [text.get(copied..range.start).unwrap_or(""), quote, MASK, quote] {
            out.push_str(piece);
        }
        copied = range.end;
    }
    out.push_str(text.get(copied..).unwrap_or(""));
    Some(out)
}

/// Where the name that `before` ends with starts, but not before `floor`.
fn name_start(before: &[u8], floor: usize) -> usize {
    let name = before.cut(floor).1.span_back(is_name).1;
    let outside = before.head(before.offset_of(name));
    // The ends of `\n` in JSON text, of `%3D` in a URL and of a colour code are no part of it.
    let glued = if outside.ends_with(b"\\") && name.after(b"nrt").is_some() {
        1
    } else if outside.ends_with(b"%") && name.after_shape(b"9f").is_some() {
        2
    } else if outside.before(b"[;").is_some()
        && let ([_, ..], [b'm', rest @ ..]) = name.span(|byte| byte.is_ascii_digit())
    {
        name.offset_of(rest)
    } else {
        0
    };
    outside.len().saturating_add(glued)
}

/// Looks at the name that `from` starts with, in which the sieve saw something.
fn examine<'a>(masks: &mut Masks<'a>, before: &'a [u8], from: &'a [u8]) {
    tokens::known(masks, from);
    if !pem::private_key(masks, before, from) {
        entry::after_name(masks, before, from);
    }
}
