//! What is known of each program, in one entry: its options and subcommands, what it reads and
//! writes, whether it starts another, and which exit code is an answer.
//!
//! A program that is not here may do anything, and each of its operands may be a file that it reads.

mod files;
mod git;
mod network;
mod tools;
mod wrappers;

use bitflags::bitflags;

use super::Word;
use crate::text::lexicon::spelled_in;

bitflags! {
    /// What an argument is. After an option's `=` in an entry, these describe its value; after a
    /// `:`, what it makes of the operands or of the whole command.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Role: u32 {
        /// A file whose content is read.
        const READ = 1;
        const WRITE = 1 << 1;
        const DELETE = 1 << 2;
        /// A file or folder of which only names and sizes are read.
        const LIST = 1 << 3;
        /// A folder stands for all that is in it.
        const TREE = 1 << 4;
        /// With no operand, the working folder is meant.
        const HERE = 1 << 5;
        /// A URL or a host, with or without a user and a port.
        const HOST = 1 << 6;
        /// It may be a URL or `host:path`, and is then no local file.
        const REMOTE = 1 << 7;
        /// It may name a file after an `@`.
        const DATA = 1 << 8;
        /// It may be a file or a URL, or neither.
        const GUESS = 1 << 9;
        /// The folder to work in.
        const FOLDER = 1 << 10;
        /// It stands in for the first operand, as `grep -e` does.
        const FIRST = 1 << 11;
        /// Where copies go. Of operands, the last.
        const DESTINATION = 1 << 12;
        /// A glob that narrows a search through folders.
        const INCLUDE = 1 << 13;
        /// It may be `REVISION:path`.
        const REVISION = 1 << 14;
        /// `folder:place`, as a container is given it.
        const MOUNT = 1 << 15;
        /// Source text for an interpreter.
        const CODE = 1 << 16;
        const SQL = 1 << 17;
        const PATCH = 1 << 18;
        /// A shell line.
        const LINE = 1 << 19;
        /// The command is no longer a mere read.
        const CHANGE = 1 << 20;
        /// Nothing is written or started.
        const DRY = 1 << 21;
        /// The exit code 1 is an answer.
        const ANSWER = 1 << 22;
        /// The operands are a command to start.
        const WRAPS = 1 << 23;
        /// With no command, a shell is started.
        const SHELL = 1 << 24;
        /// The command is not waited for.
        const DETACH = 1 << 25;
        /// It may lead to hosts that the line does not name.
        const REROUTE = 1 << 26;
        /// It may have a value, but only in the same word, as in `-uno`.
        const JOINED = 1 << 27;
        /// A name comes before its value, as in `jq --arg name value`.
        const NAMED = 1 << 28;
    }
}

bitflags! {
    /// What holds for a program whatever its arguments.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Trait: u32 {
        /// No argument makes it change anything.
        const HARMLESS = 1;
        /// It changes nothing, unless an option says so.
        const READER = 1 << 1;
        /// It changes nothing when it has no arguments.
        const BARE_READER = 1 << 2;
        const TEST = 1 << 3;
        /// Its first operand names a task, and `test` runs tests.
        const TASKS = 1 << 4;
        /// It changes no file of the work, so that a check which passed before still holds.
        const KEEPS_FILES = 1 << 5;
        /// It writes files that the line does not name.
        const UNNAMED_WRITES = 1 << 6;
        /// Its operands come in any order, and the first is no subcommand.
        const NO_SUBCOMMAND = 1 << 7;
        /// Its own options do not hold after its subcommand.
        const OPTIONS_END = 1 << 8;
        /// A first operand that is none of its subcommands may be an installed program.
        const RUNS_INSTALLED = 1 << 9;
        /// It runs its arguments as commands, in a syntax of its own.
        const RUNS_TEXT = 1 << 10;
        /// A wrapper that joins its operands into a shell line.
        const JOINS = 1 << 11;
        /// A wrapper that may change something, whatever it starts.
        const EFFECTS = 1 << 12;
        /// A wrapper whose exit code need not be its command's.
        const OWN_EXIT = 1 << 13;
        /// A wrapper that starts a shell when it is given no command.
        const OPENS_SHELL = 1 << 14;
        /// A wrapper whose command runs in the calling shell, so that a `cd` lasts.
        const SAME_SHELL = 1 << 15;
        /// A wrapper whose command starts after `--`, if there is one.
        const AFTER_DASHES = 1 << 16;
        /// A wrapper with more options that take a value than its entry lists.
        const MORE_OPTIONS = 1 << 17;
        /// It passes on the lines that it is fed, or some of them.
        const FILTER = 1 << 18;
        /// It writes in the working folder, unless it is told where to.
        const SAVES_HERE = 1 << 19;
        /// A wrapper whose command runs as another user, or on another machine or in a container.
        const ELSEWHERE = 1 << 20;
        /// Its first two operands are a service and an operation.
        const OPERATIONS = 1 << 21;
    }
}

/// Programs whose arguments have a grammar of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grammar {
    Usual,
    Shell,
    /// `source` and `.`.
    Source,
    /// `export` and its kin.
    Declare,
    /// `trap` and `alias`, which keep text to run later.
    Deferred,
    Set,
    Cd,
    /// `read` and `unset`, after which a variable's value is not known.
    Forget,
    Find,
    Xargs,
    Tar,
    Dd,
}

/// One program or subcommand, or several that are alike.
#[derive(Debug)]
pub(super) struct Program {
    /// In lower case, parted by spaces.
    pub(super) names: &'static str,
    /// As [`Syntax`](super::options::Syntax) reads them.
    pub(super) options: &'static str,
    /// What its first operand is, where that differs from the others.
    pub(super) first: Option<Role>,
    pub(super) operands: Role,
    /// What it takes its standard input for.
    pub(super) input: Role,
    pub(super) traits: Trait,
    pub(super) grammar: Grammar,
    /// The exit code that answers a question and is no failure, or 0.
    pub(super) answer: u8,
    /// If it starts another program: how many operands of its own come first.
    pub(super) wraps: Option<u8>,
    pub(super) subcommands: &'static [Program],
    /// For a reader, what else must hold for it to change nothing.
    pub(super) condition: Option<fn(&[Word<'_>]) -> bool>,
}

pub(super) static UNLISTED: Program = program("").operands(Role::GUESS);

/// An entry whose operands are mere text.
const fn program(names: &'static str) -> Program {
    Program {
        names,
        options: "",
        first: None,
        operands: Role::empty(),
        input: Role::empty(),
        traits: Trait::empty(),
        grammar: Grammar::Usual,
        answer: 0,
        wraps: None,
        subcommands: &[],
        condition: None,
    }
}

/// The union of flags, in a constant.
macro_rules! all {
    ($kind:ident: $($flag:ident)+) => { $kind::empty()$(.union($kind::$flag))+ };
}
use all;

impl Program {
    const fn options(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    const fn first(self, role: Role) -> Self {
        Self { first: Some(role), ..self }
    }

    /// Its first operand is a pattern, a script or a mode, and no file.
    const fn text_first(self) -> Self {
        self.first(Role::empty())
    }

    const fn operands(self, operands: Role) -> Self {
        Self { operands, ..self }
    }

    const fn input(self, input: Role) -> Self {
        Self { input, ..self }
    }

    const fn is(self, traits: Trait) -> Self {
        Self { traits: self.traits.union(traits), ..self }
    }

    const fn grammar(self, grammar: Grammar) -> Self {
        Self { grammar, ..self }
    }

    const fn answers(self, answer: u8) -> Self {
        Self { answer, ..self }
    }

    const fn wraps_after(self, own_operands: u8) -> Self {
        Self { wraps: Some(own_operands), ..self }
    }

    const fn subcommands(self, subcommands: &'static [Self]) -> Self {
        Self { subcommands, ..self }
    }

    const fn reader_if(self, condition: fn(&[Word<'_>]) -> bool) -> Self {
        Self { condition: Some(condition), ..self.is(Trait::READER) }
    }

    pub(super) fn has(&self, any: Trait) -> bool {
        self.traits.intersects(any)
    }

    pub(super) fn subcommand(&self, name: &str) -> Option<&'static Self> {
        self.subcommands.iter().find(|entry| spelled_in(entry.names, name))
    }

    /// The entry for a program's name, in any letter case and with or without a version.
    pub(super) fn named(name: &str) -> &'static Self {
        let lower;
        let mut name = unversioned(name);
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            lower = name.to_ascii_lowercase();
            name = &lower;
        }
        let slots = INDEX.iter().skip(slot(name.as_bytes()));
        let mut entries =
            slots.map_while(|(table, at)| TABLES.get(*table as usize)?.get(*at as usize));
        entries.find(|entry| spelled_in(entry.names, name)).unwrap_or(&UNLISTED)
    }
}

static TABLES: [&[Program]; 5] =
    [files::PROGRAMS, git::PROGRAMS, network::PROGRAMS, tools::PROGRAMS, wrappers::PROGRAMS];

/// Over twice the number of names, so that a search ends within a few slots.
const SLOTS: usize = 1021;

const fn slot(name: &[u8]) -> usize {
    crate::text::lexicon::code(name).rem_euclid(SLOTS as u64) as usize
}

/// For each name, its table and its place there, at or after the name's slot.
#[expect(clippy::indexing_slicing, reason = "the compiler runs it")]
static INDEX: [(u8, u8); SLOTS + 32] = {
    let mut index = [(u8::MAX, 0); SLOTS + 32];
    let (mut table, mut at) = (0, 0);
    while table < TABLES.len() {
        let mut names = TABLES[table][at].names.as_bytes();
        while !names.is_empty() {
            let name;
            (name, names) = crate::text::lexicon::first_entry(names);
            let mut free = slot(name);
            while index[free].0 != u8::MAX {
                free += 1;
            }
            index[free] = (table as u8, at as u8);
        }
        (table, at) = if at + 1 < TABLES[table].len() { (table, at + 1) } else { (table + 1, 0) };
    }
    index
};

/// `python3.12` as `python`, and likewise `pip3`.
pub(crate) fn unversioned(program: &str) -> &str {
    match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        name @ ("python" | "pip" | "pypy") => name,
        _ => program,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_roles(entry: &Program) {
        for option in entry.options.split(' ') {
            let roles = option.split_once(['=', ':']).map_or("", |(_, roles)| roles);
            for role in roles.split(',').filter(|role| !role.is_empty()) {
                assert!(Role::from_name(role).is_some(), "{option} of {}", entry.names);
            }
        }
        entry.subcommands.iter().for_each(check_roles);
    }

    #[test]
    fn each_program_has_one_entry_with_known_roles() {
        for entry in TABLES.iter().copied().flatten() {
            check_roles(entry);
            for name in entry.names.split(' ') {
                assert_eq!(Program::named(name).names, entry.names, "{name}");
            }
        }
    }
}
