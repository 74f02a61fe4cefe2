//! Finds stop fields in the text of a message.
//!
//! A pattern that looks for the end of a block is fooled by a fence inside a string, and can take
//! cubic time. Here the JSON parser finds each block's end. The scan is linear, although a broken
//! block is read again from its start: an opener is only passed inside a string, so of any two
//! attempts that are under way, the next opener ends one.

use serde_json::{Deserializer, Map, Value};

use super::contract::{FIELDS, is_blank};
use crate::base::limits::STOP_BYTES;
use crate::input::canonical::value_excess;

const MARKER: &str = "STOP_FIELDS_JSON:";
const FENCE: &str = "```";

/// What a message holds.
#[derive(Debug, PartialEq)]
pub(crate) enum Trailer {
    Absent,
    /// The last valid block.
    Fields(Map<String, Value>),
    InvalidJson,
    NotAnObject,
}

pub(crate) fn parse(text: &str) -> Trailer {
    let mut found = Trailer::Absent;
    let mut rest = text;
    while let Some(start) = memchr::memchr2(b'`', b'S', rest.as_bytes()) {
        rest = rest.get(start..).unwrap_or("");
        let (block, after) =
            read_block(rest).unwrap_or((Trailer::Absent, rest.get(1..).unwrap_or("")));
        rest = after;
        found = match (found, block) {
            (_, valid @ Trailer::Fields(_)) | (valid @ Trailer::Fields(_), _) => valid,
            (earlier, Trailer::Absent) => earlier,
            (_, fault) => fault,
        };
    }
    found
}

/// The block that opens at the start of `text`, and where to look on.
fn read_block(text: &str) -> Option<(Trailer, &str)> {
    let fenced = |label: &str| {
        let body = text.strip_prefix(FENCE)?.strip_prefix(label)?.trim_start();
        body.starts_with('{').then_some(body)
    };
    let labelled = text.strip_prefix(MARKER).or(fenced("stop-fields")).or(fenced("stop_fields"));
    let body = labelled.or(fenced("json"))?.trim_start_matches(is_blank);
    let mut values = Deserializer::from_str(body).into_iter::<Value>();
    let value = values.next().and_then(Result::ok);
    let after = body.get(values.byte_offset()..).unwrap_or("");
    Some(match value.filter(|value| value_excess(value, STOP_BYTES).is_none()) {
        Some(Value::Object(fields)) => {
            let is_ours =
                labelled.is_some() || fields.keys().any(|key| FIELDS.contains(&key.trim()));
            (if is_ours { Trailer::Fields(fields) } else { Trailer::Absent }, after)
        }
        Some(_) => (Trailer::NotAnObject, body),
        None => {
            let block = || body.split(FENCE).next().unwrap_or("");
            let is_ours = labelled.is_some() || FIELDS.iter().any(|field| block().contains(field));
            (if is_ours { Trailer::InvalidJson } else { Trailer::Absent }, body)
        }
    })
}
