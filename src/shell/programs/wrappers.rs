//! The programs whose job is to start another, and where in their arguments it is named.

use super::{Grammar, Program, Role, Trait, all, program};

const fn plain(names: &'static str, options: &'static str) -> Program {
    program(names).options(options).wraps_after(0)
}

/// It may change something, whatever it starts.
const fn active(names: &'static str, options: &'static str) -> Program {
    plain(names, options).is(Trait::EFFECTS)
}

/// The subcommand with which a package manager starts a program.
pub(super) const RUN: Program = active(
    "run",
    "p|package|python|prefix= with= from= extra= group= project= directory=FOLDER n|name= \
     env-file=READ F|filter= w|workspace= c|call=LINE",
);

pub(super) const PROGRAMS: &[Program] = &[
    program("sh zsh dash ksh ash mksh fish csh tcsh rbash").grammar(Grammar::Shell),
    program("bash").grammar(Grammar::Shell).reader_if(crate::shell::read_only::only_asks_version),
    plain(
        "sudo doas pkexec",
        "u|user= g|group= h|host= p|prompt= C|close-from= D|chdir=FOLDER R|chroot= r|role= t|type= \
         T|command-timeout= U|other-user= s|shell:SHELL i|login:SHELL b|background:DETACH \
         e|edit:CHANGE",
    )
    .is(Trait::ELSEWHERE),
    plain("env", "u|unset= C|chdir=FOLDER S|split-string=LINE a|argv0= P=").is(Trait::BARE_READER),
    plain("nice ionice", "n|adjustment|classdata= c|class="),
    plain("timeout gtimeout", "s|signal= k|kill-after=").wraps_after(1),
    plain("time", "f|format= o|output=WRITE").is(Trait::SAME_SHELL),
    plain("exec", "a="),
    plain("stdbuf", "i|input= o|output= e|error="),
    plain("command", "v:DRY V:DRY").is(all!(Trait: HARMLESS SAME_SHELL)).answers(1),
    plain("builtin noglob", "").is(Trait::SAME_SHELL),
    plain("busybox toybox unbuffer cross-env", ""),
    active("nohup fakeroot caffeinate chronic", ""),
    active("setsid", "").is(Trait::OWN_EXIT),
    plain("taskset chrt", "").wraps_after(1),
    plain("gosu su-exec", "").wraps_after(1).is(Trait::ELSEWHERE),
    plain("chroot", "userspec= groups=").wraps_after(1).is(all!(Trait: OPENS_SHELL ELSEWHERE)),
    active("flock", "w|wait|timeout= E|conflict-exit-code= c|command=LINE").wraps_after(1),
    active("strace ltrace valgrind", "o=WRITE e= p= s= u= E="),
    active("nsenter unshare", "t|target= S|setuid= G|setgid=").is(Trait::ELSEWHERE),
    active("xvfb-run", "n|server-num= s|server-args= e|error-file= f|auth-file="),
    plain("sshpass", "p= f= d="),
    plain("su runuser", "c|command|session-command=LINE s|shell= g|group= u|user=FIRST")
        .wraps_after(1)
        .is(all!(Trait: OPENS_SHELL ELSEWHERE)),
    active("script", "c|command=LINE").wraps_after(1).is(all!(Trait: OPENS_SHELL OWN_EXIT)),
    plain("xargs", "a|arg-file=READ d|delimiter= E= I|J= L= n|max-args= P|max-procs= s|max-chars=")
        .grammar(Grammar::Xargs)
        .is(Trait::OWN_EXIT),
    plain("eval", "").is(all!(Trait: JOINS SAME_SHELL)),
    plain("watch", "n|interval= x|exec:WRAPS").is(all!(Trait: JOINS OWN_EXIT)),
    Program { names: "npx bunx pnpx uvx corepack", ..RUN },
    program("uv poetry pipenv pdm hatch pipx conda mamba micromamba pixi rye volta devbox")
        .subcommands(&[RUN]),
    program("bundle asdf rbenv pyenv fnm").subcommands(&[Program { names: "exec", ..RUN }]),
    program("coverage").subcommands(&[
        active("run", "source= rcfile= omit= include="),
        program("report").is(Trait::KEEPS_FILES),
    ]),
    program("sail microk8s k3s minikube").operands(Role::GUESS).is(Trait::RUNS_INSTALLED),
    // These load settings or secrets, and then start a command.
    program("mise rtx")
        .subcommands(&[active("exec x", "c|command=LINE C|cd=FOLDER").is(Trait::AFTER_DASHES)]),
    program("direnv aws-vault chamber")
        .subcommands(&[active("exec", "").wraps_after(1).is(Trait::AFTER_DASHES)]),
    program("doppler op infisical dotenvx railway").subcommands(&[active(
        "run",
        "p|project= c|config= e|env|environment= s|service= f|env-file=READ command=LINE",
    )
    .is(Trait::AFTER_DASHES)]),
    active("dotenv dotenv-cli env-cmd", "e=READ f|file=READ v= c").is(Trait::AFTER_DASHES),
    active("nix-shell", "run|command=LINE").is(Trait::AFTER_DASHES).wraps_after(u8::MAX),
    program(
        "parallel tmux screen at batch crontab expect entr systemd-run cmd powershell pwsh wsl",
    )
    .operands(Role::GUESS)
    .is(Trait::RUNS_TEXT),
];
