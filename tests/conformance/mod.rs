//! Compares the engine with the recorded answers of the five reference systems.
//!
//! Some vectors exercise one function and not the API, so this is compiled into the crate's own
//! tests. Each file of vectors has a translation here; the product is never shaped to fit one.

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

use std::collections::BTreeMap;
use std::io::Write as _;
use std::path::PathBuf;

use serde_json::Value;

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

/// How the engine fared on one line.
pub(crate) enum Line {
    Agrees,
    /// Says how the outcomes differ.
    Differs(String),
    /// The line feeds the reference a value that has no typed equivalent.
    Skipped,
}

/// Judges every line of `file` and prints the counts. A line may differ if it is tagged with
/// defects, or if `explained` lists its id beside the row that accounts for it. A listed line
/// that does not differ fails too, so that the list cannot go stale.
pub(crate) fn compare(
    file: &str,
    explained: &[(&str, &[&str])],
    mut judge: impl FnMut(&Value) -> Line,
) {
    let Some(lines) = vectors(file) else { return };
    let mut listed: BTreeMap<&str, &str> =
        explained.iter().flat_map(|(row, ids)| ids.iter().map(move |id| (*id, *row))).collect();
    let (mut agree, mut differ, mut skipped, mut unexplained) = (0, 0, 0, Vec::new());
    for line in &lines {
        let id = line["id"].as_str().unwrap();
        match judge(line) {
            Line::Agrees => agree += 1,
            Line::Skipped => skipped += 1,
            Line::Differs(_) if listed.remove(id).is_some() || line.get("defects").is_some() => {
                differ += 1
            }
            Line::Differs(how) => unexplained.push(format!("{id}: {how}")),
        }
    }
    announce(&format!(
        "conformance {file}: {agree} agree, {differ} differ for a named reason, {skipped} skipped, {} unexplained",
        unexplained.len()
    ));
    assert!(
        unexplained.is_empty(),
        "unexplained differences in {file}:\n{}",
        unexplained.join("\n")
    );
    assert!(listed.is_empty(), "listed for {file}, but no longer different: {listed:?}");
}

/// For hashes and signatures, which need only draw the same distinctions: two lines must have
/// equal values exactly when the reference gives them equal ones. `ours` skips a line with `None`.
/// Where a tagged line and a plain one disagree, the tagged one is the one that differs.
pub(crate) fn compare_distinctions<K: PartialEq>(
    file: &str,
    explained: &[(&str, &[&str])],
    theirs: impl Fn(&Value) -> &Value,
    ours: impl Fn(&Value) -> Option<K>,
) {
    let Some(lines) = vectors(file) else { return };
    let known: Vec<(&Value, K)> =
        lines.iter().filter_map(|line| Some((line, ours(line)?))).collect();
    let is_plain = |line: &Value| {
        line.get("defects").is_none()
            && !explained.iter().any(|(_, ids)| ids.iter().any(|id| line["id"] == *id))
    };
    compare(file, explained, |line| {
        let Some(key) = ours(line) else { return Line::Skipped };
        let mut rivals = known.iter().filter(|(other, _)| is_plain(other) || !is_plain(line));
        match rivals
            .find(|(other, other_key)| (theirs(line) == theirs(other)) != (key == *other_key))
        {
            Some((other, _)) => Line::Differs(format!(
                "{} against {} {}",
                line["input"], other["id"], other["input"]
            )),
            None => Line::Agrees,
        }
    });
}
