//! What one change touched, and so which checks it calls for again.

use super::StopSettings;
use crate::facts::{Facts, PathPattern};
use crate::shell::{Extent, Invocation, Path, Script};

/// The call's shell line. An editor's `command`, such as `str_replace` beside a `path`, is none.
pub(super) fn line<'f>(facts: &'f Facts<'_>) -> Option<&'f Script<'f>> {
    let is_verb = |script: &Script<'_>| {
        facts.call.args.value().get("path").is_some() && !script.source().contains(' ')
    };
    facts.script().filter(|script| !is_verb(script))
}

/// Who made a change.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The tool, with the files that its result reports.
    Tool(&'a [String]),
    /// The command at this place in the line.
    Command(usize, &'a Invocation<'a>),
}

/// The paths of a change that are neither scratch nor under `ignoreChanges`. `None` when they are
/// not known, or the policy does not care.
pub(super) struct Change(Option<Vec<Path>>);

impl Change {
    pub(super) fn of(source: Source<'_>, settings: &StopSettings, facts: &Facts<'_>) -> Self {
        let ignored = &settings.ignore_changes;
        // Resolving paths is dear, so the command's own spelling is asked first.
        let may_be_scratch = matches!(source, Source::Command(_, command) if settings.has_checks()
            && command.written_paths().iter().any(|it| it.contains("/tmp/") || it.contains("TMPDIR")));
        if !may_be_scratch
            && ignored.is_empty()
            && settings.require.entries().all(|(_, when)| when.is_empty())
        {
            return Self(None);
        }
        let written_by = |at: Option<usize>| {
            let writes = facts.writes().iter();
            writes.filter(move |path| path.run.and_then(|run| run.index_in_script()) == at).cloned()
        };
        let mut paths: Vec<Path> = match source {
            Source::Tool([]) if line(facts).is_some() => Vec::new(),
            Source::Tool(reported) => {
                reported.iter().filter_map(|it| facts.path(it)).chain(written_by(None)).collect()
            }
            Source::Command(at, command) if command.writes_only_named() => {
                written_by(Some(at)).collect()
            }
            Source::Command(..) => Vec::new(),
        };
        if paths.is_empty() || !paths.iter().all(Path::is_known) {
            return Self(None);
        }
        paths.retain(|path| !(may_be_scratch && super::paths::is_scratch(path.as_str(), facts)));
        paths.retain(|path| !ignored.iter().any(|pattern| pattern.surely_matches(path, facts)));
        Self(Some(paths))
    }

    pub(super) fn is_ignored(&self) -> bool {
        self.0.as_ref().is_some_and(Vec::is_empty)
    }

    pub(super) fn concerns(&self, when: &[PathPattern], facts: &Facts<'_>) -> bool {
        // A folder that is moved or deleted may hold any kind of file.
        let is_folder = |path: &Path| {
            path.extent == Extent::Tree && !super::paths::file_name(path.as_str()).contains('.')
        };
        let fits = |path| is_folder(path) || when.iter().any(|it| it.may_match(path, facts));
        self.0.as_ref().is_none_or(|paths| paths.iter().any(fits))
    }
}
