//! What a result or a reply may say only in words.
//!
//! A result is read only when it has been seen before, and only a bounded part of it.

use crate::text::lexicon::{code, codes, count, extend, listed};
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

/// Whether `text` says that the work goes on, in words that can mean nothing else.
pub(super) fn says_unfinished(text: &str) -> bool {
    const PLAINLY: &str = "not-yet not-ready t-ready not-finished still-running still-processing \
        process-running in-progress ready-false done-false finished-false complete-false completed-false";
    // A call that hands back the output so far says at one end that there is more to come.
    let plainly = |end| has(end, phrases!(PLAINLY));
    plainly(head(text, SHORT_BYTES)) || plainly(tail(text, SHORT_BYTES))
}

/// Whether `text` says that the work goes on. `error running the job` does not.
pub(super) fn says_going_on(text: &str, failed: bool) -> bool {
    says_unfinished(text)
        || has(text, phrases!("pending yet"))
        || (!failed && has(text, phrases!("running")))
}

/// Whether `text` is a status that may also be the receipt for work that was just handed in.
pub(super) fn says_accepted(text: &str) -> bool {
    const ACCEPTED: &str = "queued waiting processing starting building deploying provisioning \
        creating initializing terminating scheduled init-0 init-1 init-2";
    has(text, phrases!(ACCEPTED))
}

/// Whether `text` is one word such as `indexing`, or gives one as a status. Each service has its
/// own, so they are known by their ending.
pub(super) fn names_a_phase(text: &str) -> bool {
    let is_phase = |word: &str| {
        listed!(word, "started submitted")
            || ((word.ends_with("ing") || word.ends_with("ING"))
                && !listed!(word, "missing nothing failing passing warning string"))
    };
    let words = || name_parts(text);
    text.len() <= SHORT_BYTES
        && match words().nth(1) {
            None => words().any(is_phase),
            Some(_) => (words().zip(words().skip(1)))
                .any(|(label, word)| listed!(label, "status state phase") && is_phase(word)),
        }
}

/// Whether `text` is what a probe says of a service that is still coming up.
pub(super) fn says_not_up(text: &str) -> bool {
    text.trim().is_empty()
        || names_a_phase(text)
        || has(text, phrases!("no-response timed-out connection-refused"))
}

/// Whether `text` stands for an empty result.
pub(super) fn says_empty(text: &str) -> bool {
    matches!(text.trim(), "0" | "none" | "null" | "{}")
        || has(text, phrases!("no-output any-output no-content no-match no-matches no-files empty"))
}

/// Whether `text` says that the item needs nothing done to it, or is not to be had.
pub(super) fn says_unfit(text: &str) -> bool {
    const UNFIT: &str =
        "already duplicate eexist file-exists of-stock sold-out not-eligible ineligible";
    has(text, phrases!(UNFIT))
}

/// Whether `text` goes like `unknown user` or `no order with that id`, whatever the item is.
pub(super) fn says_no_such_item(text: &str) -> bool {
    const NO_ITEM: &str = "error exception failure reason option flag argument parameter field \
        column function method action command tool module type format host permission access \
        credentials token key space match matches value handler";
    let (mut earlier, mut before) = ("", "");
    text.len() <= SHORT_BYTES / 2
        && name_parts(text).any(|word| {
            let found = (listed!(before, "unknown") && !listed!(word, NO_ITEM))
                || (listed!(earlier, "no")
                    && listed!(word, "with named matching matches found exists")
                    && !listed!(before, NO_ITEM));
            (earlier, before) = (before, word);
            found
        })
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
    // `I will keep that in mind` takes no tool.
    const ACTS: &str = "fix run rerun execute check read edit write rewrite update create add \
        remove delete search look open try retry test apply call use implement make change modify \
        correct start find inspect examine investigate verify install build send fetch continue \
        proceed do";
    const HANDS_OVER: &str = "you your know wait if once when mind remember";
    let sentence = head(sentence, SHORT_BYTES);
    has(sentence, phrases!(NEXT))
        && has(sentence, phrases!(ACTS))
        && !has(sentence, phrases!(HANDS_OVER))
        && !sentence.ends_with('?')
}
