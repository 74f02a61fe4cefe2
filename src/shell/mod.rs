//! What a shell line would run.
//!
//! Searching a line's text goes wrong both ways: `rm -fr` slips past `rm -rf`, and a commit
//! message that mentions it is refused. So the line is parsed, once and in linear time, into the
//! commands that would start. Nothing is run or looked up, and what cannot be known stays marked
//! as unknown, for each user of the result to fail closed in its own way.

mod braces;
mod effects;
mod exits;
mod launch;
mod options;
mod parser;
mod programs;
mod read_only;
mod redirect;
mod rule;
mod shape;
#[cfg(test)]
mod tests;
mod word;
mod wrappers;

use std::borrow::Cow;

use serde_json::Value;

pub(crate) use options::listed;
pub(crate) use programs::unversioned;
pub(crate) use rule::CommandRule;

use parser::Parser;

/// Stands in a word where an expansion was, followed by the variable's name if it has one. No
/// real argument can hold this character, and it survives being parsed again by `sh -c`.
const UNKNOWN: char = '\0';

type Word<'a> = Cow<'a, str>;

/// The commands that a shell line would run.
#[derive(Debug, Default)]
pub(crate) struct Script<'a> {
    source: Cow<'a, str>,
    commands: Vec<Invocation<'a>>,
    /// Each comes after its own wrapper.
    wrappers: Vec<Wrapper<'a>>,
    /// Text that the line puts in variables or pipes, and that an expansion may therefore hold.
    values: Vec<Word<'a>>,
    /// The line has a syntax error or passes a limit, so `commands` is only a best effort.
    broken: bool,
    /// The line runs text that is only known at run time.
    opaque: bool,
    /// The line changes what a program's name means, or uses a wrapper with effects of its own.
    tainted: bool,
}

/// A program that only starts another, such as `sudo -u app` or `sh -c`.
#[derive(Debug)]
struct Wrapper<'a> {
    words: Vec<Word<'a>>,
    wrapper: Option<usize>,
}

/// One command that would run, found behind any wrappers, `sh -c` and substitutions.
#[derive(Debug)]
pub(crate) struct Invocation<'a> {
    /// The program and its arguments, unquoted, with wrappers and assignments peeled off. Empty
    /// for a redirection that belongs to no single program.
    pub(crate) words: Vec<Word<'a>>,
    /// The line can exit 0 only if this command ran and exited 0.
    pub(crate) proven_by_success: bool,
    /// A non-zero exit code of the line may be this command's.
    pub(crate) may_set_failure: bool,
    /// The proof rests on `set -e`, which the shell ignores to the left of `&&`.
    proven_by_errexit: bool,
    /// The files that its output is redirected to.
    outputs: Vec<Word<'a>>,
    wrapper: Option<usize>,
}

impl Invocation<'_> {
    /// The program's name without its folder.
    pub(crate) fn program(&self) -> &str {
        program(&self.words)
    }

    /// Whether it is known to change nothing, its redirections included.
    pub(crate) fn is_read_only(&self) -> bool {
        self.outputs.is_empty() && read_only::is_read_only(&self.words)
    }

    /// Its first operand, such as `commit` in `git -C app commit`.
    pub(crate) fn subcommand(&self) -> &str {
        programs::subcommand(&self.words).0
    }

    /// The paths that it is known to write, as it spells them.
    pub(crate) fn written_paths(&self) -> Vec<&str> {
        let mut paths: Vec<&str> = self.outputs.iter().map(AsRef::as_ref).collect();
        effects::written_operands(&self.words, &mut paths);
        paths
    }
}

impl<'a> Script<'a> {
    /// Never fails: a line that cannot be parsed gives a script that says so.
    pub(crate) fn parse(line: &'a str) -> Self {
        Parser::script(Cow::Borrowed(line), None)
    }

    /// From a shell line, or a list of strings that is an argument vector.
    pub(crate) fn from_value(value: &'a Value) -> Option<Self> {
        let Value::Array(items) = value else {
            return value.as_str().map(Self::parse);
        };

        match items.first()?.as_str()? {
            // No program has such a name: this is a list of lines, or a line and its arguments.
            first if first.contains([' ', '\n', ';']) && !is_spaced_path(first) => {
                let lines: Vec<Word<'_>> = items.iter().map(as_word).collect();
                let mut script = Parser::script(Cow::Owned(lines.join("\n")), None);
                script.opaque |= lines.len() > 1;
                Some(script)
            }
            _ => {
                let words: Vec<Word<'a>> = items.iter().map(as_word).collect();
                Some(Parser::script(Cow::Owned(words.join(" ")), Some(words)))
            }
        }
    }

    /// From a line or a program, and the list of further arguments that goes with it, as in
    /// `{ "command": "rm", "args": ["-rf", "x"] }`.
    pub(crate) fn with_arguments(line: &str, arguments: &[Value]) -> Self {
        let mut line = line.trim_end().to_owned();
        for argument in arguments {
            line.extend([" '", &as_word(argument).replace('\'', "'\\''"), "'"]);
        }
        Parser::script(Cow::Owned(line), None)
    }

    /// In the order in which they would start.
    pub(crate) fn commands(&self) -> &[Invocation<'a>] {
        &self.commands
    }

    /// The line as it was given.
    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// Whether [`Self::commands`] is all that the line runs.
    pub(crate) fn is_fully_parsed(&self) -> bool {
        !(self.broken || self.opaque)
    }

    /// Whether every command is known to change nothing.
    pub(crate) fn is_read_only(&self) -> bool {
        self.is_fully_parsed()
            && !self.tainted
            && self.commands.iter().all(Invocation::is_read_only)
    }

    /// Whether this non-zero exit code is an answer and no failure (`grep` finding nothing).
    pub(crate) fn exit_is_answer(&self, exit_code: i64) -> bool {
        exits::is_answer(self, exit_code)
    }

    /// The wrappers around `command`, from the innermost out.
    fn wrappers_of(&self, command: &Invocation<'_>) -> impl Iterator<Item = &Wrapper<'a>> {
        let at = |index: Option<usize>| self.wrappers.get(index?);
        std::iter::successors(at(command.wrapper), move |inner| at(inner.wrapper))
    }
}

fn as_word(item: &Value) -> Word<'_> {
    item.as_str()
        .map_or_else(|| Cow::Owned(crate::input::canonical::to_string(item)), Cow::Borrowed)
}

/// Whether this is like `/Applications/My App/bin/tool`, and not like `/bin/rm -rf /`.
fn is_spaced_path(text: &str) -> bool {
    text.starts_with('/')
        && !text.contains(['\n', ';', '&', '|'])
        && !text.contains(" -")
        && !text.contains(" /")
}

fn program<'w>(words: &'w [Word<'_>]) -> &'w str {
    words.first().map_or("", |word| base_name(word))
}

fn base_name(path: &str) -> &str {
    let start = path.bytes().rposition(|byte| byte == b'/').map_or(0, |at| at.saturating_add(1));
    let name = path.get(start..).unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}

fn is_unknown(word: &str) -> bool {
    word.bytes().any(|byte| byte == UNKNOWN as u8)
}
