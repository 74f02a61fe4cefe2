//! Compares one claimed file, command or piece of evidence with the recorded calls.

use super::evidence::{Evidence, Unseen, kept_prefixes, prefixes, tool_key};
use super::memory::Support;
use super::paths;
use crate::shell::{Invocation, Script};

impl Evidence {
    /// A host that records no calls cannot have contradicted anything.
    fn if_watching(&self, support: Support) -> Support {
        if self.ran.is_empty() { Support::Uncheckable } else { support }
    }

    pub(super) fn support_for_change(&self, path: &str) -> Support {
        let mark = paths::mark(path);
        let may_be_unseen = match self.unseen {
            Unseen::Nothing => false,
            Unseen::Something => {
                self.changed.is_empty() || self.named.support(mark) != Support::Unverified
            }
            Unseen::Anything => true,
        };
        let floor = if may_be_unseen { Support::Uncheckable } else { Support::Unverified };
        self.if_watching(self.changed.support(mark).max(floor))
    }

    /// `line` is a tool's name or a shell line.
    pub(super) fn support_for_run(&self, line: &str) -> Support {
        let script = Script::parse(line);
        // What follows the command in `pytest (12 passed)` is a remark.
        let commands =
            script.commands().iter().take(if script.is_fully_parsed() { usize::MAX } else { 1 });
        let only_reads = commands.clone().all(Invocation::is_read_only);
        let claimed = commands.filter(|command| only_reads || !command.is_read_only());
        let as_commands = claimed.map(|command| self.support_for_command(command)).min();
        self.if_watching(
            self.ran.support(tool_key(line)).max(as_commands.unwrap_or(Support::Unverified)),
        )
    }

    fn support_for_command(&self, command: &Invocation<'_>) -> Support {
        let support =
            |key: Option<u32>| key.map_or(Support::Unverified, |key| self.ran.support(key));
        // A claim that is longer than the kept prefixes may still be the prefix of a longer command.
        let kept = support(prefixes(command).take(kept_prefixes(command)).last());
        support(prefixes(command).last()).max(kept.min(Support::Uncheckable))
    }

    /// `reference` is `tool:NAME`, `cmd:LINE`, a well-known test command, a path or a note.
    pub(super) fn support_for_reference(&self, reference: &str) -> Support {
        if let Some(tool) = reference.strip_prefix("tool:") {
            return self.if_watching(self.ran.support(tool_key(tool.trim())));
        }
        if let Some(line) = reference.strip_prefix("cmd:") {
            return self.support_for_run(line.trim());
        }
        if Script::parse(reference).commands().iter().any(Invocation::is_test) {
            return self.support_for_run(reference);
        }
        let file = paths::file_of(reference);
        if !paths::is_path_like(file) || file.eq_ignore_ascii_case("n/a") {
            return Support::Uncheckable;
        }
        let mark = paths::mark(file);
        self.if_watching(self.changed.support(mark).max(self.named.support(mark)))
    }
}
