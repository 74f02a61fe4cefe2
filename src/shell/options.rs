//! Tells a program's options from its operands, whatever their order and spelling.

use super::programs::{Program, Role, Trait, UNLISTED};
use super::{Word, program};
use crate::text::lexicon::spelled_in;

/// Conventions that most programs follow.
const USUAL: &str = "f|force r|R|recursive y|yes|assume-yes exclude=";

/// The options that hold at one place in a command: the subcommand's, and then those around it.
///
/// Each list is like `"r|R|recursive:TREE o|output=WRITE"`. Spellings of one option are joined by
/// `|`, `=` marks one that takes a value, and [`Role`]s follow. A leading `-` says that the program
/// writes long options with one dash, and so has no clusters.
#[derive(Clone, Copy)]
pub(super) struct Syntax([&'static str; 3]);

impl Syntax {
    fn has_clusters(self) -> bool {
        !self.0.iter().any(|list| list.starts_with('-'))
    }

    /// The option's whole description. A long option `may_be_cut` short.
    fn find(self, name: &str, may_be_cut: bool) -> Option<&'static str> {
        let first = *name.as_bytes().first()?;
        let search = |is_whole: bool| {
            self.0.into_iter().find_map(|list| {
                let bytes = list.as_bytes();
                let at = memchr::memchr_iter(first, bytes).find(|at| {
                    let (before, rest) = bytes.split_at(*at);
                    matches!(before.last(), None | Some(b' ' | b'|'))
                        && rest.strip_prefix(name.as_bytes()).is_some_and(|after| {
                            is_whole == matches!(after, [] | [b' ' | b'|' | b'=' | b':', ..])
                        })
                })?;
                let start = list.get(..at)?.rfind(' ').map_or(0, |at| at.saturating_add(1));
                list.get(start..)?.split(' ').next()
            })
        };
        if name.contains([' ', '|', ':']) {
            return None;
        }
        let whole = if may_be_cut && name.len() == 1 { None } else { search(true) };
        whole.or_else(|| if may_be_cut { search(false) } else { None })
    }
}

/// One option or operand.
#[derive(Clone, Copy, Debug)]
pub(super) enum Arg<'w> {
    Flag {
        /// Without dashes, and in its first spelling if the option is known.
        name: &'w str,
        value: Option<&'w str>,
        known: bool,
        role: Role,
    },
    Subcommand(&'w str),
    Operand(&'w str),
}

/// Walks a command's arguments, and down through its subcommands.
#[derive(Clone)]
pub(super) struct Args<'w> {
    words: &'w [Word<'w>],
    /// The program, or the last subcommand so far.
    pub(super) entry: &'static Program,
    syntax: Syntax,
    /// The index of the next word.
    pub(super) next: usize,
    /// The letters left of a cluster such as `-rf`.
    cluster: &'w str,
    /// `--` has been seen.
    pub(super) only_operands: bool,
    /// The last argument was an unknown option, so the next may be its value.
    after_unknown: bool,
}

impl<'w> Args<'w> {
    /// `words` starts with the program.
    pub(super) fn new(words: &'w [Word<'w>]) -> Self {
        Self::of(Program::named(program(words)), words)
    }

    /// Reads `words` as the arguments of `entry`, whatever the first of them is.
    pub(super) fn of(entry: &'static Program, words: &'w [Word<'w>]) -> Self {
        let syntax = Syntax([entry.options, "", USUAL]);
        Self {
            words,
            entry,
            syntax,
            next: 1,
            cluster: "",
            only_operands: false,
            after_unknown: false,
        }
    }

    /// Goes past the subcommands, and the options before them.
    pub(super) fn past_subcommands(mut self) -> Self {
        while !self.entry.subcommands.is_empty() && self.next().is_some() {}
        self
    }

    /// Other words, in the syntax that holds here.
    pub(super) fn with<'o>(&self, words: &'o [Word<'o>]) -> Args<'o> {
        Args { syntax: self.syntax, ..Args::of(&UNLISTED, words) }
    }

    fn word(&mut self) -> Option<&'w str> {
        let word = self.words.get(self.next)?;
        self.next = self.next.saturating_add(1);
        Some(word)
    }

    fn operand(&mut self, word: &'w str) -> Arg<'w> {
        let may_be_value = std::mem::take(&mut self.after_unknown);
        let known = self.entry.subcommand(word);
        if self.entry.subcommands.is_empty() || (known.is_none() && may_be_value) {
            return Arg::Operand(word);
        }
        let inner = known.unwrap_or(&UNLISTED);
        if self.entry.has(Trait::OPTIONS_END) {
            self.syntax = Syntax([inner.options, "", USUAL]);
        } else if !inner.options.is_empty() {
            self.syntax = Syntax([inner.options, self.syntax.0[0], USUAL]);
        }
        self.entry = inner;
        Arg::Subcommand(word)
    }

    fn flag(&mut self, name: &'w str, attached: Option<&'w str>, may_be_cut: bool) -> Arg<'w> {
        let option = self.syntax.find(name, may_be_cut);
        self.after_unknown = option.is_none() && attached.is_none();
        let Some(option) = option else {
            return Arg::Flag { name, value: attached, known: false, role: Role::empty() };
        };
        let (spellings, roles) = option.split_once(['=', ':']).unwrap_or((option, ""));
        let role: Role = roles.split(',').filter_map(Role::from_name).collect();
        let takes_value = option.contains('=');
        let value = match attached {
            None if role.contains(Role::NAMED) => self.word().and_then(|_| self.word()),
            None if takes_value && self.cluster.is_empty() => self.word(),
            None if (takes_value || role.contains(Role::JOINED)) && !self.cluster.is_empty() => {
                Some(std::mem::take(&mut self.cluster))
            }
            attached => attached,
        };
        Arg::Flag { name: spellings.split('|').next().unwrap_or(name), value, known: true, role }
    }

    pub(super) fn operands(self) -> impl Iterator<Item = &'w str> {
        self.filter_map(|arg| match arg {
            Arg::Operand(text) => Some(text),
            Arg::Flag { .. } | Arg::Subcommand(_) => None,
        })
    }

    /// Whether one of the listed options is given.
    pub(super) fn has(mut self, names: &str) -> bool {
        self.any(|arg| matches!(arg, Arg::Flag { name, .. } if spelled_in(names, name)))
    }

    /// Whether an option with one of these roles is given.
    pub(super) fn has_role(mut self, any: Role) -> bool {
        self.any(|arg| matches!(arg, Arg::Flag { role, .. } if role.intersects(any)))
    }
}

impl<'w> Iterator for Args<'w> {
    type Item = Arg<'w>;

    fn next(&mut self) -> Option<Arg<'w>> {
        while self.cluster.is_empty() {
            let word = self.word()?;
            let Some(body) =
                word.strip_prefix('-').filter(|b| !b.is_empty() && !self.only_operands)
            else {
                return Some(self.operand(word));
            };
            let long = body.strip_prefix('-');
            if long == Some("") {
                self.only_operands = true;
                // For some programs it means something: `git checkout -- a` is not `git checkout a`.
                if self.syntax.find(word, false).is_some() {
                    return Some(self.flag(word, None, false));
                }
            } else if long.is_some() || !self.syntax.has_clusters() {
                let body = long.unwrap_or(body);
                let (name, value) =
                    body.split_once('=').map_or((body, None), |(n, v)| (n, Some(v)));
                return Some(self.flag(name, value, self.syntax.has_clusters()));
            } else {
                self.cluster = body;
            }
        }
        let (letter, rest) = self.cluster.split_at_checked(self.cluster.ceil_char_boundary(1))?;
        self.cluster = rest;
        Some(self.flag(letter, None, false))
    }
}
