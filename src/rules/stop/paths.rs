//! Finds the files that a call names, and compares paths without a file system.
//!
//! The working directory is not known, so `/repo/src/a.py`, `src/a.py` and `a.py` have to pass as
//! one file, while `lib/a.py` does not. A path is therefore kept as its last three parts.

use serde_json::Value;

use super::memory::Mark;
use crate::base::hash;

/// How deep in the arguments paths are looked for, as in `{ edits: [{ path }] }`.
const LEVELS: u8 = 4;

pub(super) fn mark(path: &str) -> Mark {
    let mut parts = path
        .rsplit(['/', '\\'])
        .filter(|part| !part.is_empty() && *part != ".")
        .take_while(|part| *part != ".." && *part != "~" && !part.starts_with('\0'));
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

/// Visits the paths under keys that say so, and those in the headers of a patch.
pub(super) fn in_args(value: &Value, visit: &mut dyn FnMut(&str)) {
    under_key("", value, LEVELS, visit);
}

fn under_key(key: &str, value: &Value, levels: u8, visit: &mut dyn FnMut(&str)) {
    let ends_with = |end: &str| {
        let tail = key.len().checked_sub(end.len()).and_then(|start| key.get(start..));
        tail.is_some_and(|tail| tail.eq_ignore_ascii_case(end))
    };
    match (value, levels.checked_sub(1)) {
        (Value::String(text), _) if matches!(key, "" | "patch" | "diff" | "input") => {
            in_patch(text, visit);
        }
        (Value::String(text), _) => {
            let names_file = ["path", "paths", "file", "files", "filename", "file_name"]
                .into_iter()
                .any(ends_with);
            let may_name_file = matches!(key, "source" | "destination" | "target" | "src" | "dest");
            if (names_file && !text.is_empty() && !text.contains('\n'))
                || (may_name_file && is_path_like(text))
            {
                visit(text);
            }
        }
        (Value::Array(items), Some(levels)) => {
            items.iter().for_each(|item| under_key(key, item, levels, visit));
        }
        (Value::Object(object), Some(levels)) => {
            crate::input::canonical::entries(object)
                .for_each(|(key, item)| under_key(key, item, levels, visit));
        }
        _ => {}
    }
}

pub(super) fn in_patch(patch: &str, visit: &mut dyn FnMut(&str)) {
    const HEADERS: [&str; 6] = [
        "*** Update File: ",
        "*** Add File: ",
        "*** Delete File: ",
        "*** Move to: ",
        "+++ b/",
        "--- a/",
    ];
    for line in patch.lines().filter(|line| line.starts_with(['*', '+', '-'])) {
        if let Some(path) = HEADERS.iter().find_map(|header| line.strip_prefix(header)) {
            visit(path.split('\t').next().unwrap_or("").trim());
        }
    }
}
