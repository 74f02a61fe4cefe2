//! Tells a program's options from its operands, whatever their order and spelling.

use super::Word;

/// Whether `word` is in a list of words that are parted by single spaces.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    let (list, word) = (list.as_bytes(), word.as_bytes());
    let Some(first) = word.first() else { return false };
    let is_edge = |at: Option<usize>| at.and_then(|at| list.get(at)).is_none_or(|b| *b == b' ');
    memchr::memchr_iter(*first, list).any(|at| {
        is_edge(at.checked_sub(1))
            && is_edge(at.checked_add(word.len()))
            && list.get(at..).is_some_and(|rest| rest.starts_with(word))
    }) && !word.contains(&b' ')
}

/// The options of one program, as in `"r|R|recursive t|target-directory="`: spellings of one option
/// are joined by `|`, and `=` marks one that takes a value. A leading `-` says that the program
/// writes long options with one dash, and so has no clusters.
#[derive(Clone, Copy)]
pub(super) struct Syntax(pub(super) &'static str);

impl Syntax {
    /// The option's first spelling, and whether it takes a value.
    fn find(self, name: &str, may_be_cut: bool) -> Option<(&'static str, bool)> {
        let search = |fits: &dyn Fn(&str) -> bool| {
            self.0.split(' ').find_map(|option| {
                let spellings = option.trim_end_matches('=');
                let first = spellings.split('|').next()?;
                spellings.split('|').any(fits).then_some((first, option.ends_with('=')))
            })
        };
        if name.is_empty() {
            return None;
        }
        search(&|spelling| spelling == name && (!may_be_cut || name.len() > 1)).or_else(|| {
            let is_cut = |spelling: &str| spelling.len() > 1 && spelling.starts_with(name);
            if may_be_cut { search(&is_cut) } else { None }
        })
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
    },
    Operand(&'w str),
}

/// Walks a command's arguments.
pub(super) struct Args<'w> {
    words: &'w [Word<'w>],
    pub(super) syntax: Syntax,
    /// The index of the next word.
    pub(super) next: usize,
    /// The letters left of a cluster such as `-rf`.
    cluster: &'w str,
    /// `--` has been seen.
    pub(super) only_operands: bool,
}

impl<'w> Args<'w> {
    /// `words` starts with the program.
    pub(super) fn new(words: &'w [Word<'w>], syntax: Syntax) -> Self {
        Self { words, syntax, next: 1, cluster: "", only_operands: false }
    }

    fn word(&mut self) -> Option<&'w str> {
        let word = self.words.get(self.next)?;
        self.next = self.next.saturating_add(1);
        Some(word)
    }

    fn flag(&mut self, name: &'w str, attached: Option<&'w str>, may_be_cut: bool) -> Arg<'w> {
        let Some((name, takes_value)) = self.syntax.find(name, may_be_cut) else {
            return Arg::Flag { name, value: attached, known: false };
        };
        let value = match attached {
            None if takes_value && self.cluster.is_empty() => self.word(),
            None if takes_value => Some(std::mem::take(&mut self.cluster)),
            attached => attached,
        };
        Arg::Flag { name, value, known: true }
    }

    pub(super) fn operands(self) -> impl Iterator<Item = &'w str> {
        self.filter_map(|arg| match arg {
            Arg::Operand(text) => Some(text),
            Arg::Flag { .. } => None,
        })
    }

    /// Whether one of the listed options is given.
    pub(super) fn has(mut self, names: &str) -> bool {
        self.any(|arg| matches!(arg, Arg::Flag { name, .. } if listed(names, name)))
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
                return Some(Arg::Operand(word));
            };
            let long = body.strip_prefix('-');
            if long == Some("") {
                self.only_operands = true;
            } else if long.is_some() || self.syntax.0.starts_with('-') {
                let body = long.unwrap_or(body);
                let (name, value) =
                    body.split_once('=').map_or((body, None), |(n, v)| (n, Some(v)));
                return Some(self.flag(name, value, !self.syntax.0.starts_with('-')));
            } else {
                self.cluster = body;
            }
        }
        let (letter, rest) = self.cluster.split_at_checked(self.cluster.ceil_char_boundary(1))?;
        self.cluster = rest;
        Some(self.flag(letter, None, false))
    }
}
