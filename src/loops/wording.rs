//! Three things that a result may say only in words.
//!
//! These run only on a result that has been seen before, and read a bounded part of it.

/// A status or a "not found" is short. A longer text that has the words is about something else.
const SHORT_BYTES: usize = 400;
/// Test runners and compilers put their summary at one end.
const END_BYTES: usize = 600;

const PENDING: &str = "running pending queued waiting progress processing starting building \
    deploying provisioning creating initializing";
const MISSING: &str = "404 enoent notfound";
const NEGATED: &str = "found such exist find";
/// When one of these is what is missing, the call is wrong, and no item was looked up.
const NO_ITEM: &str = "string text anchor pattern command module tool";

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether `text` is a status that says "not yet".
pub(super) fn says_pending(text: &str) -> bool {
    text.len() <= SHORT_BYTES && words(text).any(|word| among(PENDING, word))
}

/// Whether `text` says that the item asked for is not there.
pub(super) fn says_missing(text: &str) -> bool {
    let mut pairs = std::iter::once("").chain(words(text)).zip(words(text));
    text.len() <= SHORT_BYTES
        && pairs.any(|(a, b)| among(MISSING, b) || (among(NEGATED, b) && among("not no t", a)))
        // MCP wraps every result in `"type": "text", "text": …`.
        && !words(text.rsplit("\"text\"").next().unwrap_or(text)).any(|word| among(NO_ITEM, word))
}

/// Whether a call that itself worked reports failed checks, as `pytest | tail` does.
pub(super) fn reports_failures(text: &str) -> bool {
    let (head, rest) = text.split_at(text.floor_char_boundary(END_BYTES));
    let (_, tail) = rest.split_at(rest.floor_char_boundary(rest.len().saturating_sub(END_BYTES)));
    [head, tail].into_iter().any(|part| part.split([',', ';', '\n', '|']).any(counts_failures))
}

/// `2 failed`, `Failures: 2` and `FAILED` do. `0 failed` and `handles a failed login` do not.
fn counts_failures(clause: &str) -> bool {
    let padded = || ["", ""].into_iter().chain(words(clause)).chain([""]);
    let mut around = padded().zip(padded().skip(1)).zip(padded().skip(2).zip(padded().skip(3)));
    around.any(|((earlier, before), (word, after))| {
        if !word.starts_with(['f', 'F', 'e', 'E']) {
            return false;
        }
        let before = if among("test tests", before) { earlier } else { before };
        match before.parse::<u32>().or_else(|_| after.parse()) {
            Ok(count) => count > 0 && among("fail failed failing failure failures errors", word),
            Err(_) => matches!(word, "FAIL" | "FAILED"),
        }
    })
}
