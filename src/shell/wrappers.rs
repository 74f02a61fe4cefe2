//! The programs whose job is to start another, and where in their arguments it is named.

use super::options::Syntax;
use super::programs::unversioned;
use super::{Word, listed};

/// How the rest of a wrapper's arguments is run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runs {
    /// As a program and its arguments.
    Vector,
    /// Joined by spaces, as a shell line.
    Line,
}

#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub(super) syntax: Syntax,
    /// Operands of its own before the command: a duration, a host, a subcommand.
    pub(super) operands: u8,
    pub(super) runs: Runs,
    /// It may change something, whatever it starts.
    pub(super) has_effects: bool,
}

const CONTAINER: &str = "e|env= env-file= u|user= w|workdir= v|volume= p|publish= name= network|net= \
    mount= platform= entrypoint= m|memory= cpus= gpus= l|label= h|hostname= H|host= context= \
    f|file= project-name= add-host= cap-add= device= restart= pull= d|detach rm init privileged";
const RUNNER: &str = "p|package|python|prefix= with= from= extra= group= project= directory= \
    n|name= env-file= filter= c|call=";

/// `None` when the program is no wrapper.
pub(super) fn usage(name: &str, words: &[Word<'_>]) -> Option<Usage> {
    let plain = |syntax, operands| Usage {
        syntax: Syntax(syntax),
        operands,
        runs: Runs::Vector,
        has_effects: false,
    };
    let active = |syntax, operands| Usage { has_effects: true, ..plain(syntax, operands) };
    let word = |index: usize| words.get(index).map_or("", AsRef::as_ref);
    Some(match name {
        "sudo" | "doas" | "pkexec" => plain(
            "u|user= g|group= h|host= p|prompt= C|close-from= D|chdir= R|chroot= r|role= t|type= \
             T|command-timeout= U|other-user= s|shell i|login",
            0,
        ),
        "env" => plain("u|unset= C|chdir= S|split-string= a|argv0= P=", 0),
        "nice" | "ionice" => plain("n|adjustment|classdata= c|class=", 0),
        "timeout" | "gtimeout" => plain("s|signal= k|kill-after=", 1),
        "time" => plain("f|format= o|output=", 0),
        "exec" => plain("a=", 0),
        "stdbuf" => plain("i|input= o|output= e|error=", 0),
        "command" | "builtin" | "busybox" | "toybox" | "noglob" | "unbuffer" => plain("", 0),
        "nohup" | "setsid" | "fakeroot" | "caffeinate" | "chronic" => active("", 0),
        "taskset" | "chrt" | "gosu" | "su-exec" => plain("", 1),
        "chroot" => plain("userspec= groups=", 1),
        "flock" => active("w|wait|timeout= E|conflict-exit-code= c|command=", 1),
        "strace" | "ltrace" | "valgrind" => active("o= e= p= s= u= E=", 0),
        "nsenter" | "unshare" => active("t|target= S|setuid= G|setgid=", 0),
        "xvfb-run" => active("n|server-num= s|server-args= e|error-file= f|auth-file=", 0),
        "sshpass" => plain("p= f= d=", 0),
        "su" | "runuser" => plain("c|command|session-command= s|shell= g|group= u|user=", 1),
        "script" => active("c|command=", 1),
        "xargs" => {
            plain("a|arg-file= d|delimiter= E= I= J= L= n|max-args= P|max-procs= s|max-chars=", 0)
        }
        "eval" => Usage { runs: Runs::Line, ..plain("", 0) },
        "watch" => Usage { runs: Runs::Line, ..plain("n|interval= x|exec", 0) },
        "ssh" => Usage {
            runs: Runs::Line,
            ..active("b= B= c= D= e= E= F= i= I= J= l= L= m= o= O= p= Q= R= S= w= W=", 1)
        },
        "npx" | "bunx" | "pnpx" | "uvx" => active(RUNNER, 0),
        "docker" | "podman" | "docker-compose" => {
            let is_verb = |word: &Word<'_>| word == "exec" || word == "run";
            let before = words.get(1..words.iter().take(8).position(is_verb)?)?;
            let group = before.iter().any(|word| word == "compose" || word == "container");
            if !group && before.first().is_some_and(|word| !word.starts_with('-')) {
                return None;
            }
            active(CONTAINER, if group { 3 } else { 2 })
        }
        "kubectl" | "oc" if words.iter().any(|word| word == "exec") => {
            active("n|namespace= c|container= context= kubeconfig=", 2)
        }
        _ if word(1) == "run"
            && listed("uv poetry pipenv pdm hatch pipx conda mamba micromamba pixi rye", name) =>
        {
            active(RUNNER, 1)
        }
        "bundle" | "npm" | "pnpm" | "yarn" if listed("exec dlx", word(1)) => active(RUNNER, 1),
        "coverage" if word(1) == "run" => active("source= rcfile= omit= include=", 1),
        _ if matches!(unversioned(name), "python" | "pypy" | "py")
            && words.iter().skip(1).take_while(|word| word.starts_with('-')).any(|w| w == "-m") =>
        {
            active("W= X=", 0)
        }
        _ => return None,
    })
}

pub(super) fn is_shell(name: &str) -> bool {
    name.ends_with("sh") && listed("sh bash zsh dash ksh ash mksh fish csh tcsh rbash", name)
}
