//! Compares the paths of a claim with those of calls, without a file system.
//!
//! A claim has no working directory, so `/repo/src/a.py`, `src/a.py` and `a.py` have to pass as
//! one file, while `lib/a.py` does not. A path is therefore kept as its last three parts.

use super::memory::{Entry, Mark};
use crate::base::hash;
use crate::facts::Facts;
use crate::shell::PROJECT;

pub(super) fn mark(path: &str) -> Mark {
    let mut parts = path
        .rsplit(['/', '\\'])
        .filter(|part| !part.is_empty() && *part != ".")
        .take_while(|part| *part != ".." && *part != "~" && !part.starts_with(['\0', '$']));
    let name = hash::quick(parts.next().unwrap_or("")) as u32;
    let mut folder = || parts.next().map_or(0, |part| (hash::quick(part) as u8).max(1));
    Mark { name, parent: folder(), grandparent: folder() }
}

/// Whether a word is spelled like a path: it has a folder or an extension, and nothing odd.
pub(super) fn is_path_like(word: &str) -> bool {
    let is_plain = |b: u8| b.is_ascii_alphanumeric() || b >= 0x80 || b"/\\._-~@+[]".contains(&b);
    let has_extension = || {
        word.rsplit_once('.')
            .is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    word.len() <= 512
        && !word.starts_with('-')
        && word.bytes().all(is_plain)
        && (word.contains('/') || has_extension())
}

/// The file in a reference such as `src/a.py:12` or `tests/test_a.py::test_empty`.
pub(super) fn file_of(reference: &str) -> &str {
    let without_drive = reference.split_once(":\\").map_or(reference, |(_, path)| path);
    without_drive.split([':', '#']).next().unwrap_or("")
}

pub(super) fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or("")
}

pub(super) fn is_same(a: &str, b: &str) -> bool {
    mark(a).fits(mark(b))
}

/// A resolved path as the agent would write it, from the project's root.
pub(super) fn in_project<'p>(path: &'p str, facts: &Facts<'_>) -> &'p str {
    let root = facts.call.root.as_deref().or(facts.call.cwd.as_deref()).unwrap_or(PROJECT);
    let rest = path.strip_prefix(root.trim_end_matches('/'));
    rest.and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

/// Whether a resolved path lies loose among the temporary files. A deeper one may be in a checkout.
pub(super) fn is_scratch(path: &str, facts: &Facts<'_>) -> bool {
    matches!(in_project(path, facts).rsplit_once('/'), Some(("/tmp" | "$TMPDIR", _)))
}
