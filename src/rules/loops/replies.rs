//! Loops in the model's own text, which no call shows.
//!
//! A reply cannot be refused, since it is there. So these rules warn, and halt when the warnings
//! change nothing. Any call that gets somewhere starts them again.

use serde::{Deserialize, Serialize};

use super::rules::{Kind, warning_at};
use super::{LoopSettings, message, wording};
use crate::base::{Window, hash};
use crate::model::{Effect, Turn};
use crate::rules::finding::Finding;
use crate::text::{fingerprint, tail};

/// A model that repeats itself does so until it is cut off, so the end of a reply tells.
const END_BYTES: usize = 16 * 1024;
/// The sentences at that end which are compared, each with each.
const SENTENCES: usize = 256;
/// A shorter sentence (`Yes.`, `Not found.`) may honestly answer many questions.
const SENTENCE_BYTES: usize = 16;

/// One agent's replies since its last call that got somewhere.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Replies {
    /// Several, so that replies which take turns are seen.
    recent: Window<u32, 4>,
    /// Replies in a row that were among the recent ones.
    repeats: u32,
    /// Replies in a row that repeated themselves within.
    rambles: u32,
    /// Replies in a row that announced an action, with no call since.
    promises: u32,
}

impl Replies {
    /// The agent made a call, whatever came of it.
    pub(super) fn note_call(&mut self) {
        self.promises = 0;
    }

    pub(super) fn take_in(&mut self, settings: &LoopSettings, turn: &Turn) -> Option<Finding> {
        let text = tail(turn.text.as_deref()?, END_BYTES);
        let reply = fingerprint(text)? as u32;
        let in_a_row = |count: &mut u32, again: bool| {
            *count = if again { count.saturating_add(1) } else { 0 };
            *count
        };
        let repeats = in_a_row(&mut self.repeats, self.recent.iter().any(|other| other == reply));
        self.recent.push(reply);

        let sentences = last_sentences(text);
        let copies = copies(&sentences);
        let rambles = in_a_row(&mut self.rambles, settings.same_paragraph.reached_by(copies));
        let promises = turn.calls.is_none_or(|calls| calls == 0)
            && sentences.first().is_some_and(|last| wording::announces_action(last));
        // Unless the host says that this reply has no calls, they may be still to come.
        let promises =
            in_a_row(&mut self.promises, promises).saturating_sub(turn.calls.is_none().into());

        let judge = |kind, count: u32, ignored: u32| {
            let halts = settings.halt_after.reached_by(ignored);
            message::about_text(kind, count, if halts { Effect::Halt } else { Effect::Warn })
        };
        let near = |kind, count: u32, limit: Option<u32>| {
            let limit = limit.filter(|limit| count >= warning_at(*limit))?;
            Some(judge(kind, count, count.saturating_sub(limit)))
        };
        let found = [
            near(Kind::SameReply, repeats.saturating_add(1), settings.same_reply.0),
            near(Kind::EmptyPromises, promises, settings.empty_promises.0),
            rambles.checked_sub(1).map(|ignored| judge(Kind::SameParagraph, copies, ignored)),
        ];
        found.into_iter().flatten().max_by_key(|finding| finding.effect)
    }
}

/// The sentences of a reply's prose, the last one first. Code, tables and lists repeat by nature.
fn last_sentences(text: &str) -> Vec<&str> {
    let (mut sentences, mut in_code) = (Vec::new(), false);
    // From the end, since the opening of a code block may lie before the part that is read.
    for line in text.rsplit('\n') {
        let bytes = line.trim_start().as_bytes();
        let is_fence = bytes.starts_with(b"```") || bytes.starts_with(b"~~~");
        in_code ^= is_fence;
        let is_set_apart = line.starts_with(['\t', ' '])
            || matches!(bytes, [b'|' | b'>' | b'#' | b'/' | b'0'..=b'9', ..])
            || matches!(bytes, [b'-' | b'*' | b'+', b' ', ..]);
        if !(in_code || is_fence || is_set_apart) {
            let parts = line.rsplit(". ").map(|part| part.trim().trim_end_matches('.'));
            sentences.extend(parts.filter(|part| is_prose(part)));
        }
    }
    sentences.truncate(SENTENCES);
    sentences
}

fn is_prose(sentence: &str) -> bool {
    sentence.len() >= SENTENCE_BYTES
        && !sentence.ends_with([';', '{', '}', ',', ')', ']', '>', '|'])
}

/// How often the commonest sentence occurs, if most of the prose is repetition and not a refrain.
fn copies(sentences: &[&str]) -> u32 {
    let hashes: Vec<u64> = sentences.iter().map(hash::quick).collect();
    let (mut most, mut repeated) = (0, 0_usize);
    for (at, sentence) in hashes.iter().enumerate() {
        let count = hashes.iter().skip(at).filter(|other| *other == sentence).count();
        most = most.max(count);
        repeated = repeated.saturating_add((count > 1).into());
    }
    if repeated > hashes.len() / 2 { most as u32 } else { 0 }
}
