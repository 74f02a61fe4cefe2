//! What a result or a reply may say only in words.
//!
//! A result is read only when it has been seen before, and only a bounded part of it.

use crate::text::lexicon::{code, codes, count, extend};
use crate::text::{head, tail};

/// A status or a "not found" is short. A longer text that has the words is about something else.
const SHORT_BYTES: usize = 400;

/// The words of names such as `press_key` and `ContainerCreating`.
pub(super) fn name_parts(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|it: char| !it.is_ascii_alphanumeric());
        let ends = |(before, byte): (u8, u8)| {
            !byte.is_ascii_alphanumeric()
                || (before.is_ascii_lowercase() && byte.is_ascii_uppercase())
        };
        let last = rest.bytes().zip(rest.bytes().skip(1)).position(ends);
        let (part, later) =
            rest.split_at_checked(last.map_or(rest.len(), |at| at.saturating_add(1)))?;
        rest = later;
        Some(part).filter(|part| !part.is_empty())
    })
}

/// Whether a short `text` has one of `phrases`, each of one word or two.
fn has(text: &str, phrases: fn(u64) -> bool) -> bool {
    let mut before = 0;
    text.len() <= SHORT_BYTES
        && name_parts(text).any(|word| {
            let pair = extend(before, word.as_bytes());
            before = code(word.as_bytes());
            phrases(before) || phrases(pair)
        })
}

macro_rules! phrases {
    ($list:expr) => {
        |phrase| const { codes::<{ count($list) }>($list) }.contains(&phrase)
    };
}

/// Whether `text` says that the work goes on. A failure must say so plainly, since
/// `error running the job` does not.
pub(super) fn says_going_on(text: &str, failed: bool) -> bool {
    const PLAINLY: &str = "not-yet not-ready t-ready not-finished still-running still-processing \
        process-running in-progress ready-false done-false finished-false complete-false completed-false";
    // A call that hands back the output so far says at one end that there is more to come.
    let plainly = |end| has(end, phrases!(PLAINLY));
    plainly(head(text, SHORT_BYTES))
        || plainly(tail(text, SHORT_BYTES))
        || has(text, phrases!("pending yet"))
        || (!failed && has(text, phrases!("running")))
}

/// Whether `text` is a status that may also be the receipt for work that was just handed in.
pub(super) fn says_accepted(text: &str) -> bool {
    const ACCEPTED: &str = "queued waiting processing starting building deploying provisioning \
        creating initializing terminating scheduled";
    has(text, phrases!(ACCEPTED))
}

/// Whether `text` stands for an empty result.
pub(super) fn says_empty(text: &str) -> bool {
    matches!(text.trim(), "0" | "none" | "null" | "{}")
        || has(text, phrases!("no-output any-output no-content no-match no-matches no-files empty"))
}

/// Whether `text` says that the item needs nothing done to it.
pub(super) fn says_done_already(text: &str) -> bool {
    has(text, phrases!("already duplicate eexist file-exists"))
}

/// Whether `text` says that the item asked for is not there.
pub(super) fn says_missing(text: &str) -> bool {
    const MISSING: &str = "404 enoent not-found no-such not-exist t-exist \
        not-find cannot-find t-find unknown-id invalid-id no-record no-results found-for";
    // When one of these is what is missing, the call is wrong, and no item was looked up.
    const NO_ITEM: &str = "string text anchor pattern command module tool";
    // MCP wraps every result in `"type": "text", "text": …`.
    let message = text.rsplit("\"text\"").next().unwrap_or(text);
    has(text, phrases!(MISSING)) && !has(message, phrases!(NO_ITEM))
}

/// Whether the last sentence of a reply says that an action comes next, and asks for nothing.
pub(super) fn announces_action(sentence: &str) -> bool {
    const NEXT: &str = "let-me i-will i-ll going-to let-s";
    const HANDS_OVER: &str = "you your know wait if once when";
    let sentence = head(sentence, SHORT_BYTES);
    has(sentence, phrases!(NEXT))
        && !has(sentence, phrases!(HANDS_OVER))
        && !sentence.ends_with('?')
}
