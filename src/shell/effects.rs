//! What a command's arguments are to it: files to read or write, hosts, code.

use std::borrow::Cow;

use super::options::{Arg, Args};
use super::programs::{Grammar, Role, Trait};
use super::{Invocation, Word, base_name, is_unknown};
use crate::text::lexicon::spelled_in;

/// The roles that an option with no value gives to the operands.
const OF_OPERANDS: Role =
    Role::WRITE.union(Role::DELETE).union(Role::LIST).union(Role::TREE).union(Role::HERE);
const CHANGES: Role = Role::WRITE.union(Role::DELETE);

/// Visits each argument that has a role. A folder to work in comes before the paths in it.
/// [`Role::INCLUDE`] marks a path that is put together here, and may be a glob however it is quoted.
pub(super) fn describe(words: &[Word<'_>], visit: &mut dyn FnMut(Role, &str)) {
    let mut args = Args::new(words);
    match args.entry.grammar {
        Grammar::Find => return find(words, visit),
        Grammar::Tar => return tar(words, visit),
        Grammar::Dd => return dd(words, visit),
        _ => {}
    }
    let (mut given, mut operands) = (Role::empty(), Vec::new());
    let (mut values, mut includes, mut destination) = (Vec::new(), Vec::new(), None);
    while let Some(arg) = args.next() {
        match arg {
            Arg::Flag { name, value: Some(value), role, known } => {
                given |= role & (Role::FIRST | Role::DRY);
                if role.contains(Role::FOLDER) {
                    visit(role, value);
                } else if role.contains(Role::DESTINATION) {
                    destination = Some(value);
                } else if role.contains(Role::INCLUDE) {
                    includes.extend(Some(value).filter(|glob| !glob.starts_with('!')));
                } else if name == "i" && role == Role::WRITE {
                    // The value of `sed --in-place` is the ending of a backup.
                    given |= role;
                } else if known || args.entry.operands.contains(Role::GUESS) {
                    values.push((if known { role } else { Role::GUESS }, value));
                }
            }
            Arg::Flag { name, role, .. } => {
                given |= role;
                if name == "--" {
                    operands.clear();
                }
            }
            // BSD's `sed -i ''` leaves an empty word before the script.
            Arg::Subcommand(_) | Arg::Operand("") => {}
            Arg::Operand(text) => operands.push(text),
        }
    }
    let entry = args.entry;
    let is_dry = given.contains(Role::DRY) && !given.contains(Role::CHANGE);
    let kept = if is_dry { !CHANGES } else { Role::all() };
    let mut visit = |role: Role, text: &str| visit(role & kept, text);
    let is_told_where = values.iter().any(|(role, _)| role.contains(Role::WRITE))
        || (entry.operands == Role::WRITE && operands.len() > 1);
    if entry.has(Trait::SAVES_HERE) && !is_told_where && !is_dry {
        visit(Role::WRITE | Role::HERE, ".");
    }
    values.into_iter().for_each(|(role, value)| visit(role, value));
    let mut operands = operands.as_slice();
    if let Some(role) = entry.first.filter(|_| !given.contains(Role::FIRST))
        && let [first, rest @ ..] = operands
    {
        visit(role, first);
        operands = rest;
    }
    let mut role = entry.operands | (given & OF_OPERANDS);
    if role.contains(Role::LIST) {
        role.remove(Role::READ | Role::TREE);
    }
    if role.contains(Role::DESTINATION) {
        return copy(operands, destination, role, &mut visit);
    }
    if role.contains(Role::HOST) {
        // As `curl -O` does, it saves each URL under its own name.
        let saved = operands.iter().filter(|_| role.contains(Role::HERE));
        saved.for_each(|url| visit(Role::WRITE, base_name(url.split('?').next().unwrap_or(""))));
    } else if operands.is_empty() && role.contains(Role::HERE) {
        operands = &["."];
    }
    for operand in operands {
        if role == Role::REVISION {
            // `git checkout` takes a branch or a file, which only their looks tell apart.
            if looks_like_file(operand) || operand.ends_with(['/', '*']) {
                visit(Role::WRITE | Role::TREE, operand);
            }
        } else if includes.is_empty() || !role.contains(Role::TREE) {
            visit(role, operand);
        } else {
            visit(role & !Role::TREE, operand);
            for glob in includes.iter().take(MAX_INCLUDES).flat_map(|it| with_hidden(it)) {
                visit((role & !Role::TREE) | Role::INCLUDE, &[operand, "/**/", glob].concat());
            }
            if includes.len() > MAX_INCLUDES {
                visit(role, operand);
            }
        }
    }
}

/// Past this many globs, a search is taken to read its whole folders.
const MAX_INCLUDES: usize = 8;

/// Unlike the shell's, a program's own `*.env` also matches `.env`.
fn with_hidden(glob: &str) -> impl Iterator<Item = &str> {
    let hidden = glob.strip_prefix('*').filter(|rest| rest.starts_with('.') && *rest != ".*");
    std::iter::once(glob).chain(hidden)
}

/// Whether a path ends in a dot, or has an extension of letters.
fn looks_like_file(path: &str) -> bool {
    base_name(path)
        .rsplit_once('.')
        .is_some_and(|(_, end)| end != "x" && end.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// `cp a b` writes `b`, or `b/a` if that is a folder, which the line need not say.
fn copy(operands: &[&str], folder: Option<&str>, role: Role, visit: &mut dyn FnMut(Role, &str)) {
    let (target, sources) = match (folder, operands) {
        (Some(folder), _) => (folder, operands),
        (None, [sources @ .., target]) if !sources.is_empty() => (*target, sources),
        (None, _) => (".", operands),
    };
    let name = base_name(target);
    let is_folder = folder.is_some() || sources.len() > 1 || matches!(name, "" | "." | ".." | "~");
    let is_file = !is_folder && name.get(1..).is_some_and(looks_like_file) && !name.ends_with(".d");
    let written = (role & (Role::TREE | Role::DELETE | Role::REMOTE)) | Role::WRITE;
    let is_too_long = target.len().saturating_mul(sources.len()) > MAX_COPIED_BYTES;
    if is_too_long {
        visit(written | Role::TREE, target);
    } else if !is_folder {
        // A folder that is there already keeps what is in it.
        visit(if role.contains(Role::DELETE) { written } else { written & !Role::TREE }, target);
    }
    for source in sources {
        visit(role & !(Role::DESTINATION | Role::DELETE), source);
        // For `rsync`, a final slash means what is in the folder.
        let source =
            if role.contains(Role::REMOTE) { source } else { source.trim_end_matches('/') };
        if !is_file && !is_too_long {
            let name = base_name(source.rsplit(':').next().unwrap_or(source));
            let name = if name == ".." { "." } else { name };
            visit(written | Role::INCLUDE, &[target.trim_end_matches('/'), "/", name].concat());
        }
    }
}

/// If the paths of the copies would be longer than this, their whole folder is taken to be written.
const MAX_COPIED_BYTES: usize = 16 * 1024;

/// The folders that `find` starts from.
fn starts<'w>(words: &'w [Word<'_>]) -> Vec<&'w str> {
    let rest = words.iter().skip(1).skip_while(|word| spelled_in("-H -L -P -E -x", word));
    let given = rest.take_while(|word| !word.starts_with(['-', '(', '!']));
    let starts: Vec<&str> = given.map(AsRef::as_ref).collect();
    if starts.is_empty() { vec!["."] } else { starts }
}

/// Globs for what `find` may find.
pub(super) fn found<'a, 'w>(words: &'w [Word<'w>]) -> Vec<Word<'a>> {
    let given = |tests: &str| -> Vec<&str> {
        let value = |(at, three): (usize, &'w [Word<'w>])| match three {
            [before, test, name] if spelled_in(tests, test) && !spelled_in("! -not", before) => {
                words
                    .get(at.saturating_add(3)..at.saturating_add(5))
                    .is_none_or(|next| next != ["-prune", "-o"])
                    .then_some(base_name(name))
            }
            _ => None,
        };
        words.windows(3).enumerate().filter_map(value).collect()
    };
    let mut names = given("-name -iname");
    if names.is_empty() {
        names = given("-path -ipath");
    }
    if names.is_empty() || names.len() > MAX_INCLUDES {
        names = vec!["*"];
    }
    let globs = starts(words).into_iter().flat_map(|start| {
        let names = names.iter().flat_map(|name| with_hidden(name));
        names.map(move |name| [start, "/**/", crate::text::head(name, 255)].concat())
    });
    globs.map(Cow::Owned).collect()
}

fn find(words: &[Word<'_>], visit: &mut dyn FnMut(Role, &str)) {
    starts(words).into_iter().for_each(|start| visit(Role::LIST, start));
    let mut deletes = false;
    for arg in Args::new(words) {
        match arg {
            Arg::Flag { role: Role::WRITE, value: Some(file), .. } => visit(Role::WRITE, file),
            Arg::Flag { role, .. } => deletes |= role.contains(Role::DELETE),
            Arg::Subcommand(_) | Arg::Operand(_) => {}
        }
    }
    // Nothing is lost with what is empty.
    deletes &= !words.iter().any(|word| word == "-empty")
        || words.iter().any(|word| spelled_in("! -not -o", word));
    for glob in if deletes { found(words) } else { Vec::new() } {
        visit(Role::DELETE | Role::INCLUDE, &glob);
    }
}

fn tar(words: &[Word<'_>], visit: &mut dyn FnMut(Role, &str)) {
    // Its first options need no dash.
    let mut words = words.to_vec();
    if let Some(first) = words.get_mut(1).filter(|first| !first.starts_with('-')) {
        let (before, after) = first.split_once('f').unwrap_or((first, ""));
        *first =
            Cow::Owned(["-", before, after, if first.contains('f') { "f" } else { "" }].concat());
    }
    let args = Args::new(&words);
    let packs = args.clone().has("c r u");
    let removes = if args.clone().has_role(Role::DELETE) { Role::DELETE } else { Role::empty() };
    for arg in args.clone() {
        if let Arg::Flag { name: "f", value: Some(archive), .. } = arg {
            visit(if packs { Role::WRITE } else { Role::READ }, archive);
        }
    }
    let extracts = args.clone().has("x") && !args.clone().has_role(Role::DRY);
    for arg in args {
        match arg {
            Arg::Flag { role, value: Some(value), .. } => visit(role, value),
            Arg::Operand(file) if packs => visit(Role::READ | Role::TREE | removes, file),
            Arg::Operand(member) if extracts => visit(Role::WRITE | Role::TREE, member),
            Arg::Flag { .. } | Arg::Subcommand(_) | Arg::Operand(_) => {}
        }
    }
    if extracts {
        visit(Role::WRITE | Role::HERE, ".");
    }
}

fn dd(words: &[Word<'_>], visit: &mut dyn FnMut(Role, &str)) {
    for word in words {
        match word.split_once('=') {
            Some(("if", file)) => visit(Role::READ, file),
            Some(("of", file)) => visit(Role::WRITE, file),
            _ => {}
        }
    }
}

impl Invocation<'_> {
    /// Globs for the names that it prints, if it only lists files.
    pub(super) fn listed_names<'a>(&self) -> Option<Vec<Word<'a>>> {
        let operands = || self.args().operands().map(str::to_owned);
        match (self.program(), self.subcommand()) {
            ("find", _) => Some(found(&self.words)),
            ("ls", first) if !first.is_empty() && operands().all(|it| it.contains('*')) => {
                Some(operands().map(Cow::Owned).collect())
            }
            ("git", "ls-files") if self.words.get(1).is_some_and(|it| it == "ls-files") => {
                let is_narrowed = operands().count() > 0 || self.args().has("d deleted i ignored");
                (!is_narrowed).then(|| vec!["./**/*".into()])
            }
            _ => None,
        }
    }

    /// The paths that it is known to write, as it spells them.
    pub(crate) fn written_paths(&self) -> Vec<String> {
        let mut paths: Vec<String> = self.outputs.iter().map(|path| path.to_string()).collect();
        if !self.entry.has(Trait::HARMLESS) {
            describe(&self.words, &mut |role, path| {
                let is_named = !role.contains(Role::HERE) && !path.contains("/**/");
                paths.extend((role.intersects(CHANGES) && is_named).then(|| path.to_owned()));
            });
        }
        paths
    }

    /// Whether it is known to change no file but those that it names.
    pub(crate) fn writes_only_named(&self) -> bool {
        let entry = self.entry;
        let works_on_files = entry.operands.intersects(CHANGES | Role::DESTINATION | Role::PATCH);
        self.words.is_empty()
            || (!entry.has(Trait::UNNAMED_WRITES)
                && !entry.operands.contains(Role::GUESS)
                && (works_on_files || entry.has(Trait::HARMLESS | Trait::READER))
                && !self.args().has_role(Role::CHANGE))
    }

    /// Whether it writes files that cannot be named from the line. `written` is what it does name.
    pub(crate) fn writes_unnamed_files(&self, written: &[String]) -> bool {
        written.iter().any(|path| path.contains('*') || is_unknown(base_name(path)))
            || self.entry.has(Trait::UNNAMED_WRITES)
    }
}
