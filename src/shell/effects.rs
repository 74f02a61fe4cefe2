//! Which of a command's operands are files that it writes.

use super::options::Arg;
use super::programs::{args, subcommand};
use super::{Word, listed, program};

pub(super) fn written_operands<'w>(words: &'w [Word<'w>], paths: &mut Vec<&'w str>) {
    let operands = || args(words).operands();
    let value_of = |flag: &str| {
        args(words).find_map(|arg| match arg {
            Arg::Flag { name, value, .. } if name == flag => value,
            _ => None,
        })
    };
    match program(words) {
        "tee" | "touch" | "rm" | "mv" | "truncate" | "mkdir" | "rmdir" | "unlink" | "patch" => {
            paths.extend(operands().chain(value_of("t")));
        }
        "cp" | "ln" | "install" | "rsync" => paths.extend(value_of("t").or(operands().last())),
        "chmod" | "chown" | "chgrp" => paths.extend(operands().skip(1)),
        "sed" | "perl" if args(words).has("i") => {
            // BSD's `-i ''` leaves an empty word before the script.
            let script = usize::from(value_of("e").or(value_of("f")).is_none());
            paths.extend(operands().filter(|word| !word.is_empty()).skip(script));
        }
        "sort" | "curl" => paths.extend(value_of("o")),
        "dd" => paths.extend(operands().filter_map(|word| word.strip_prefix("of="))),
        "git" => {
            let (name, rest) = subcommand(words);
            if listed("rm mv restore", name) {
                paths.extend(rest.operands());
            }
        }
        _ => {}
    }
}

impl super::Invocation<'_> {
    /// Whether it writes files that cannot be named from the line. `written` is what it does name.
    pub(crate) fn writes_unnamed_files(&self, written: &[&str]) -> bool {
        const FROM_ELSEWHERE: &str =
            "apply am checkout switch merge rebase pull cherry-pick revert stash";
        written.iter().any(|path| path.contains('*') || super::is_unknown(super::base_name(path)))
            || self.program() == "patch"
            || (self.program() == "git" && listed(FROM_ELSEWHERE, self.subcommand()))
    }
}
