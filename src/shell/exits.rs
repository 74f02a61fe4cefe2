//! Exit codes that answer a question. `grep` finding nothing has not failed.

use super::programs::subcommand;
use super::{Invocation, Script, listed, program};

/// 128 plus SIGPIPE: the reader, such as `head`, had seen enough.
const CLOSED_PIPE: i64 = 141;
/// What `xargs` makes of any code from 1 to 125.
const XARGS_FAILED: i64 = 123;

pub(super) fn is_answer(script: &Script<'_>, exit_code: i64) -> bool {
    if exit_code == CLOSED_PIPE {
        return script.commands.len() > 1 && script.source.contains('|');
    }
    let mut candidates = script.commands.iter().rev().filter(|command| command.may_set_failure);
    // In `make && grep x log` the code may be make's, and a failure must not pass as an answer.
    let mut answers = false;
    let all_harmless = candidates.all(|command| {
        let under_xargs = script.wrappers_of(command).any(|outer| program(&outer.words) == "xargs");
        let asks = command.asks_a_question();
        answers |= asks && exit_code == if under_xargs { XARGS_FAILED } else { 1 };
        asks || command.is_read_only()
    });
    answers && all_harmless && !script.broken
}

impl Invocation<'_> {
    /// Whether it exits 1 to say "no" or "they differ".
    fn asks_a_question(&self) -> bool {
        const ASKING: &str = "grep rg egrep fgrep zgrep ag ack diff cmp test [ [[ which type command \
            pgrep pidof lsof expr";
        match self.program() {
            "git" => match subcommand(&self.words) {
                ("diff" | "diff-index" | "diff-files", rest) => {
                    rest.has("exit-code quiet no-index")
                }
                ("merge-base", rest) => rest.has("is-ancestor"),
                ("config", rest) => rest.has("get"),
                (name, _) => listed("grep check-ignore show-ref", name),
            },
            "jq" => self.words.iter().any(|word| word == "-e" || word == "--exit-status"),
            name => listed(ASKING, name),
        }
    }

    /// Whether, after `||`, it passes the failure on.
    pub(super) fn always_fails(&self) -> bool {
        match (self.program(), self.words.get(1)) {
            ("exit", Some(code)) => code.parse::<u8>().is_ok_and(|code| code != 0),
            (name, _) => name == "false",
        }
    }
}
