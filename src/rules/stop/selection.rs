//! Which part of a suite a run took.
//!
//! `pytest -k one` matches the check `pytest`, and proves nothing of the other tests. Runners have
//! too many options to know them all, so a word that is not known to be harmless narrows the run.
//! That errs towards asking for the failed command once more.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::Folder;
use super::runs::CheckRun;
use crate::base::{List, hash};
use crate::facts::Facts;
use crate::input::{canonical, glob_matches};
use crate::shell::UNKNOWN;
use crate::text::lexicon;
use crate::text::lexicon::spelled_in;

/// Options whose value picks tests.
const FILTERS: &str = "-k -m -t -g -f -e -E -p -w -pl -run -skip -Dtest -Dit.test --grep --fgrep \
    --filter --tests --test --bin --example --package --project --selectProjects --projects --tag \
    --testNamePattern --testPathPattern --testPathPatterns --testPathIgnorePatterns --shard \
    --test-name-pattern --test-skip-pattern --deselect --ignore --ignore-glob --exclude --skip \
    -C -rf -Dgroups -DexcludedGroups --splits --group --partition";
/// Options that pick tests by themselves.
const PARTS: &str = "--lib --bins --doc --ignored --test-only --invert -short";
/// Options that pick other tests each time.
const MOVING: &str = "--lf --last-failed --sw --stepwise --onlyChanged --onlyFailures --changed \
    --changedSince --only-failures --next-failure --testmon";
/// Words that add to what runs.
const WIDER: &str = "./... --workspace --all --all-features --all-targets --include-ignored -race";
/// Options whose value is no test.
const SETTINGS: &str = "-c -n -j -r -o -W -P --tb --color --config \
    --maxfail --cov --cov-report --junitxml --rootdir --capture \
    --dist --logger --verbosity --configuration --require --import --settings --profile --target \
    --features --message-format --console -tags -coverprofile";
/// Operands that name a subcommand or the whole suite.
const WHOLE: &str = ". run discover test tests spec";

/// More words than this are seldom typed, and the state must stay small.
const MOST_WORDS: usize = 8;
const WORD_BYTES: usize = 100;

/// With no words, the whole suite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Selection {
    /// Options, and then the files, folders and names of tests.
    words: List<String, MOST_WORDS>,
    pub(super) folder: Folder,
}

fn is_target(word: &str) -> bool {
    !word.starts_with('-') && !spelled_in(WIDER, word)
}

/// Most say so by their last word, as `--output-format` and `--test-threads` do.
fn is_setting(option: &str) -> bool {
    let last = option.rsplit_once('-').map_or("", |(_, last)| last);
    spelled_in(SETTINGS, option)
        || option.starts_with('-')
            && !option.starts_with("--no-")
            && lexicon::listed!(
                last,
                "format reporter timeout level jobs threads workers maxworkers"
            )
}

/// The options that the line gives a runner through its environment.
fn options_in_variable<'f>(facts: &'f Facts<'_>, program: &str) -> &'f str {
    let variable = if program == "go" { "GOFLAGS=" } else { "PYTEST_ADDOPTS=" };
    let line = crate::text::head(facts.script().map_or("", |script| script.source()), 4096);
    let value = line.split_once(variable).map_or("", |(_, value)| value);
    match value.split_at_checked(1) {
        Some((quote @ ("'" | "\""), rest)) => rest.split(quote).next().unwrap_or(""),
        _ => value.split([' ', ';', '\n']).next().unwrap_or(""),
    }
}

impl Selection {
    pub(super) fn of(run: &CheckRun<'_>, facts: &Facts<'_>) -> Self {
        let mut selection = Self { folder: Folder::of(run, facts), ..Self::default() };
        let Some((_, command)) = run.command else {
            selection.read_args(facts);
            return selection;
        };
        let (own, program) = (run.rule.map_or("", |rule| rule.as_str()), command.program());
        // Beside the task that the check names, another only adds to what runs.
        let takes_tasks = spelled_in("make mvn mvnw gradle gradlew", program) && own.contains(' ');
        let words = command.words.iter().skip(1).map(|word| &**word);
        let mut words = words.chain(options_in_variable(facts, program).split_whitespace());
        while let Some(word) = words.next() {
            let word = match (program, word) {
                ("cargo", "--all") => "--workspace",
                ("go", "-p") => "-j",
                ("go", _) if word.starts_with("-p=") => continue,
                ("jest" | "npm" | "pnpm" | "yarn", "-o") => "--onlyChanged",
                _ => word,
            };
            let (name, attached) = word.split_once('=').unwrap_or((word, ""));
            let mut value = || if name == word { words.next().unwrap_or("") } else { attached };
            if spelled_in(own, word)
                || takes_tasks && word.bytes().all(|byte| byte.is_ascii_alphabetic())
                || spelled_in(WHOLE, word.trim_start_matches("./").trim_end_matches('/'))
            {
                continue;
            } else if spelled_in(FILTERS, name) {
                // pytest's `-p no:plugin` is not cargo's `-p package`.
                let value = Some(value()).filter(|value| !value.starts_with("no:"));
                value
                    .into_iter()
                    .for_each(|value| selection.add(&[name, " ", value].concat(), facts));
            } else if is_setting(name) {
                value();
            } else if [PARTS, MOVING, WIDER].iter().any(|list| spelled_in(list, name)) {
                selection.add(word, facts);
            } else if word.starts_with("-k") {
                selection.add(&["-k ", word.get(2..).unwrap_or("")].concat(), facts);
            } else if !word.starts_with('-')
                && word.contains(|c: char| c.is_alphabetic() || c == UNKNOWN)
            {
                selection.add(word.trim_start_matches("./"), facts);
            }
        }
        selection
    }

    /// The arguments of a tool that is itself the check.
    fn read_args(&mut self, facts: &Facts<'_>) {
        let picks = |key: &str| {
            lexicon::listed!(
                key,
                "path paths file files file-path target targets test tests test-file test-files \
                 test-name test-path name filter pattern grep selector suite"
            )
        };
        let fields = facts.call.args.value().as_object().into_iter().flat_map(canonical::entries);
        for (_, value) in fields.filter(|(key, _)| picks(key)) {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let words = values.iter().filter_map(Value::as_str);
            words
                .filter(|word| !word.is_empty() && !spelled_in(WHOLE, word))
                .for_each(|it| self.add(it, facts));
        }
    }

    /// Options go first, so that a full list loses only targets.
    fn add(&mut self, word: &str, facts: &Facts<'_>) {
        let at = if is_target(word) { self.words.len() } else { 0 };
        self.words.insert(at, facts.redactor.excerpt(&word.replace(UNKNOWN, "$"), WORD_BYTES));
        self.words.truncate(MOST_WORDS);
    }

    fn targets(&self) -> impl Iterator<Item = &String> {
        self.words.iter().filter(|word| is_target(word))
    }

    pub(super) fn is_whole(&self) -> bool {
        self.words.iter().all(|word| spelled_in(WIDER, word))
    }

    /// Equal for runs that take the same tests. `None` when that depends on earlier runs.
    pub(super) fn key(&self) -> Option<u64> {
        let moves =
            self.words.iter().any(|word| spelled_in(MOVING, word.split('=').next().unwrap_or("")));
        (!moves).then(|| self.words.iter().fold(self.folder.0.into(), hash::mix))
    }

    /// Takes out what `other` ran too, and says whether that was all.
    pub(super) fn subtract(&mut self, other: &Self) -> bool {
        let filters =
            other.words.iter().filter(|word| !is_target(word) && !spelled_in(WIDER, word));
        let is_comparable = filters.into_iter().all(|filter| self.words.contains(filter))
            && self.words.iter().all(|word| !spelled_in(WIDER, word) || other.words.contains(word));
        let (takes_all, is_here) =
            (other.targets().next().is_none(), other.folder.holds(self.folder));
        // `cd api && pytest test_a.py` takes `api/test_a.py`.
        let is_taken = |own: &str| {
            if is_here {
                return other.targets().any(|it| is_within(own, it));
            }
            other.folder.is_on(own)
                && (takes_all || other.targets().any(|it| is_within(&["/", own].concat(), it)))
        };
        is_comparable && (is_here && takes_all || self.drop_targets(&is_taken))
    }

    /// Says whether there were targets, and none is left.
    pub(super) fn drop_targets(&mut self, is_gone: &dyn Fn(&str) -> bool) -> bool {
        let had_any = self.targets().next().is_some();
        self.words.retain(|word| !is_target(word) || !is_gone(word));
        had_any && self.targets().next().is_none()
    }

    /// The command that runs it, given that of the whole suite.
    pub(super) fn after(&self, check: &str) -> String {
        self.words.iter().fold(check.to_owned(), |line, word| line + " " + word)
    }
}

/// Whether `inner` is `outer` or a part of it: `a/b.py::one` of `a`, `a.b.One` of `a.b`. Either may
/// be a longer path to the same place.
pub(super) fn is_within(inner: &str, outer: &str) -> bool {
    let outer = outer.trim_end_matches("/...").trim_end_matches('/');
    let ends = |path| std::iter::successors(Some(path), |it: &&str| Some(it.split_once('/')?.1));
    let starts_with = |inner: &str, outer: &str| {
        let rest = inner.strip_prefix(outer).filter(|_| !outer.is_empty());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.', '[', '#']))
    };
    glob_matches(outer, inner)
        || match (inner.starts_with('/'), outer.starts_with('/')) {
            (true, false) => ends(inner).any(|inner| starts_with(inner, outer)),
            (false, true) => ends(outer).any(|outer| starts_with(inner, outer)),
            _ => starts_with(inner, outer),
        }
}
