//! A rule that names a command, and how a script is matched against it.

use serde_json::Value;

use super::programs::{subcommand, unversioned};
use super::shape::{Held, Shape};
use super::{Invocation, Script, base_name, is_unknown, listed};
use crate::base::error::Problem;
use crate::input::{At, Examples, Read, shape};
use crate::text::quote;

/// How many of the files that a line writes are compared with the files that it runs.
const WRITTEN_SCRIPTS: usize = 16;

shape! {
    /// A command rule, with advice and examples.
    #[derive(Debug, Default)]
    struct DetailedCommandRule {
        /// The program, with the options and operands that a command must have to match.
        command: String,
        /// What the model should do instead.
        advice: Option<String>,
        /// Shell lines that the rule must match, checked when the policy loads.
        must_match: Vec<String>,
        /// Shell lines that the rule must not match, checked when the policy loads.
        must_not_match: Vec<String>,
    }
    required "command"
}

/// A command such as `git reset --hard`, as text or with advice and examples.
#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(untagged, rename = "CommandRule")]
#[expect(dead_code, reason = "it only describes the JSON")]
enum Spelling {
    Text(String),
    Detailed(DetailedCommandRule),
}

/// A command such as `git reset --hard`, as text or with advice and examples.
#[derive(Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "Spelling"))]
pub(crate) struct CommandRule {
    source: DetailedCommandRule,
    /// The wrappers that the rule names, from the outermost in, and then its program.
    shapes: Vec<Shape>,
}

impl CommandRule {
    /// Whether the script would run the command, or may do so for all that can be known.
    pub(crate) fn matches(&self, script: &Script<'_>) -> bool {
        let Some(last) = self.shapes.last() else { return false };
        let has_expansions = script.commands.iter().flat_map(|c| &c.words).any(|w| is_unknown(w));
        let values = if has_expansions { script.values.join(" ") } else { String::new() };
        let held = if values.is_empty() {
            Held::default()
        } else {
            last.held_in(&values, Held::default())
        };
        let (in_wrapper, in_command) = self.search(script, held);
        if in_wrapper || in_command.contains(&true) {
            return true;
        }
        let mut unnamed = script.commands.iter().filter(|c| c.has_unknown_program()).peekable();
        let doubtful = unnamed.peek().is_some() || script.hides_commands();
        let holds = |shape: &Shape| {
            shape.is_all(shape.held_in(&script.source, shape.held_in(&values, Held::default())))
        };
        (doubtful && self.shapes.iter().all(holds))
            || (!last.is_bare() && unnamed.any(|command| last.has_parts(&command.words, held)))
    }

    /// For each of the script's commands, whether it is beyond doubt the rule's.
    pub(crate) fn matching_commands(&self, script: &Script<'_>) -> Vec<bool> {
        self.search(script, Held::default()).1
    }

    /// Whether a wrapper completes the rule, and for each command whether it or its wrappers do.
    fn search(&self, script: &Script<'_>, values: Held) -> (bool, Vec<bool>) {
        // How many of the rule's shapes have been met on the way in to each wrapper.
        let mut met: Vec<usize> = Vec::new();
        let step = |met: &[usize], wrapper: Option<usize>, words: &[super::Word<'_>]| {
            let before = wrapper.and_then(|index| met.get(index)).copied().unwrap_or(0);
            let values = if before.saturating_add(1) == self.shapes.len() {
                values
            } else {
                Held::default()
            };
            let hit = self.shapes.get(before).is_some_and(|shape| shape.matches(words, values));
            before.saturating_add(usize::from(hit))
        };
        for wrapper in &script.wrappers {
            met.push(step(&met, wrapper.wrapper, &wrapper.words));
        }
        let all = self.shapes.len().max(1);
        let commands = script.commands.iter().map(|c| step(&met, c.wrapper, &c.words) == all);
        (met.contains(&all), commands.collect())
    }

    /// The rule as the policy spells it.
    pub(crate) fn as_str(&self) -> &str {
        &self.source.command
    }

    pub(crate) fn advice(&self) -> Option<&str> {
        self.source.advice.as_deref()
    }
}

/// The shapes of a rule, or what is wrong with it.
fn compile(rule: &str) -> Result<Vec<Shape>, &'static str> {
    // Text pasted from a page may hold these. They look like nothing, and no line would match.
    let invisible = |c: char| {
        (c.is_whitespace() || c.is_control()) && !c.is_ascii_whitespace()
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    if rule.contains(invisible) {
        return Err("holds a no-break space or an invisible character");
    }
    if rule.split(' ').any(|word| word.starts_with(['\u{2013}', '\u{2014}', '\u{2212}'])) {
        return Err("has a typographic dash in the place of an option's `-`");
    }
    let script = Script::parse(rule);
    if script.broken {
        return Err("cannot be read as a shell command");
    }
    let mut layers: Vec<&[super::Word<'_>]> = script.wrappers.iter().map(|w| &*w.words).collect();
    match script.commands.as_slice() {
        [] if layers.is_empty() => return Err("names no command"),
        [] => {}
        [command] if !command.outputs.is_empty() => return Err("has a redirection"),
        [command] if script.wrappers_of(command).count() == layers.len() => {
            layers.push(&command.words)
        }
        // `find -exec rm` is both a command and the wrapper of one.
        [find, command] if find.program() == "find" && command.wrapper.is_some() => {
            layers.push(&command.words);
        }
        _ => return Err("names more than one command"),
    }
    // `xargs` gives its command one more word, for its input.
    let shapes = layers.into_iter().map(|words| match words {
        [known @ .., input] if input == "\0" && !known.is_empty() => Shape::new(known),
        _ => Shape::new(words),
    });
    shapes.collect::<Option<_>>().ok_or("has too many options and operands")
}

impl Read for CommandRule {
    fn read(&mut self, value: Value, at: &At<'_>) {
        let is_text = value.is_string();
        let is_given = is_text || value.get("command").is_some_and(Value::is_string);
        match value {
            Value::String(command) => self.source.command = command,
            Value::Object(_) => self.source.read(value, at),
            other => at.wrong_type("a command as text, or an object with `command`", &other),
        }
        if !is_given {
            return;
        }
        match compile(&self.source.command) {
            Ok(shapes) => self.shapes = shapes,
            Err(fault) => {
                let message = format!("the rule {} {fault}", quote(&self.source.command));
                let help =
                    "name one program with its options and operands, such as `git reset --hard`";
                let problem = Problem::new("invalid_command_rule", message).help(help);
                return if is_text {
                    at.report(problem)
                } else {
                    at.key("command").report(problem)
                };
            }
        }
        let DetailedCommandRule { must_match, must_not_match, .. } = &self.source;
        Examples { must_match, must_not_match }
            .check(&|line| self.matches(&Script::parse(line)), at);
    }
}

impl Script<'_> {
    /// Whether text of the line may run as commands that the parser did not list.
    fn hides_commands(&self) -> bool {
        let outputs = self.commands.iter().flat_map(|command| &command.outputs);
        let written: Vec<&str> =
            outputs.take(WRITTEN_SCRIPTS).map(|path| base_name(path)).collect();
        let runs_written = |command: &Invocation<'_>| {
            let name = command.program();
            let files = if listed("source .", name) { 2 } else { 1 };
            command.words.iter().take(files).any(|word| written.contains(&base_name(word)))
        };
        let interprets = |command: &Invocation<'_>| {
            listed("python node perl ruby php awk gawk", unversioned(command.program()))
        };
        let starts_processes = || {
            "system( subprocess popen exec( execSync spawn"
                .split(' ')
                .any(|call| self.source.contains(call))
        };
        self.broken
            || self.opaque
            || (self.commands.iter().any(interprets) && starts_processes())
            || self.commands.iter().any(|command| command.runs_text() || runs_written(command))
    }
}

impl Invocation<'_> {
    fn has_unknown_program(&self) -> bool {
        let name = self.program();
        is_unknown(name) || name.contains(['*', '?']) || (name.contains('[') && name.contains(']'))
    }

    /// Whether it runs its arguments as commands, in a syntax of its own.
    fn runs_text(&self) -> bool {
        match self.program() {
            "git" => match subcommand(&self.words) {
                ("submodule" | "bisect", rest) => {
                    rest.operands().any(|verb| listed("foreach run", verb))
                }
                ("rebase", rest) => rest.has("x exec"),
                ("filter-branch", _) => true,
                _ => self.words.iter().any(|word| word.starts_with("alias.")),
            },

            "fd" => self.words.iter().any(|word| listed("-x -X --exec --exec-batch", word)),
            name => listed(
                "parallel tmux screen at batch crontab expect entr systemd-run cmd powershell pwsh wsl",
                name,
            ),
        }
    }
}
