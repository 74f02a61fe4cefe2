//! The one answer to "what exit code does this result hold?".
//!
//! Few hosts give a field. Most wrap the output in a note of their own, and a runtime throws an
//! error with the code on it. An output may quote such a note, so one counts only in its place.

use serde_json::Value;

use crate::base::limits::OUTPUT_BYTES;
use crate::input::canonical;
use crate::model::ToolResult;
use crate::text::lexicon::listed;
use crate::text::scan::{Scan, among, decimal, is_digit, is_name};

/// Notes before the output: of Claude Code, Codex and mini-swe-agent.
const OPENING: &str = "Exit code|Error: Exit code|Process exited with code|<returncode>";
/// The lines that those put before their note.
const HEADER: &str = "Chunk ID:|Wall time:|<exception>|<untrusted_context>";
/// Notes after the output: of Gemini CLI, OpenHands, pi and Copilot CLI.
const CLOSING: &str = "Exit Code|[Command finished with exit code|\
    [The command completed with exit code|Command exited with code|<exited with exit code";
/// The lines that those put after their note.
const FOOTER: &str = "Signal:|Background PIDs:|Process Group PGID:|</untrusted_context>|\
    [Current working directory:|[Python interpreter:";
/// A note and the lines around it fit in this much of either end.
const END_BYTES: usize = 400;

/// How a process ended, and who says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    /// The host, in `exitCode` or by the error that it threw.
    Declared(i64),
    /// The output, which may be only a file that was read.
    Noted(i64),
}

/// The exit code in the result's field, its error, its output's fields or a harness's note.
/// `text` is the result as it is shown.
pub(crate) fn exit_code(result: &ToolResult, text: &str) -> Option<i64> {
    find(result, text).map(|(Exit::Declared(code) | Exit::Noted(code))| code)
}

pub(super) fn find(result: &ToolResult, text: &str) -> Option<Exit> {
    let noted = || of_process(&result.output).or_else(|| in_json(text)).or_else(|| in_note(text));
    let declared = result.exit_code.or_else(|| of_process(&result.error));
    declared.map(Exit::Declared).or_else(|| noted().map(Exit::Noted))
}

/// Node's `child_process` calls the code `status` or `code`, as others do an HTTP status or an
/// errno, so those count only beside its other fields.
fn of_process(value: &Value) -> Option<i64> {
    value.as_object()?;
    let number = |key: &str| value.get(key)?.as_i64();
    let beside = |key: &str, other: &str| number(key).filter(|_| value.get(other).is_some());
    let ran = value.get("output").is_some() || value.get("cmd").is_some();
    number("exitCode")
        .or_else(|| number("exit_code"))
        .or_else(|| number("returncode"))
        .or_else(|| beside("status", "pid"))
        .or_else(|| beside("code", "cmd"))
        .or_else(|| value.get("metadata").filter(|_| ran)?.get("exit_code")?.as_i64())
}

/// The shell line that a thrown process error names. Where only the message has it, what the
/// process wrote to stderr follows, and reads as further commands.
pub(super) fn thrown_line(error: &Value) -> Option<&str> {
    let text = |key: &str| error.get(key)?.as_str();
    let in_message = || text("message")?.strip_prefix("Command failed: ");
    text("cmd").or_else(|| text("command")).or_else(in_message)
}

/// A process's fields as JSON text.
fn in_json(text: &str) -> Option<i64> {
    let key = text.strip_prefix('{')?.trim_start().strip_prefix('"')?.as_bytes().span(is_name).0;
    let fits = listed!(key, "output stdout stderr exit-code returncode")
        && canonical::text_excess(text, OUTPUT_BYTES).is_none();
    of_process(&fits.then(|| serde_json::from_str(text).ok())??)
}

fn in_note(text: &str) -> Option<i64> {
    let text = text.as_bytes().trim_ascii();
    let is_newline = |byte: &u8| *byte == b'\n';
    let is_own = |line: &&[u8], others| !line.is_empty() && after_any(line, others).is_none();
    let first = text.head(END_BYTES).split(is_newline).find(|line| is_own(line, HEADER))?;
    after_any(first, OPENING).and_then(code).or_else(|| {
        let last = text.tail(END_BYTES).rsplit(is_newline).find(|line| is_own(line, FOOTER))?;
        // OpenHands gives -1 for a command that still runs.
        after_any(last, CLOSING).and_then(code).filter(|code| *code >= 0)
    })
}

/// Whether the harness says that the process has not run to its end, as Codex and Claude Code do.
pub(crate) fn is_unfinished(text: &str) -> bool {
    const RUNNING: &str = "Process running with session ID|Command running in background|\
        Command started in background|Command was moved to the background";
    if text.starts_with('{') {
        // Inside a string the quotes would be escaped, so this is a field.
        return crate::text::head(text, END_BYTES).contains("\"interrupted\":true");
    }
    let lines = text.as_bytes().head(END_BYTES).split(|byte| *byte == b'\n');
    let mut lines = lines.filter(|line| after_any(line, HEADER).is_none());
    lines.next().is_some_and(|line| after_any(line, RUNNING).is_some())
}

fn after_any<'a>(line: &'a [u8], leads: &str) -> Option<&'a [u8]> {
    // This runs on every result, and nearly every line fails here.
    let first = *line.first().filter(|byte| matches!(byte, b'A'..=b'[' | b'<'))?;
    let leads = leads.as_bytes().split(|byte| *byte == b'|');
    leads.filter(|lead| lead.first() == Some(&first)).find_map(|lead| line.strip_prefix(lead))
}

/// The number that ends a note.
fn code(rest: &[u8]) -> Option<i64> {
    let rest = rest.span(|byte| among(byte, b": ")).1;
    let (digits, after) = rest.after(b"-").unwrap_or(rest).span(is_digit);
    let ends = after.starts_with(b"</") || after.iter().all(|&byte| among(byte, b".]> \r"));
    let code = i64::try_from(decimal(digits)).ok().filter(|_| ends && !digits.is_empty())?;
    Some(if rest.starts_with(b"-") { code.saturating_neg() } else { code })
}

/// Whether the first or the last line speaks of an exit code other than 0, in anyone's words, as
/// package managers do for a script. That is too loose to take the number from.
pub(super) fn mentions_bad_exit(text: &str) -> bool {
    const LABELS: &str = "exitcode|exit_code|exit code|exit status|exited with code|returncode";
    let text = text.trim();
    [text.lines().next(), text.lines().next_back()].into_iter().flatten().any(|line| {
        let line = crate::text::tail(line, END_BYTES).to_ascii_lowercase();
        LABELS.split('|').filter_map(|label| line.rsplit_once(label)).any(|(_, rest)| {
            let number = rest.as_bytes().span(|byte| among(byte, b"\"':=> -")).1;
            number.after(b"123456789").is_some()
        })
    })
}
