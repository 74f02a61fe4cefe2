//! What a call says of its own purpose.
//!
//! Pressing a key five times and sending a message five times get equally bare receipts. Only the
//! call can tell them apart.

use serde_json::Value;

use super::wording::name_parts;
use crate::facts::{Facts, Observed, Verb};
use crate::input::canonical;
use crate::shell::{Invocation, Script};
use crate::text::head;
use crate::text::lexicon::listed;

/// Whether the call moves one step in a direction, so that it takes several to get anywhere.
pub(super) fn moves(facts: &Facts<'_>) -> bool {
    tool_parts(facts).any(|part| listed!(part.as_bytes(), "scroll swipe undo redo"))
        || values(facts).any(|value| {
            listed!(
                value.as_bytes(),
                "scroll swipe undo redo next prev previous up down back forward tab shift-tab \
                backspace arrow-up arrow-down arrow-left arrow-right page-up page-down"
            )
        })
}

/// Whether the call works a control, which may count its presses without showing it.
pub(super) fn presses(facts: &Facts<'_>) -> bool {
    let mut parts = tool_parts(facts).chain(values(facts).flat_map(name_parts));
    parts.any(|part| listed!(part.as_bytes(), "press keypress key click tap step next"))
}

/// Whether the tool is named for sending or changing something.
pub(super) fn sends(facts: &Facts<'_>) -> bool {
    facts.verb().is_some_and(|verb| !verb.only_reads())
}

/// Whether the call may be the one that starts the work, so that `started` is its receipt.
pub(super) fn hands_in(facts: &Facts<'_>) -> bool {
    let starts = |word: &str| listed!(word, "start submit post create");
    sends(facts) || tool_parts(facts).chain(values(facts)).any(starts) || runs(facts, starts)
}

/// Whether the call is known to make the same change each time. A tool of unknown kind is not, and
/// a program that writes files of its own accord may be working through a list.
pub(super) fn changes(facts: &Facts<'_>, observed: &Observed<'_>) -> bool {
    let appends = |script: &Script<'_>| {
        let prints = |it: &Invocation<'_>| listed!(it.program(), "echo printf cat cd");
        script.source().contains(">>")
            && script.commands().iter().all(|it| prints(it) || it.is_read_only())
    };
    (observed.result.has_changed_files()
        && (facts.script().is_none() || !facts.writes().is_empty()))
        || (observed.is_change
            && (sends(facts)
                || facts.script().is_some_and(appends)
                || runs(facts, |word| listed!(word, "create comment send"))))
}

/// Whether the call is a shell line that ends by going to another folder.
pub(super) fn changes_folder(facts: &Facts<'_>) -> bool {
    facts.script().and_then(|it| it.commands().last()).is_some_and(|it| it.program() == "cd")
}

/// Whether the call shows source code, whose words are nobody's status.
pub(super) fn reads_code(facts: &Facts<'_>) -> bool {
    let is_code = |(_, ending): (&str, &str)| {
        listed!(ending, "py js mjs jsx ts tsx rs go java kt rb php c h cpp cs swift")
    };
    (facts.verb() == Some(Verb::Read) || facts.script().is_some_and(Script::is_read_only))
        && args(facts).take(16).filter_map(|(_, it)| it.as_str()?.rsplit_once('.')).any(is_code)
}

/// Whether the call replaces a text by one that does not hold it, so that it cannot pile up.
pub(super) fn replaces_what_it_finds(facts: &Facts<'_>) -> bool {
    let text = |is_named: fn(&str) -> bool| {
        args(facts)
            .find_map(|(name, value)| value.as_str().filter(|_| name_parts(name).any(is_named)))
    };
    let old = text(|part| listed!(part.as_bytes(), "old find search"));
    let new = text(|part| listed!(part.as_bytes(), "new replace replacement"));
    old.zip(new).is_some_and(|(old, new)| !new.contains(old))
}

/// Whether the tool or a command is named for asking how work is going. A working tree has a
/// status too, but only the agent changes it.
pub(super) fn asks_for_status(facts: &Facts<'_>) -> bool {
    let asks = |part: &str| listed!(part.as_bytes(), "status poll wait progress health");
    let probes = |word: &str| asks(word) || listed!(word, "is-active pg-isready healthz");
    let is_tree = |word: &str| listed!(word, "git hg svn jj");
    !sends(facts)
        && ((tool_parts(facts).any(asks) && !tool_parts(facts).any(is_tree))
            || (runs(facts, probes) && !runs(facts, is_tree)))
}

/// Whether the call does nothing but let time pass, or is a shell line that sleeps.
pub(super) fn sleeps(facts: &Facts<'_>) -> bool {
    if let Some(script) = facts.script() {
        return script
            .commands()
            .iter()
            .any(|command| listed!(command.program(), "sleep start-sleep"));
    }
    let mut names = tool_parts(facts).last().into_iter().chain(values(facts));
    names.any(|name| listed!(name.as_bytes(), "sleep wait"))
}

/// Whether a program of the shell line, or one of the two words after it, passes `test`. Of a path
/// or a link, only the last part is read.
fn runs(facts: &Facts<'_>, test: impl Fn(&str) -> bool) -> bool {
    let commands = facts.script().into_iter().flat_map(Script::commands);
    let mut words = commands
        .filter(|command| !listed!(command.program(), "echo grep rg cd"))
        .flat_map(|command| command.words.iter().take(3));
    words.any(|word| !word.starts_with('-') && word.rsplit('/').next().is_some_and(&test))
}

fn tool_parts<'a>(facts: &Facts<'a>) -> impl Iterator<Item = &'a str> {
    name_parts(head(&facts.call.tool, 128))
}

fn args<'a>(facts: &Facts<'a>) -> impl Iterator<Item = (&'a String, &'a Value)> {
    facts.call.args.value().as_object().into_iter().flat_map(canonical::entries)
}

/// The arguments that are one short name, less those that the call only sends or looks for.
fn values<'a>(facts: &Facts<'a>) -> impl Iterator<Item = &'a str> {
    let said = args(facts)
        .take(16)
        .filter(|(name, _)| !listed!(name.as_bytes(), "text message body content query q path"));
    said.filter_map(|(_, value)| Value::as_str(value))
        .filter(|value| value.len() <= 16 && !value.contains([' ', '.', '/']))
}
