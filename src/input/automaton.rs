//! A compiled regular expression.
//!
//! The `regex` crate chooses among many engines, and the code that chooses is a twentieth of the
//! wasm. Two of them do: a lazy DFA, and a slower one for where that gives up and for groups.

use std::ops::Range;
use std::sync::Mutex;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::pikevm::{self, PikeVM};
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::util::captures::Captures;
use regex_automata::{Anchored, Input, MatchKind, PatternID, hybrid};
use regex_syntax::hir::Hir;

use crate::base::limits::COMPILED_PATTERN_BYTES;

const DFA_BYTES: usize = 256 * 1024;

#[derive(Debug)]
pub(super) struct Automaton {
    /// Absent when the expression is too large for it.
    quick: Option<hybrid::regex::Regex>,
    slow: PikeVM,
    /// A search takes it out, so that threads never wait for each other.
    spare: Mutex<Option<Box<Scratch>>>,
}

#[derive(Debug, Default)]
struct Scratch {
    quick: Option<hybrid::regex::Cache>,
    slow: Option<pikevm::Cache>,
}

fn nfa(hir: &Hir, config: thompson::Config) -> Option<NFA> {
    let config = config.nfa_size_limit(Some(COMPILED_PATTERN_BYTES));
    NFA::compiler().configure(config).build_from_hir(hir).ok()
}

fn dfa(nfa: NFA, kind: MatchKind) -> Option<DFA> {
    // With these two, it gives up on a text for which it builds states as fast as it reads.
    let config = DFA::config().minimum_cache_clear_count(Some(3)).minimum_bytes_per_state(Some(10));
    let config = config.match_kind(kind).cache_capacity(DFA_BYTES).unicode_word_boundary(true);
    DFA::builder().configure(config).build_from_nfa(nfa).ok()
}

impl Automaton {
    /// `None` when it is past the size limit.
    pub(super) fn new(hir: &Hir) -> Option<Self> {
        let forward = nfa(hir, NFA::config())?;
        let quick = dfa(forward.clone(), MatchKind::LeftmostFirst).and_then(|forward| {
            let reverse = NFA::config().reverse(true).which_captures(WhichCaptures::None);
            let reverse = dfa(nfa(hir, reverse)?, MatchKind::All)?;
            Some(hybrid::regex::Builder::new().build_from_dfas(forward, reverse))
        });
        Some(Self { quick, slow: PikeVM::new_from_nfa(forward).ok()?, spare: Mutex::default() })
    }

    /// The first match, or the part of it that `group` caught.
    fn find(&self, mut input: Input<'_>, group: Option<usize>) -> Option<(Range<usize>, usize)> {
        let mut scratch = self.spare.lock().ok().and_then(|mut it| it.take()).unwrap_or_default();
        let quick = self.quick.as_ref().and_then(|quick| {
            quick.try_search(scratch.quick.get_or_insert_with(|| quick.create_cache()), &input).ok()
        });
        let found = match quick {
            Some(None) => None,
            Some(Some(found)) if group.is_none() => Some((found.range(), found.end())),
            Some(Some(_)) | None => {
                if let Some(Some(found)) = quick {
                    input = input.span(found.span()).anchored(Anchored::Yes);
                }
                let cache = scratch.slow.get_or_insert_with(|| self.slow.create_cache());
                let mut groups = Captures::all(self.slow.get_nfa().group_info().clone());
                self.slow.search(cache, &input, &mut groups);
                let caught = group.and_then(|group| groups.get_group(group));
                groups.get_match().map(|all| (caught.unwrap_or(all.span()).range(), all.end()))
            }
        };
        if let Ok(mut spare) = self.spare.lock() {
            *spare = Some(scratch);
        }
        found
    }

    pub(super) fn is_match(&self, text: &str) -> bool {
        self.find(Input::new(text).earliest(true), None).is_some()
    }

    /// Each match that is not empty, or the part of it that the group of this name caught.
    pub(super) fn find_all(&self, text: &str, group: Option<&str>) -> Vec<Range<usize>> {
        let names = self.slow.get_nfa().group_info();
        let group = group.and_then(|name| names.to_index(PatternID::ZERO, name));
        let (mut all, mut from) = (Vec::new(), 0);
        while from < text.len()
            && let Some((range, end)) = self.find(Input::new(text).range(from..), group)
        {
            all.extend((!range.is_empty()).then_some(range));
            from = text.ceil_char_boundary(end.max(from.saturating_add(1)));
        }
        all
    }
}
