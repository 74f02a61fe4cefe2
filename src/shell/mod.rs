//! PLACEHOLDER: the signatures are the contract.

use std::borrow::Cow;

use serde_json::Value;

/// The commands that a shell line would run.
#[derive(Debug)]
pub(crate) struct Script<'a>(Vec<Invocation<'a>>);

/// One command that would run, found behind any wrappers, `sh -c` and substitutions.
#[derive(Debug)]
pub(crate) struct Invocation<'a> {
    /// The program and its arguments, unquoted, with wrappers and assignments peeled off.
    pub(crate) words: Vec<Cow<'a, str>>,
    /// The line can exit 0 only if this command ran and exited 0.
    pub(crate) proven_by_success: bool,
    /// A non-zero exit code of the line may be this command's.
    pub(crate) may_set_failure: bool,
}

impl Invocation<'_> {
    /// The program's name without its folder.
    pub(crate) fn program(&self) -> &str {
        self.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or("")
    }

    /// Whether it is known to change nothing, its redirections included.
    pub(crate) fn is_read_only(&self) -> bool {
        false
    }
}

impl<'a> Script<'a> {
    /// Never fails: a line that cannot be parsed gives a script that says so.
    pub(crate) fn parse(line: &'a str) -> Self {
        let words = line.split_whitespace().map(Cow::Borrowed).collect();
        Self(vec![Invocation { words, proven_by_success: true, may_set_failure: true }])
    }

    /// From a shell line, or a list of strings that is an argument vector.
    pub(crate) fn from_value(value: &'a Value) -> Option<Self> {
        value.as_str().map(Self::parse)
    }

    /// In the order in which they would start.
    pub(crate) fn commands(&self) -> &[Invocation<'a>] {
        &self.0
    }

    /// Whether every command is known to change nothing.
    pub(crate) fn is_read_only(&self) -> bool {
        false
    }

    /// The paths that the line is known to write: redirections, `sed -i`, `tee`, `cp`, `mv`, ...
    pub(crate) fn written_paths(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Whether this non-zero exit code is an answer and no failure (`grep` finding nothing).
    pub(crate) fn exit_is_answer(&self, _exit_code: i64) -> bool {
        false
    }
}

/// An entry of `refuseCommands` or `askCommands`: text, or
/// `{ command, advice?, mustMatch?, mustNotMatch? }`.
#[derive(Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
pub(crate) struct CommandRule(String);

impl CommandRule {
    pub(crate) fn matches(&self, script: &Script<'_>) -> bool {
        script.0.iter().any(|command| command.words.join(" ").starts_with(&self.0))
    }

    /// The rule as the policy spells it.
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn advice(&self) -> Option<&str> {
        None
    }
}

impl crate::input::Read for CommandRule {
    fn read(&mut self, value: Value, at: &crate::input::At<'_>) {
        self.0.read(value, at);
    }
}
