//! From a command's words to the programs that they start, behind wrappers and nested shells.

use std::borrow::Cow;

use super::options::{Arg, Args};
use super::parser::{Context, Parser};
use super::redirect::{Stream, assigned_name};
use super::wrappers::{Runs, Usage, is_shell, usage};
use super::{UNKNOWN, Word, Wrapper, is_unknown, listed, program};

impl<'a> Parser<'a, '_> {
    pub(super) fn launch(&mut self, words: Vec<Word<'a>>, input: &Stream<'a>) {
        let operands = words.get(1..).unwrap_or_default();
        match program(&words) {
            _ if words.is_empty() => return,
            "find" => return self.find(words),
            "set" => self.context = shell_options(&words, self.context).0,
            "export" | "declare" | "local" | "readonly" | "typeset" => {
                operands.iter().for_each(|word| self.assign(word));
            }
            "trap" | "alias" => return self.deferred(words),
            "source" | "." => self.script_file(operands.first(), input, self.context),
            name if is_shell(name) => return self.shell(words, input),
            name => {
                if let Some(usage) = usage(name, &words) {
                    return self.unwrap(words, usage, input);
                }
            }
        }
        self.push(words);
        self.shared.diverted |= self.shared.script.commands.last().is_some_and(|command| {
            matches!(command.program(), "exit" | "return") && !command.always_fails()
        });
    }

    /// Runs `inner` with `words` as the wrapper of all that it finds.
    fn inside(&mut self, words: Vec<Word<'a>>, inner: &mut dyn FnMut(&mut Self)) {
        let index = self.shared.script.wrappers.len();
        self.shared.script.tainted |= !super::read_only::is_system_program(&words);
        self.shared.script.wrappers.push(Wrapper { words, wrapper: self.context.wrapper });
        self.deeper(&mut |parser| {
            parser.context.wrapper = Some(index);
            inner(parser);
        });
    }

    /// The context of a new shell, which does not inherit options.
    fn fresh(&self) -> Context {
        Context { errexit: false, pipefail: false, ..self.context }
    }

    fn unwrap(&mut self, mut words: Vec<Word<'a>>, mut usage: Usage, input: &Stream<'a>) {
        let name = program(&words);
        let (mut line, mut detached, mut start) = (None, false, words.len());
        let mut opens_shell = listed("su runuser ssh chroot script", name);
        let mut args = Args::new(&words, usage.syntax);
        while let Some(arg) = args.next() {
            match arg {
                Arg::Flag { name: flag, value, .. } => match (name, flag) {
                    ("command", "v" | "V") => return self.push(words),
                    ("env", "S") | ("su" | "runuser" | "flock" | "script" | "npx" | "npm", "c") => {
                        line = value.map(str::to_owned);
                    }
                    ("sudo" | "doas", "s" | "i") => opens_shell = true,
                    ("runuser", "u") => usage.operands = 0,
                    ("watch", "x") => usage.runs = Runs::Vector,
                    ("time", "o") | ("sudo", "e" | "edit") => usage.has_effects = true,
                    ("docker" | "podman" | "docker-compose", "d")
                    | ("sudo", "b")
                    | ("ssh", "f") => {
                        detached = true;
                    }
                    // An unknown option may take a value, and then the command starts elsewhere.
                    ("docker" | "podman", _) if flag.len() > 1 && value.is_none() => {
                        self.shared.script.opaque |= matches!(arg, Arg::Flag { known: false, .. });
                    }
                    _ => {}
                },
                Arg::Operand("-") => {}
                Arg::Operand(_) if usage.operands > 0 => {
                    usage.operands = usage.operands.saturating_sub(1);
                }
                Arg::Operand(word)
                    if usage.runs == Runs::Vector && assigned_name(word.as_bytes()).is_some() =>
                {
                    self.assign(&Cow::Owned(word.to_owned()));
                }
                Arg::Operand(_) => {
                    start = args.next.saturating_sub(1);
                    break;
                }
            }
            if name == "env" && line.is_some() {
                start = args.next;
                break;
            }
        }
        if start == words.len() && line.is_none() && !opens_shell {
            return self.push(words);
        }
        let (is_xargs, is_exec, is_env) = (name == "xargs", name == "exec", name == "env");
        let unproven = detached || is_xargs || listed("watch setsid script", name);
        let first = self.mark();
        let mut inner = words.split_off(start);
        if is_xargs {
            fill_in_input(&words, &mut inner);
            self.shared.script.opaque |= matches!(input, Stream::Heredoc(_));
        }
        if usage.runs == Runs::Line && !inner.is_empty() {
            line = Some(inner.join(" "));
        } else if let Some(line) = line.as_mut().filter(|_| is_env) {
            line.insert_str(0, "env ");
            line.extend(inner.iter().flat_map(|word| [" ", word]));
        }
        self.shared.script.tainted |= usage.has_effects;
        self.inside(words, &mut |parser| match line.take() {
            Some(line) => parser.nested(&Cow::Owned(line), parser.fresh()),
            None if inner.is_empty() => parser.run_stream(input, parser.fresh()),
            None => parser.launch(std::mem::take(&mut inner), input),
        });
        if unproven {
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
            Some(file) if listed("/dev/stdin /dev/fd/0 /proc/self/fd/0", file) => {
                self.run_stream(input, context);
            }
            file => {
                self.shared.script.opaque |= file.is_some_and(|f| is_unknown(super::base_name(f)))
            }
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
        self.nested(&Cow::Owned(lines.join("\n")), self.context);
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
                actions.push(action.map(|word| with_unknown(word, "{}")).collect());
            }
            own.push(word);
        }
        self.push(own.clone());
        let first = self.mark();
        self.inside(own, &mut |parser| {
            actions.drain(..).for_each(|action| parser.launch(action, &Stream::Unknown));
        });
        self.hide(first..self.mark());
    }
}

/// Marks where a file's name will be filled in. It starts with a path, so it is never an option.
fn with_unknown<'a>(word: Word<'a>, placeholder: &str) -> Word<'a> {
    if word.contains(placeholder) { Cow::Owned(word.replace(placeholder, "./\0")) } else { word }
}

/// Marks where `xargs` puts its input: in place of the text after `-I`, or at the end.
fn fill_in_input(xargs: &[Word<'_>], command: &mut Vec<Word<'_>>) {
    let placeholder = Args::new(xargs, super::options::Syntax("I|J=")).find_map(|arg| match arg {
        Arg::Flag { name: "I", value, .. } => value.filter(|value| !value.is_empty()),
        Arg::Flag { name: "i" | "replace", value, .. } => value.or(Some("{}")),
        _ => None,
    });
    match placeholder {
        Some(placeholder) => command.iter_mut().for_each(|word| {
            if word.contains(placeholder) {
                *word = Cow::Owned(word.replace(placeholder, "\0"));
            }
        }),
        None => command.push(Cow::Owned(UNKNOWN.into())),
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
