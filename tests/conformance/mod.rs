//! Compares the engine with the recorded answers of the five reference systems.
//!
//! Some vectors exercise one function and not the API, so this is compiled into the crate's own
//! tests. Each file of vectors has a translation here; the product is never shaped to fit one.

mod compare;
mod containment;
mod detect_abab;
mod failure;
mod gate_chain;
mod hashes;
mod retry;
mod safety;
mod session;
mod stop;
mod text;

use std::io::Write as _;
use std::path::PathBuf;

use serde_json::Value;

use self::compare::{Line, Suite};

/// Prints past the test harness's capture.
pub(crate) fn announce(line: &str) {
    writeln!(std::io::stderr(), "{line}").unwrap();
}

/// The folder of reference data, or `None` after saying that the test is skipped.
pub(crate) fn shared() -> Option<PathBuf> {
    let beside = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let folder = std::env::var_os("CURBLINE_SHARED").map_or_else(beside, PathBuf::from);
    if folder.is_dir() {
        return Some(folder);
    }
    assert!(
        std::env::var_os("CI").is_none(),
        "{} is missing, and CI never skips",
        folder.display()
    );
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    announce(&format!("\n*** SKIPPED {test}: {} is missing ***", folder.display()));
    None
}

/// The lines of one file of vectors, or `None` when the test is skipped.
pub(crate) fn vectors(file: &str) -> Option<Vec<Value>> {
    let text =
        std::fs::read_to_string(shared()?.join(format!("reference/vectors/{file}.jsonl"))).unwrap();
    Some(text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}
