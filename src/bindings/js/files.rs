//! A policy together with the files that it extends, as one text.
//!
//! JavaScript keeps a policy as text that any instance can compile again, with no file to read. So
//! `pkg/src/api/policy-files.ts` asks which files are wanted, and adds each to the text.

use crate::base::error::Error;
use crate::{Policy, PolicyFile, input};

/// Starts a JSON list of texts: the policy's name and text, and then four for each file that it
/// extends: the entry of `extends`, the file that has it, and the name and the text that were found.
/// With no name, the text says why none was.
const BUNDLE: char = '\u{1}';

/// Loads a policy's own text or a bundle. `wanted` gets each entry and file that a bundle lacks.
#[inline(never)]
pub(super) fn load(source: &str, wanted: &mut Vec<String>) -> Result<Policy, Error> {
    let Some(list) = source.strip_prefix(BUNDLE) else { return Policy::from_json(source) };
    let texts: Vec<String> = input::read(input::parse(list, "policy")?, "")?;
    let ([name, text], rest) =
        texts.split_first_chunk().ok_or_else(|| super::fault("no policy"))?;
    Policy::from_files(&PolicyFile::new(name, text), |entry, from| {
        match rest
            .as_chunks::<4>()
            .0
            .iter()
            .find(|[known, file, ..]| known == entry && file == from)
        {
            Some([_, _, name, cause]) if name.is_empty() => Err(cause.clone()),
            Some([_, _, name, text]) => Ok(PolicyFile::new(name, text)),
            None => {
                wanted.extend([entry.to_owned(), from.to_owned()]);
                Err(String::new())
            }
        }
    })
}

/// The entries and their files, in pairs.
pub(super) fn wanted(source: &str) -> Vec<String> {
    let mut wanted = Vec::new();
    // The mistakes are reported when it is loaded.
    let _ = load(source, &mut wanted);
    wanted
}
