//! One program of a rule, with the options and operands that a command must have to match it.

use super::options::{Arg, Args, Syntax};
use super::programs::{subcommand_syntax, syntax, unversioned};
use super::{UNKNOWN, Word, base_name, listed, program};
use crate::input::glob_matches;

/// The options and operands of one shape, so that a set of them fits in a `u64`.
pub(super) const MAX_PARTS: usize = 63;

/// Their operands are files or targets in any order, and the first is no subcommand.
const NO_SUBCOMMAND: &str = "rm cp mv ln cat chmod chown chgrp kill pkill killall make just touch \
    mkdir rmdir tee shred dd head tail less curl wget pytest";

#[derive(Debug)]
enum Part {
    Flag {
        name: String,
        value: Option<String>,
    },
    /// It must be the command's first operand.
    Subcommand(String),
    Operand(String),
}

#[derive(Debug)]
pub(super) struct Shape {
    program: String,
    parts: Vec<Part>,
}

/// A set of a shape's parts. The bit after them stands for its program.
#[derive(Clone, Copy, Default)]
pub(super) struct Held(u64);

fn bit(index: usize) -> u64 {
    1 << index.min(MAX_PARTS)
}

/// Walks the arguments in the program's own syntax, and with its synonyms resolved. The second
/// argument of `visit` is true for an operand that may be the value of the option before it.
fn walk<'w>(name: &str, words: &'w [Word<'w>], visit: &mut dyn FnMut(Arg<'w>, bool)) {
    let flag = |name| Arg::Flag { name, value: None, known: true };
    let mut args = Args::new(words, syntax(name));
    let (mut subcommand, mut may_be_value) = (None, false);
    while let Some(arg) = args.next() {
        match (name, subcommand, arg) {
            ("git", Some("branch"), Arg::Flag { name: "D", .. }) => {
                visit(flag("d"), false);
                visit(flag("f"), false);
            }
            ("git", Some("push"), Arg::Operand(refspec)) if refspec.starts_with(['+', ':']) => {
                visit(flag(if refspec.starts_with('+') { "f" } else { "d" }), false);
                visit(Arg::Operand(refspec.get(1..).unwrap_or("")), false);
            }
            ("npm" | "pnpm" | "yarn" | "bun", None, Arg::Operand("run" | "run-script")) => {}
            ("cargo", None, Arg::Operand(toolchain)) if toolchain.starts_with('+') => {}
            (_, None, Arg::Operand(first)) => {
                subcommand = Some(first);
                args.syntax = subcommand_syntax(name, first).unwrap_or(args.syntax);
                visit(arg, may_be_value);
            }

            _ => visit(arg, may_be_value),
        }
        may_be_value = name != "git" && matches!(arg, Arg::Flag { value: None, .. });
    }
}

impl Shape {
    /// `None` when there are too many words.
    pub(super) fn new(words: &[Word<'_>]) -> Option<Self> {
        let program = unversioned(program(words)).to_ascii_lowercase();
        let mut parts = Vec::new();
        let mut may_be_subcommand = !listed(NO_SUBCOMMAND, &program);
        walk(&program, words, &mut |arg, may_be_value| {
            parts.push(match arg {
                Arg::Flag { name, value, .. } => {
                    Part::Flag { name: name.to_owned(), value: value.map(str::to_owned) }
                }
                Arg::Operand(text) => {
                    let is_word =
                        text.bytes().all(|b| b.is_ascii_alphabetic() || b"-_:".contains(&b));
                    if std::mem::take(&mut may_be_subcommand) && is_word && !may_be_value {
                        Part::Subcommand(text.to_owned())
                    } else {
                        Part::Operand(tidy(text).to_owned())
                    }
                }
            });
        });
        (parts.len() <= MAX_PARTS).then_some(Self { program, parts })
    }

    fn names(&self, program: &str) -> bool {
        // Some file systems ignore case, and there `RM` is `rm`.
        let program = unversioned(program);
        self.program.eq_ignore_ascii_case(program)
            || glob_matches(&self.program, program)
            || (self.program == "mkfs" && program.starts_with("mkfs."))
    }

    pub(super) fn is_bare(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether these words run the program with all the parts. `values` is what the line's
    /// expansions may hold.
    pub(super) fn matches(&self, words: &[Word<'_>], values: Held) -> bool {
        self.names(program(words)) && self.has_parts(words, values)
    }

    pub(super) fn has_parts(&self, words: &[Word<'_>], values: Held) -> bool {
        let mut found = 0;
        let mut next_operand = 0;
        let mut past_subcommand = false;
        let mut wanted_value: Option<(usize, &str)> = None;
        walk(&self.program, words, &mut |arg, may_be_value| {
            let (Arg::Operand(text) | Arg::Flag { name: text, .. }) = arg;
            if let Some((index, wanted)) = wanted_value.take()
                && fits(wanted, text)
            {
                found |= bit(index);
            }
            let expands = text.starts_with(UNKNOWN);
            let mut in_turn = true;
            for (index, part) in self.parts.iter().enumerate() {
                let guessed = expands && values.0 & bit(index) != 0;
                let hit = match (part, arg) {
                    (Part::Flag { name, value: wanted }, Arg::Flag { value, .. })
                        if is_spelling(name, arg) =>
                    {
                        if value.is_none() {
                            wanted_value = wanted.as_deref().map(|wanted| (index, wanted));
                        }
                        wanted.as_ref().is_none_or(|wanted| value.is_some_and(|v| fits(wanted, v)))
                    }
                    (Part::Flag { .. }, _) => guessed,
                    (Part::Subcommand(wanted) | Part::Operand(wanted), Arg::Operand(_))
                        if in_turn && index >= next_operand =>
                    {
                        let hit = match part {
                            Part::Subcommand(_) if past_subcommand => false,
                            Part::Subcommand(_) => guessed || wanted.eq_ignore_ascii_case(text),
                            Part::Operand(_) | Part::Flag { .. } => guessed || fits(wanted, text),
                        };
                        if hit {
                            next_operand = index.saturating_add(1);
                        }
                        // One expansion may hold several words.
                        in_turn = hit && guessed;
                        hit
                    }
                    (Part::Subcommand(_) | Part::Operand(_), _) => false,
                };
                found |= if hit { bit(index) } else { 0 };
            }
            past_subcommand |= matches!(arg, Arg::Operand(_)) && !may_be_value && !expands;
        });
        found.count_ones() as usize == self.parts.len()
    }

    /// The parts that occur among the words of `text`, wherever they stand and however quoted.
    pub(super) fn held_in(&self, text: &str, Held(mut found): Held) -> Held {
        let text = text.replace("\\\n", "").replace("$IFS", " ");
        let subcommand = self.parts.iter().find_map(|part| match part {
            Part::Subcommand(name) => subcommand_syntax(&self.program, name),
            Part::Flag { .. } | Part::Operand(_) => None,
        });
        let syntax: Syntax = subcommand.unwrap_or(syntax(&self.program));
        let splits = |c: char| c.is_whitespace() || ";&|()<>`${}[],=!".contains(c);
        // A quote or an escape may be inside a word (`r"m"`) or be all that ends one (`x"rm`).
        let joined = text.replace(['\'', '"', '\\', UNKNOWN], "");
        let parted = text.replace("\\n", " ").replace(":-", " ").replace(['\'', '"', '\\'], " ");
        for word in joined.split(splits).chain(parted.split(splits)).filter(|w| !w.is_empty()) {
            if self.names(base_name(word)) {
                found |= bit(self.parts.len());
            }
            for arg in Args::new(&["".into(), word.into()], syntax) {
                for (index, part) in self.parts.iter().enumerate() {
                    let hit = match part {
                        Part::Flag { name, .. } => is_spelling(name, arg),
                        Part::Subcommand(wanted) => wanted.eq_ignore_ascii_case(word),
                        Part::Operand(wanted) => {
                            let last = wanted.rsplit(['=', UNKNOWN]).next().unwrap_or(wanted);
                            fits(last, word)
                        }
                    };
                    found |= if hit { bit(index) } else { 0 };
                }
            }
        }
        Held(found)
    }

    pub(super) fn is_all(&self, held: Held) -> bool {
        held.0.count_ones() as usize > self.parts.len()
    }
}

/// Whether `arg` is the option `wanted`, whole or cut short. `--all` is not `--all-tags` cut short.
fn is_spelling(wanted: &str, arg: Arg<'_>) -> bool {
    let Arg::Flag { name, known, .. } = arg else { return false };
    wanted
        .strip_prefix(name)
        .is_some_and(|rest| rest.is_empty() || (!known && name.len() > 1 && !rest.starts_with('-')))
}

fn fits(wanted: &str, operand: &str) -> bool {
    glob_matches(wanted, operand) || glob_matches(wanted, tidy(operand))
}

/// A path without the slashes and the `./` that do not change its meaning.
fn tidy(path: &str) -> &str {
    match path.trim_start_matches("./").trim_end_matches('/') {
        "" => path.get(..1).unwrap_or(""),
        tidy => tidy,
    }
}
