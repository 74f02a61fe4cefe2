//! Which commands are known to change nothing.
//!
//! Reads stay allowed under an open circuit, so a wrong yes lets a write through, while a wrong
//! no only makes a read count as a change. Whatever is not listed here is a no.

use super::options::{Arg, Args};
use super::programs::{args, subcommand, unversioned};
use super::{UNKNOWN, Word, is_unknown, listed, program};

/// No option makes these write. The commonest come first.
const ALWAYS: &str = "cd ls cat grep head tail echo wc nl pwd cut tr diff true false test [ [[ : \
    which type stat du df printf egrep fgrep zgrep zcat cmp comm basename dirname realpath readlink \
    jq od hexdump strings tac rev paste join column fold expand seq expr sleep id whoami groups \
    uname uptime nproc free ps pgrep pidof lsof printenv whereis locate md5sum sha1sum sha256sum \
    sha512sum shasum cksum pushd popd export set exit read wait";

/// Whether the name means what it usually does: `./cat` could be anything.
pub(super) fn is_system_program(words: &[Word<'_>]) -> bool {
    words.first().and_then(|path| path.rsplit_once('/')).is_none_or(|(folder, _)| {
        listed("/bin /usr/bin /usr/local/bin /sbin /usr/sbin /opt/homebrew/bin", folder)
    })
}

pub(super) fn is_read_only(words: &[Word<'_>]) -> bool {
    let name = program(words);
    let operands = words.get(1..).unwrap_or_default();
    if !is_system_program(words) {
        return false;
    }
    if listed(ALWAYS, name) {
        return true;
    }
    // For the rest it depends on the options, and an expansion could be any option.
    if operands.iter().any(|word| word.trim_start_matches('-').starts_with(UNKNOWN)) {
        return name == "command";
    }
    let lacks = |flags| !args(words).has(flags);
    match unversioned(name) {
        // `view` is also the verb with which editor tools read a file.
        "env" | "hostname" | "view" | "history" | "mount" => operands.is_empty(),
        "command" => true,
        "find" => lacks("delete fprint fprint0 fprintf fls"),
        "sed" => sed_only_prints(words),
        "awk" | "gawk" | "mawk" => awk_only_prints(words),
        "git" => git_only_reads(words),
        "sort" => lacks("o compress-program"),
        "rg" => lacks("pre hostname-bin"),
        "fd" => lacks("x X exec exec-batch"),
        "tree" | "base64" => lacks("o R output"),
        "file" => lacks("C compile"),
        "date" => lacks("s") && args(words).operands().all(|format| format.starts_with('+')),
        "uniq" | "xxd" => args(words).operands().count() < 2,
        "tee" => args(words).operands().all(|file| file == "/dev/null"),
        "pip" => listed("list show freeze check", subcommand(words).0) && lacks("log"),
        "npm" => listed("ls list view outdated", subcommand(words).0),
        "docker" | "podman" => listed("ps images logs inspect version info", subcommand(words).0),
        "kubectl" => listed("get describe logs top explain version", subcommand(words).0),
        "python" | "node" | "cargo" | "rustc" | "bash" | "gcc" | "make" => {
            matches!(operands, [only] if only == "--version")
        }
        _ => false,
    }
}

fn git_only_reads(words: &[Word<'_>]) -> bool {
    // Configuration on the command line can name programs to run.
    let mut global = args(words).take_while(|arg| matches!(arg, Arg::Flag { .. }));
    if global.any(|arg| matches!(arg, Arg::Flag { name: "c" | "config-env" | "exec-path", .. })) {
        return false;
    }
    let (name, mut rest) = subcommand(words);
    match name {
        "branch" | "tag" => {
            let lists = subcommand(words).1.has("l");
            rest.all(|arg| match arg {
                Arg::Flag { name, .. } => listed(
                    "l a r v remotes show-current contains merged points-at sort format",
                    name,
                ),
                Arg::Operand(_) => lists,
            })
        }
        "stash" | "worktree" => {
            rest.operands().next().is_some_and(|verb| listed("list show", verb))
        }
        "remote" | "reflog" => {
            rest.operands().next().is_none_or(|verb| listed("show get-url", verb))
        }
        "config" => rest.has("get get-all get-regexp list l"),
        _ => {
            const READS: &str = "status log diff show grep blame ls-files ls-tree rev-parse rev-list \
                cat-file describe shortlog merge-base show-ref check-ignore diff-tree version";
            listed(READS, name) && !rest.has("output O ext-diff")
        }
    }
}

fn awk_only_prints(words: &[Word<'_>]) -> bool {
    let only_plain_options = args(words).all(|arg| !matches!(arg, Arg::Flag { known: false, .. }));
    only_plain_options
        && args(words).operands().next().is_some_and(|code| {
            // Before the first `print`, a `>` can only compare.
            let printing = code.split_once("print").map_or("", |(_, after)| after);
            !is_unknown(code)
                && !code.contains("system")
                && !code.contains('@')
                && !printing.contains('>')
                && code.split("||").all(|part| !part.contains('|'))
        })
}

fn sed_only_prints(words: &[Word<'_>]) -> bool {
    let mut has_script = Args::has(args(words), "e");
    args(words).all(|arg| match arg {
        Arg::Flag { name: "e", value, .. } => value.is_some_and(is_printing_sed_script),
        Arg::Flag { name, .. } => name != "i" && name != "f",
        Arg::Operand(text) => {
            std::mem::replace(&mut has_script, true) || is_printing_sed_script(text)
        }
    })
}

/// Whether the script has only addresses and commands that neither write (`w`) nor run (`e`).
fn is_printing_sed_script(script: &str) -> bool {
    fn skip_past(bytes: &mut std::str::Bytes<'_>, delimiter: u8) -> bool {
        while let Some(byte) = bytes.next() {
            if byte == delimiter {
                return true;
            } else if byte == b'\\' {
                bytes.next();
            }
        }
        false
    }
    let mut bytes = script.bytes();
    while let Some(byte) = bytes.next() {
        let harmless = match byte {
            b'/' => skip_past(&mut bytes, b'/'),
            b's' | b'y' => bytes.next().is_some_and(|delimiter| {
                skip_past(&mut bytes, delimiter) && skip_past(&mut bytes, delimiter)
            }),
            _ => byte.is_ascii_digit() || b" \n,;$!+~{}=pPdDqQnNgGhHxlI".contains(&byte),
        };
        if !harmless {
            return false;
        }
    }
    !is_unknown(script)
}
