//! What a result may say only in words.
//!
//! These run only on a result that has been seen before, and read a bounded part of it.

use crate::text::lexicon::{code, codes, count, extend, listed};
use crate::text::{head, tail};

/// A status or a "not found" is short. A longer text that has the words is about something else.
const SHORT_BYTES: usize = 400;
/// Test runners and compilers put their summary at one end.
const END_BYTES: usize = 600;

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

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

/// Whether `text` is a status that says "not yet".
pub(super) fn says_pending(text: &str) -> bool {
    const PENDING: &str = "running pending queued waiting in-progress processing starting \
        building deploying provisioning creating initializing terminating scheduled";
    has(text, phrases!(PENDING))
}

/// Whether `text` says "not yet" so plainly that it holds for a failure too.
pub(super) fn says_not_yet(text: &str) -> bool {
    const NOT_YET: &str = "not-yet not-ready t-ready not-finished still-running still-pending \
        still-processing ready-false done-false finished-false complete-false completed-false";
    has(text, phrases!(NOT_YET))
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

/// Whether `text` turns the caller away, although nothing marks it as a failure.
pub(super) fn says_denied(text: &str) -> bool {
    const DENIED: &str = "permission-denied access-denied authentication-failed forbidden \
        unauthorized not-authorized not-permitted";
    has(text, phrases!(DENIED))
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

/// Whether a call that itself worked reports failed checks, as `pytest | tail` does.
pub(crate) fn reports_failures(text: &str) -> bool {
    let end = tail(text, END_BYTES);
    counts_failures(end)
        || ends_in_error(end)
        || (text.len() > END_BYTES && counts_failures(head(text, END_BYTES)))
}

/// Passing tests may log errors too, so a summary that says `passed` outranks them.
fn ends_in_error(end: &str) -> bool {
    let opens_error = |line: &str| ["ERROR", "Traceback ("].iter().any(|it| line.starts_with(it));
    end.split('\n').any(opens_error)
        && !words(end).any(|word| listed!(word.as_bytes(), "passed passing ok"))
}

/// `2 failed`, `Failures: 2` and `FAILED` do. `0 failed` and `counts 2 failed logins` do not.
fn counts_failures(text: &str) -> bool {
    let bytes = text.as_bytes();
    let starts = memchr::memchr2_iter(b'f', b'F', bytes).filter(|at| {
        bytes
            .get(*at..)
            .and_then(<[u8]>::first_chunk::<4>)
            .is_some_and(|it| it.eq_ignore_ascii_case(b"fail"))
    });
    starts.filter_map(|at| text.split_at_checked(at)).any(|(before, rest)| {
        const ENDS: [char; 4] = [',', ';', '\n', '|'];
        let clause = before.rsplit(ENDS).next().unwrap_or("").trim_start();
        let rest = rest.split(ENDS).next().unwrap_or("");
        let mut later = words(rest);
        let word = later.next().unwrap_or("");
        let count = words(clause).rfind(|it| !listed!(it.as_bytes(), "test tests"));
        let counts = [count.filter(|_| !describes_a_thing(rest)), later.next()];
        let count = counts.into_iter().find_map(|it| it?.parse::<u32>().ok());
        !before.ends_with(|it: char| it.is_ascii_alphanumeric())
            && !["✓", "✔", "√", "ok ", "PASS "].iter().any(|mark| clause.starts_with(mark))
            && count.map_or(matches!(word, "FAIL" | "FAILED"), |count| count > 0)
    })
}

/// Whether `text` opens like `failed logins`, which comes from a test's name and is no tally.
fn describes_a_thing(text: &str) -> bool {
    let rest = text.strip_prefix("failed ").filter(|rest| rest.starts_with(char::is_lowercase));
    rest.and_then(|rest| words(rest).next()).is_some_and(|next| {
        !listed!(
            next.as_bytes(),
            "in of out and with test tests check checks spec specs suite suites case cases"
        )
    })
}
