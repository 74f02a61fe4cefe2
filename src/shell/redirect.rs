//! Simple commands, with their assignments, redirections and here-documents.
//!
//! A here-document is data for `cat` and code for `sh`, so what flows into a command is followed
//! as far as it is written in the line.

use std::borrow::Cow;

use super::parser::{Context, Parser};
use super::programs::{Program, Role, Trait};
use super::scope::Scope;
use super::word::{is_name_byte, unescape};
use super::{Word, program};
use crate::text::lexicon::spelled_in;

/// As many as bash lets wait on one line.
const MAX_HEREDOCS: usize = 16;

/// What a command reads or prints.
pub(super) enum Stream<'a> {
    Unknown,
    Text(Word<'a>),
    /// The body of the here-document that was opened at this offset.
    Heredoc(usize),
    /// Globs for the names that `find` or the like prints.
    Found(Vec<Word<'a>>),
}

/// A file that the shell opens for a command.
#[derive(Debug)]
pub(super) struct Redirection<'a> {
    pub(super) file: Word<'a>,
    pub(super) writes: bool,
    pub(super) scope: Scope,
    pub(super) command: Option<usize>,
}

pub(super) struct Heredoc<'a> {
    opened_at: usize,
    delimiter: Word<'a>,
    quoted: bool,
    strips_tabs: bool,
    /// The shell that runs the body, if one does.
    runner: Option<(Context, Scope)>,
    /// The command that takes the body as code, SQL or a patch, if one does.
    reader: Option<usize>,
}

/// The name in `name=value`, `name+=value` or `name[0]=value`.
pub(super) fn assigned_name(word: &[u8]) -> Option<&[u8]> {
    let (name, rest) = word.split_at(word.iter().take_while(|byte| is_name_byte(**byte)).count());
    let rest = match rest {
        [b'[', index @ ..] => {
            let ends = |byte: &u8| *byte == b']' || byte.is_ascii_whitespace();
            index.get(index.iter().take(64).position(ends)?..)?.strip_prefix(b"]")?
        }
        _ => rest,
    };
    (!name.first()?.is_ascii_digit() && matches!(rest, [b'=', ..] | [b'+', b'=', ..]))
        .then_some(name)
}

impl<'a> Parser<'a, '_> {
    /// Returns what the command prints, if that is known.
    pub(super) fn simple_command(&mut self, mut input: Stream<'a>) -> Stream<'a> {
        let (start, substitutions) = (self.at, self.mark());
        let mut assigned = Vec::new();
        let mut words = Vec::with_capacity(8);
        let mut files = Vec::new();
        loop {
            if self.redirection(&mut input, &mut files) {
                continue;
            }
            let assigns = words.is_empty() && assigned_name(self.rest()).is_some();
            let Some(token) = self.word() else { break };
            if self.peek() == Some(b'(') && token.text.ends_with('=') {
                self.array(token.text.trim_end_matches('='));
            } else if assigns {
                self.assign(&token.text);
                assigned.push(token.text);
            } else if token.braced {
                self.expand_braces(token.text, &mut words);
            } else {
                words.push(token.text);
            }
        }
        if words.len() == 1 && self.at_empty_parens() {
            self.function_body();
            return Stream::Unknown;
        }
        self.shared.script.broken |= self.at == start || self.peek() == Some(b'(');

        let piped = matches!(self.rest(), [b'|', next, ..] if *next != b'|');
        let printed = if piped || self.context.in_substitution { printed(&words) } else { None };
        self.shared.script.values.extend(printed.clone());
        let passes_on = piped
            && match (program(&words), &input) {
                ("cat", _) => words.iter().skip(1).all(|word| word == "-"),
                (name, Stream::Found(_)) => Program::named(name).has(Trait::FILTER),
                (name, _) => name == "tee",
            };
        if words.is_empty() {
            assigned.iter().for_each(|word| self.set_assigned(word));
        }
        let (first, scope, blind_runs) = (self.mark(), self.shared.scope, self.shared.blind_runs);
        self.launch(words, &input);
        if self.shared.blind_runs != blind_runs {
            self.output_is_run(substitutions..first);
        }
        self.attach(first, scope, files);
        let stands_alone = self.is_line && !piped && !self.context.in_substitution;
        if let Some([only]) = self.shared.script.commands.get_mut(substitutions..)
            && stands_alone
            && assigned.is_empty()
            && only.wrapper.is_none()
        {
            only.span = Some(start..self.at);
        }
        match (printed, self.shared.script.commands.get(first)) {
            (Some(text), _) => Stream::Text(text),
            _ if passes_on => input,
            (_, Some(lister)) if piped => {
                lister.listed_names().map_or(Stream::Unknown, Stream::Found)
            }
            _ => Stream::Unknown,
        }
    }

    fn array(&mut self, name: &str) {
        self.advance(1);
        let mut values = Vec::new();
        loop {
            values.append(&mut self.values());
            if self.peek() != Some(b'\n') {
                self.set(name, values);
                return self.shared.script.broken |= !self.eat(")");
            }
            self.skip_lines();
        }
    }

    /// Notes a `name=value`.
    pub(super) fn assign(&mut self, word: &Word<'a>) {
        let name = word.split(['=', '+', '[']).next().unwrap_or("");
        self.shared.script.tainted |= name.starts_with("LD_")
            || name.starts_with("DYLD_")
            || (name.starts_with("GIT_") || name.ends_with("PAGER")) && !word.ends_with("=cat")
            || spelled_in(
                "PATH ENV BASH_ENV PROMPT_COMMAND PS4 LESSOPEN RIPGREP_CONFIG_PATH",
                name,
            );
        self.shared.script.values.push(word.clone());
    }

    /// The redirections after a compound command.
    pub(super) fn trailing_redirections(&mut self, scope: Scope) {
        let mut files = Vec::new();
        while self.redirection(&mut Stream::Unknown, &mut files) {}
        self.attach(self.mark(), scope, files);
    }

    /// Gives `files`, each with whether it is written, to the last command since `first`. If there
    /// is none, an empty one takes those that are written.
    fn attach(&mut self, first: usize, scope: Scope, files: Vec<(Word<'a>, bool)>) {
        for (file, writes) in files {
            if writes && self.mark() == first {
                self.push(Vec::new());
            }
            let command = self.mark().checked_sub(1).filter(|last| *last >= first);
            if let Some(command) = self.shared.script.commands.last_mut().filter(|_| writes) {
                command.outputs.push(file.clone());
            }
            self.shared.script.redirections.push(Redirection { file, writes, scope, command });
        }
    }

    /// Reads a redirection if one is ahead.
    fn redirection(&mut self, input: &mut Stream<'a>, files: &mut Vec<(Word<'a>, bool)>) -> bool {
        self.skip_blanks();
        let rest = self.rest();
        let descriptor = match rest {
            [b'0'..=b'9', ..] => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            [b'{', name @ ..] => {
                let length = name.iter().take_while(|byte| is_name_byte(**byte)).count();
                if length > 0 && name.get(length) == Some(&b'}') {
                    length.saturating_add(2)
                } else {
                    0
                }
            }
            [b'<' | b'>' | b'&', ..] => 0,
            _ => return false,
        };
        let operator = match rest.get(descriptor..).unwrap_or_default() {
            [b'<' | b'>', b'(', ..] => return false,
            [b'<', b'<', b'<', ..] => "<<<",
            [b'<', b'<', b'-', ..] => "<<-",
            [b'<', b'<', ..] => "<<",
            [b'<', b'&', ..] => "<&",
            [b'>', b'&', ..] => ">&",
            [b'&', b'>', b'>', ..] if descriptor == 0 => "&>>",
            [b'&', b'>', ..] if descriptor == 0 => "&>",
            [b'<', b'>', ..] => "<>",
            [b'>', b'>' | b'|', ..] => ">>",
            [b'<', ..] => "<",
            [b'>', ..] => ">",
            _ => return false,
        };
        self.advance(descriptor.saturating_add(operator.len()));
        let opened_at = self.at;
        let Some(target) = self.word() else {
            self.shared.script.broken = true;
            return true;
        };
        match operator {
            "<<<" => {
                self.shared.script.values.push(target.text.clone());
                *input = Stream::Text(target.text);
            }
            "<<" | "<<-" if self.heredocs.len() >= MAX_HEREDOCS => self.give_up(),
            "<<" | "<<-" => {
                self.heredocs.push(Heredoc {
                    opened_at,
                    delimiter: target.text,
                    quoted: target.quoted,
                    strips_tabs: operator == "<<-",
                    runner: None,
                    reader: None,
                });
                *input = Stream::Heredoc(opened_at);
            }
            "<&" => *input = Stream::Unknown,
            "<" => {
                *input = Stream::Unknown;
                files.push((target.text, false));
            }
            ">&" if target.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => {}
            _ if spelled_in("/dev/null /dev/stdout /dev/stderr /dev/tty", &target.text) => {}
            "<>" => files.extend([(target.text.clone(), false), (target.text, true)]),
            _ => files.push((target.text, true)),
        }
        // With several descriptors in play, any of them may be the one that a shell reads.
        if descriptor > 0 && operator.starts_with('<') {
            *input = Stream::Unknown;
        }
        true
    }

    /// A shell reads its commands from `input`.
    pub(super) fn run_stream(&mut self, input: &Stream<'a>, context: Context) {
        let heredoc = match input {
            Stream::Text(text) => return self.nested(text, context),
            Stream::Heredoc(at) => self.heredocs.iter_mut().find(|doc| doc.opened_at == *at),
            Stream::Unknown | Stream::Found(_) => None,
        };
        match heredoc {
            Some(heredoc) => heredoc.runner = Some((context, self.shared.scope)),
            None => {
                self.shared.script.opaque = true;
                self.note_blind_run();
            }
        }
    }

    /// The command at `reader` takes `input` as code, SQL or a patch.
    pub(super) fn feed(&mut self, reader: usize, input: &Stream<'a>) {
        let Some(command) = self.shared.script.commands.get_mut(reader) else { return };
        match input {
            Stream::Text(text) if command.entry.input == Role::SQL => self.statements(text),
            Stream::Text(text) => command.input = Some(text.clone()),
            Stream::Heredoc(at) => {
                let opened = self.heredocs.iter_mut().filter(|doc| doc.opened_at == *at);
                opened.for_each(|heredoc| heredoc.reader = Some(reader));
            }
            Stream::Unknown | Stream::Found(_) => {}
        }
    }

    /// Reads the bodies that start here, after a line break.
    pub(super) fn read_heredocs(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let first = self.mark();
            let mut body = self.heredoc_body(&heredoc);
            if !heredoc.quoted {
                body = self.expand(&body);
            }
            if let Some((context, scope)) = heredoc.runner {
                let outer = std::mem::replace(&mut self.shared.scope, scope);
                self.nested(&body, context);
                self.shared.scope = outer;
            }
            if let Some(reader) = heredoc.reader {
                self.feed(reader, &Stream::Text(body));
            }
            self.hide(first..self.mark());
        }
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc<'a>) -> Word<'a> {
        let (start, delimiter) = (self.at, heredoc.delimiter.as_bytes());
        while self.peek().is_some() {
            let end = self.at;
            while heredoc.strips_tabs && self.eat("\t") {}
            let rest = self.rest();
            let line =
                rest.get(..memchr::memchr(b'\n', rest).unwrap_or(rest.len())).unwrap_or(rest);
            match line.strip_prefix(delimiter) {
                Some([] | [b'\r']) => self.advance(line.len().saturating_add(1)),
                Some([b')', ..]) if self.context.in_substitution => self.advance(delimiter.len()),
                _ => {
                    // A continuation may spell the delimiter over two lines.
                    self.shared.script.opaque |= !heredoc.quoted
                        && line.strip_suffix(b"\\").is_some_and(|head| delimiter.starts_with(head));
                    self.advance(line.len().saturating_add(1));
                    continue;
                }
            }
            return self.slice(start..end);
        }
        self.shared.script.broken = true;
        self.slice(start..self.at)
    }
}

/// What `echo` or `printf` prints, near enough to find the commands in it.
fn printed<'a>(words: &[Word<'a>]) -> Option<Word<'a>> {
    let is_flag = |word: &&Word<'_>| spelled_in("-n -e -E -ne -en --", word);
    let name = program(words);
    if name != "echo" && name != "printf" {
        return None;
    }
    let mut operands = words.iter().skip(1).skip_while(is_flag).map(AsRef::as_ref);
    let mut text = String::new();
    if name == "printf" {
        let mut parts = operands.next()?.split('%');
        text.extend(parts.next());
        for part in parts {
            text.extend(operands.next());
            text.extend(part.split_once(char::is_alphabetic).map(|(_, after)| after));
        }
    }
    // `printf` starts its format again for operands that are left over.
    let separator = if name == "printf" && text.ends_with("\\n") { "\n" } else { " " };
    text.extend(operands.flat_map(|operand| [operand, separator]));
    Some(Cow::Owned(unescape(&text)))
}
