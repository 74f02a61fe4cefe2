//! The options of common programs: which are spellings of one another, and which take a value.

use super::options::{Args, Syntax};
use super::{Word, listed, program};

/// Conventions that most programs follow.
const USUAL: Syntax = Syntax("f|force r|R|recursive y|yes|assume-yes");

pub(super) fn syntax(program: &str) -> Syntax {
    Syntax(match program {
        "rm" => "r|R|recursive f|force d|dir v|verbose no-preserve-root",
        "cp" | "mv" | "ln" | "install" => {
            "r|R|recursive f|force a|archive s|symbolic t|target-directory= S|suffix= m|mode="
        }
        "chmod" | "chown" | "chgrp" => "R|recursive",
        "touch" | "truncate" | "mkdir" => "s|size= r|reference= d|date= t= m|mode= p|parents",
        "sed" => "e|expression= f|file= i|I|in-place n|quiet|silent l|line-length=",
        "perl" => "e|E= I= M=",
        "awk" | "gawk" | "mawk" => "F|field-separator= v|assign=",
        "grep" | "egrep" | "fgrep" => "r|R|recursive e|regexp= f|file= i|ignore-case",
        "sort" => "o|output= k|key= t|field-separator= compress-program=",
        "uniq" => "f|skip-fields= s|skip-chars= w|check-chars=",
        "xxd" => "l= s= c= g= o=",
        "date" => "s|set= d|date= r|reference= I",
        "curl" => {
            "X|request= d|data= H|header= o|output= u|user= T|upload-file= F|form= k|insecure f|fail"
        }
        "rsync" => "r|recursive a|archive n|dry-run e|rsh= delete",
        "kill" | "pkill" | "killall" => "- 9|KILL|SIGKILL|kill f|full",
        "git" => "C= c= git-dir= work-tree= namespace= config-env= P|no-pager p|paginate bare",
        "docker" | "podman" => "f|force a|all H|host= context= v|volumes|volume privileged",
        "kubectl" | "oc" | "helm" => {
            "n|namespace= f|filename= context= l|selector= o|output= all A|all-namespaces force"
        }
        "npm" | "pnpm" | "yarn" => "g|global f|force y|yes prefix= C|dir|cwd= filter= D|save-dev",
        "make" => "C|directory= f|file= n|dry-run|just-print",
        "find" => "- name= iname= path= ipath= regex= iregex= printf=",
        _ if listed("terraform tofu go java gcc clang openssl ffmpeg xcodebuild", program) => "-",
        _ => return USUAL,
    })
}

/// The options after a subcommand, where they differ from those before it.
pub(super) fn subcommand_syntax(program: &str, subcommand: &str) -> Option<Syntax> {
    (program == "git").then_some(Syntax(match subcommand {
        "push" => "f|force force-with-lease d|delete n|dry-run u|set-upstream o|push-option=",
        "commit" => "m|message= F|file= n|no-verify a|all amend",
        "reset" => "hard soft mixed merge keep",
        "clean" => "f|force n|dry-run e|exclude=",
        "branch" | "tag" => {
            "d|delete f|force l|list a|all contains= merged= points-at= sort= format="
        }
        "checkout" | "switch" => "f|force b= B=",
        "stash" | "merge" => "m|message=",
        "add" => "A|all f|force",
        "log" | "grep" | "show" | "diff" => "e= S= G= grep= author= output= O|open-files-in-pager",
        _ => USUAL.0,
    }))
}

pub(super) fn args<'w>(words: &'w [Word<'w>]) -> Args<'w> {
    Args::new(words, syntax(program(words)))
}

/// The subcommand, and the arguments after it.
pub(super) fn subcommand<'w>(words: &'w [Word<'w>]) -> (&'w str, Args<'w>) {
    let mut rest = args(words);
    let found = rest.find_map(|arg| match arg {
        super::options::Arg::Operand(text) => Some(text),
        super::options::Arg::Flag { .. } => None,
    });
    let name = found.unwrap_or("");
    rest.syntax = subcommand_syntax(program(words), name).unwrap_or(rest.syntax);
    (name, rest)
}

/// `python3.12` as `python`, and likewise `pip3`.
pub(crate) fn unversioned(program: &str) -> &str {
    match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        name @ ("python" | "pip" | "pypy") => name,
        _ => program,
    }
}
