//! From a command's words to the programs that they start, behind wrappers and nested shells.

use std::borrow::Cow;

use super::options::{Arg, Args};
use super::parser::{Context, Parser};
use super::programs::{Grammar, Program, Role, Trait};
use super::redirect::{Redirection, Stream, assigned_name};
use super::scope::FOUND;
use super::{Word, Wrapper, is_unknown, program};
use crate::text::lexicon::spelled_in;

impl<'a> Parser<'a, '_> {
    pub(super) fn launch(&mut self, words: Vec<Word<'a>>, input: &Stream<'a>) {
        let Some((name, operands)) = words.split_first() else { return };
        if name == "\0" {
            self.note_blind_run();
        }
        let known = Program::named(program(&words));
        let args = Args::of(known, &words).past_subcommands();
        let entry = args.entry;
        match known.grammar {
            Grammar::Find => return self.find(words),
            Grammar::Set => self.context = shell_options(&words, self.context).0,
            Grammar::Declare => operands.iter().for_each(|word| {
                self.assign(word);
                self.set_assigned(word);
            }),
            Grammar::Forget => operands.iter().for_each(|name| self.set(name, Vec::new())),
            Grammar::Cd => self.change_folder(&words),
            Grammar::Deferred => return self.deferred(words),
            Grammar::Source => self.script_file(operands.first(), input, self.context),
            Grammar::Shell => return self.shell(words, input),
            Grammar::Usual | Grammar::Xargs | Grammar::Tar | Grammar::Dd => {
                if starts_another(args) {
                    return self.unwrap(words, entry, input);
                }
            }
        }
        let at = self.mark();
        self.push_known(known, entry, words);
        self.take_input(at, input);
        self.shared.diverted |= self.shared.script.commands.get(at).is_some_and(|command| {
            matches!(command.program(), "exit" | "return") && !command.always_fails()
        });
    }

    /// Follows the code, SQL or patch that the command at `at` takes, if it takes any.
    fn take_input(&mut self, at: usize, input: &Stream<'a>) {
        let commands = &self.shared.script.commands;
        let Some(command) = commands.get(at).filter(|c| !c.entry.input.is_empty()) else { return };
        if command.entry.input == Role::CODE {
            let source = command.args().find_map(|arg| match arg {
                Arg::Flag { role, value, .. } => value.filter(|_| role.contains(Role::CODE)),
                Arg::Subcommand(script) | Arg::Operand(script) => Some(script),
            });
            match source {
                None | Some("-") => {}
                Some("\0" | "/dev/fd/\0") => return self.note_blind_run(),
                Some(_) => return,
            }
            if matches!(input, Stream::Unknown) {
                self.note_blind_run();
            }
        } else if command.entry.input == Role::SQL {
            let mut texts = String::new();
            super::effects::describe(&command.words, &mut |role, text| {
                if role.contains(Role::SQL) {
                    let assigned = self.assigned_text(text).filter(|_| texts.is_empty());
                    texts.extend([assigned.unwrap_or(text), "\n;"]);
                }
            });
            if self.spend(texts.len()) {
                self.statements(&texts);
            }
        }
        self.feed(at, input);
    }

    /// Runs `inner` with `words` as the wrapper of all that it finds.
    fn inside(&mut self, words: Vec<Word<'a>>, inner: &mut dyn FnMut(&mut Self)) {
        let (index, scope) = (self.shared.script.wrappers.len(), self.shared.scope);
        let same_shell = Program::named(program(&words)).has(Trait::SAME_SHELL);
        self.shared.script.tainted |= !super::read_only::is_system_program(&words);
        self.shared.script.wrappers.push(Wrapper { words, wrapper: self.context.wrapper, scope });
        self.deeper(&mut |parser| {
            parser.context.wrapper = Some(index);
            inner(parser);
        });
        if !same_shell {
            self.shared.scope = scope;
        }
    }

    /// The context of a new shell, which does not inherit options.
    fn fresh(&self) -> Context {
        Context { errexit: false, pipefail: false, ..self.context }
    }

    fn unwrap(&mut self, mut words: Vec<Word<'a>>, entry: &'static Program, input: &Stream<'a>) {
        let name = program(&words);
        let (is_exec, is_env, is_dotenv) = (name == "exec", name == "env", name == "dotenv");
        let (mut line, mut start, mut given) = (None, words.len(), Role::empty());
        // Another machine has folders of its own.
        let mut folder = (entry.first == Some(Role::HOST)).then(|| "\0".to_owned());
        let mut own_operands = entry.wraps.unwrap_or(0);
        let dashes = words.iter().position(|word| word == "--");
        let mut args = Args::new(&words);
        while let Some(arg) = args.next() {
            match arg {
                Arg::Flag { name, value, known, role } => {
                    given |= role;
                    if role.contains(Role::LINE) {
                        line = value.map(str::to_owned);
                    } else if role.contains(Role::FOLDER) {
                        folder = value.map(str::to_owned);
                    } else if role.contains(Role::FIRST) {
                        own_operands = 0;
                    }
                    // An unknown option may take a value, and then the command starts elsewhere.
                    self.shared.script.opaque |= entry.has(Trait::MORE_OPTIONS)
                        && !known
                        && name.len() > 1
                        && value.is_none();
                }
                Arg::Subcommand(_) | Arg::Operand("-") => {}
                Arg::Operand(_) if !args.entry.subcommands.is_empty() => {}
                Arg::Operand("run") if is_dotenv => {}
                Arg::Operand(_) if entry.has(Trait::AFTER_DASHES) && dashes >= Some(args.next) => {}
                Arg::Operand(_)
                    if own_operands > 0
                        && !(entry.has(Trait::AFTER_DASHES) && args.only_operands) =>
                {
                    own_operands = own_operands.saturating_sub(1);
                }
                Arg::Operand(word)
                    if !entry.has(Trait::JOINS) && assigned_name(word.as_bytes()).is_some() =>
                {
                    self.assign(&Cow::Owned(word.to_owned()));
                }
                Arg::Operand(_) => {
                    start = args.next.saturating_sub(1);
                    break;
                }
            }
            if is_env && line.is_some() {
                start = args.next;
                break;
            }
        }
        let opens_shell = entry.has(Trait::OPENS_SHELL) || given.contains(Role::SHELL);
        if given.contains(Role::DRY) || (start == words.len() && line.is_none() && !opens_shell) {
            return self.push(words);
        }
        let first = self.mark();
        let mut inner = words.split_off(start);
        let mut found = Vec::new();
        if entry.grammar == Grammar::Xargs {
            found = names_in(input);
            // What `find` prints starts with a path, while other text may hold options.
            let name = if matches!(input, Stream::Found(_)) {
                FOUND
            } else {
                FOUND.trim_start_matches("./")
            };
            fill_in_input(&words, &mut inner, if found.is_empty() { "\0" } else { name });
            self.shared.script.opaque |= matches!(input, Stream::Heredoc(_));
        }
        if entry.has(Trait::JOINS) && !given.contains(Role::WRAPS) && !inner.is_empty() {
            line = Some(inner.join(" "));
        } else if let Some(line) = line.as_mut().filter(|_| is_env) {
            line.insert_str(0, "env ");
            line.extend(inner.iter().flat_map(|word| [" ", word]));
        }
        self.shared.script.tainted |=
            entry.has(Trait::EFFECTS) || given.intersects(Role::WRITE | Role::CHANGE);
        self.inside(words, &mut |parser| {
            parser.set_found(std::mem::take(&mut found));
            if let Some(folder) = folder.take() {
                parser.set("PWD", vec![Cow::Owned(folder)]);
            }
            match line.take() {
                Some(line) => parser.nested(&Cow::Owned(line), parser.fresh()),
                None if inner.is_empty() => parser.run_stream(input, parser.fresh()),
                None => parser.launch(std::mem::take(&mut inner), input),
            }
        });
        if entry.has(Trait::OWN_EXIT) || given.contains(Role::DETACH) {
            self.unprove(first);
        }
        self.shared.diverted |= is_exec;
    }

    fn shell(&mut self, mut words: Vec<Word<'a>>, input: &Stream<'a>) {
        let (options, letters, start) = shell_options(&words, self.fresh());
        let operand = words.get(start).cloned();
        let context = |parser: &Self| Context {
            errexit: options.errexit,
            pipefail: options.pipefail,
            ..parser.context
        };
        let first = self.mark();
        match operand {
            Some(line) if letters.contains('c') => {
                // The words after the line become `$0`, `$1` and so on.
                let parameters = words.iter().skip(start.saturating_add(1)).cloned();
                self.shared.script.values.extend(parameters);
                self.inside(words, &mut |parser| parser.nested(&line, context(parser)));
            }
            Some(file) if !letters.contains('s') => {
                self.script_file(Some(&file), input, options);
                self.shared.script.tainted = true;
                let (scope, command) = (self.shared.scope, Some(self.mark()));
                let read = Redirection { file, writes: false, scope, command };
                self.shared.script.redirections.push(read);
                let mut script = words.split_off(start);
                self.inside(words, &mut |parser| parser.push(std::mem::take(&mut script)));
            }
            _ if words.iter().any(|word| word == "--version") => self.push(words),
            _ => self.inside(words, &mut |parser| parser.run_stream(input, context(parser))),
        }
        if letters.contains('n') {
            self.unprove(first);
        }
    }

    /// A shell runs a file, which may be its input or a substitution in disguise.
    fn script_file(&mut self, file: Option<&Word<'a>>, input: &Stream<'a>, context: Context) {
        match file {
            Some(file) if spelled_in("/dev/stdin /dev/fd/0 /proc/self/fd/0", file) => {
                self.run_stream(input, context);
            }
            Some(file) if is_unknown(super::base_name(file)) => {
                self.shared.script.opaque = true;
                self.note_blind_run();
            }
            _ => {}
        }
    }

    /// `trap` and `alias` keep text to run later.
    fn deferred(&mut self, words: Vec<Word<'a>>) {
        let mut operands = words.iter().skip(1).filter(|word| !word.starts_with('-'));
        let lines: Vec<String> = match program(&words) {
            "trap" => operands.next().map(|line| line.to_string()).into_iter().collect(),
            _ => operands.filter_map(|word| Some(word.split_once('=')?.1.to_owned())).collect(),
        };
        let first = self.mark();
        self.push(words);
        let scope = self.shared.scope;
        self.nested(&Cow::Owned(lines.join("\n")), self.context);
        self.shared.scope = scope;
        self.hide(first..self.mark());
        let exits = self.shared.script.commands.iter().skip(first).any(|c| c.program() == "exit");
        self.shared.diverted |= exits;
    }

    fn find(&mut self, words: Vec<Word<'a>>) {
        let is_action = |word: &str| matches!(word, "-exec" | "-execdir" | "-ok" | "-okdir");
        if !words.iter().any(|word| is_action(word)) {
            return self.push(words);
        }
        let (mut own, mut actions) = (Vec::new(), Vec::<Vec<Word<'a>>>::new());
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if is_action(&word) {
                let mut after_name = false;
                let action = words.by_ref().take_while(|word| {
                    let follows_name = std::mem::replace(&mut after_name, word == "{}");
                    word != ";" && !(word == "+" && follows_name)
                });
                actions.push(action.map(|word| filled(word, "{}", FOUND)).collect());
            }
            own.push(word);
        }
        self.push(own.clone());
        let first = self.mark();
        let mut found = super::effects::found(&own);
        self.inside(own, &mut |parser| {
            parser.set_found(std::mem::take(&mut found));
            actions.drain(..).for_each(|action| parser.launch(action, &Stream::Unknown));
        });
        self.hide(first..self.mark());
    }
}

/// Whether the command is a wrapper. `args` is past its subcommands.
fn starts_another(mut args: Args<'_>) -> bool {
    let entry = args.entry;
    // As `python -m` does.
    let mut by_option = || {
        let mut roles = args.by_ref().map_while(|arg| match arg {
            Arg::Flag { role, .. } if !role.contains(Role::CODE) => Some(role),
            Arg::Flag { .. } | Arg::Subcommand(_) | Arg::Operand(_) => None,
        });
        roles.any(|role| role.contains(Role::WRAPS))
    };
    entry.wraps.is_some() || (entry.input == Role::CODE && by_option())
}

/// The names in a stream, if the line spells them out.
fn names_in<'a>(input: &Stream<'a>) -> Vec<Word<'a>> {
    match input {
        Stream::Found(names) => names.clone(),
        Stream::Text(text) => {
            text.split_ascii_whitespace().map(|name| Cow::Owned(name.to_owned())).collect()
        }
        Stream::Unknown | Stream::Heredoc(_) => Vec::new(),
    }
}

fn filled<'a>(word: Word<'a>, placeholder: &str, with: &str) -> Word<'a> {
    if word.contains(placeholder) { Cow::Owned(word.replace(placeholder, with)) } else { word }
}

/// Marks where `xargs` puts its input: in place of the text after `-I`, or at the end.
fn fill_in_input(xargs: &[Word<'_>], command: &mut Vec<Word<'_>>, input: &'static str) {
    let placeholder = Args::new(xargs).find_map(|arg| match arg {
        Arg::Flag { name: "I", value, .. } => value.filter(|value| !value.is_empty()),
        Arg::Flag { name: "i" | "replace", value, .. } => value.or(Some("{}")),
        _ => None,
    });
    match placeholder {
        Some(placeholder) => command.iter_mut().for_each(|word| {
            *word = filled(std::mem::take(word), placeholder, input);
        }),
        None => command.push(Cow::Borrowed(input)),
    }
}

/// Reads the options of a shell or of `set`. Also returns their letters, and where they end.
fn shell_options(words: &[Word<'_>], mut context: Context) -> (Context, String, usize) {
    let mut letters = String::new();
    let mut rest = words.iter().skip(1).peekable();
    while let Some(word) = rest.next_if(|word| word.starts_with(['-', '+'])) {
        let on = word.starts_with('-');
        match word.as_ref() {
            "--" | "-" => break,
            "--rcfile" | "--init-file" => drop(rest.next()),
            "--command" => letters.push('c'),
            long if long.starts_with("--") => {}
            cluster => {
                letters.push_str(cluster);
                let name = if cluster.contains(['o', 'O']) { rest.next() } else { None };
                if cluster.contains('e') || name.is_some_and(|name| name == "errexit") {
                    context.errexit = on;
                }
                if name.is_some_and(|name| name == "pipefail") {
                    context.pipefail = on;
                }
            }
        }
    }
    (context, letters, words.len().saturating_sub(rest.len()))
}
