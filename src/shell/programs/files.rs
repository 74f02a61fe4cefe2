//! The shell's own commands, and the programs that work on files and text.

use super::{Grammar, Program, Role, Trait, all, program};
use crate::shell::read_only::{
    awk_only_prints, has_no_output_operand, only_formats, only_to_null, sed_only_prints,
};

const fn harmless(names: &'static str) -> Program {
    program(names).is(Trait::HARMLESS)
}

const fn reader(names: &'static str) -> Program {
    program(names).is(Trait::READER).operands(Role::READ)
}

const fn on_files(names: &'static str, role: Role) -> Program {
    program(names).is(Trait::NO_SUBCOMMAND).operands(role)
}

pub(super) const PROGRAMS: &[Program] = &[
    // The shell.
    harmless(
        "echo printf pwd tr true false : basename dirname seq sleep id whoami groups uname uptime \
         nproc free ps printenv whereis locate exit wait df realpath readlink write-output \
         write-host get-location test-path select-object measure-object",
    ),
    harmless("test [ [[ which pgrep pidof lsof expr").answers(1),
    // In `cmd.exe` and PowerShell it prints a file.
    harmless("type").answers(1).operands(Role::READ),
    harmless("cd pushd popd set-location").grammar(Grammar::Cd),
    harmless("export").grammar(Grammar::Declare),
    program("declare local readonly typeset").grammar(Grammar::Declare),
    harmless("set").grammar(Grammar::Set),
    harmless("read").grammar(Grammar::Forget),
    program("unset mapfile readarray").grammar(Grammar::Forget),
    program("trap alias").grammar(Grammar::Deferred),
    program("source .").grammar(Grammar::Source).first(Role::READ),
    // `view` is also the verb with which editor tools read a file.
    program("hostname view history mount").is(Trait::BARE_READER).operands(Role::GUESS),
    program("date")
        .options("s|set=CHANGE d|date= r|reference= f|file=READ I")
        .reader_if(only_formats),
    program("kill pkill killall").options("- 9|KILL|SIGKILL|kill f|full").is(Trait::NO_SUBCOMMAND),
    // Reading.
    harmless("cat").operands(Role::READ).is(Trait::NO_SUBCOMMAND),
    harmless("head tail")
        .options("n|lines= c|bytes=")
        .operands(Role::READ)
        .is(all!(Trait: NO_SUBCOMMAND FILTER)),
    harmless(
        "wc nl zcat comm od hexdump strings tac rev fold expand md5sum sha1sum sha256sum sha512sum \
         shasum cksum get-content",
    )
    .operands(Role::READ),
    harmless("cut paste").options("d|delimiter|delimiters= f|fields= c= b=").operands(Role::READ),
    harmless("join column").options("t s|separator=").operands(Role::READ),
    harmless("diff cmp")
        .options("r|recursive:TREE x|exclude= I= L|label=")
        .operands(Role::READ)
        .answers(1),
    harmless("ls stat du get-childitem")
        .options("I|ignore|exclude= format|printf=")
        .operands(all!(Role: LIST HERE)),
    program("less more bat").operands(Role::READ).is(Trait::NO_SUBCOMMAND),
    harmless("grep egrep fgrep zgrep")
        .options(
            "r|R|recursive:TREE,HERE e|regexp=FIRST f|file=READ,FIRST i|ignore-case \
             include=INCLUDE exclude= exclude-dir= A|after-context= B|before-context= C|context= \
             m|max-count= d|directories=",
        )
        .text_first()
        .operands(Role::READ)
        .is(Trait::FILTER)
        .answers(1),
    reader("rg")
        .options(
            "e|regexp=FIRST f|file=READ,FIRST g|glob|iglob=INCLUDE t|type= T|type-not= \
             A|after-context= B|before-context= C|context= m|max-count= r|replace= M|max-columns= \
             d|max-depth= j|threads= color= sort= files:FIRST,LIST pre=CHANGE hostname-bin=CHANGE",
        )
        .text_first()
        .operands(all!(Role: READ TREE HERE))
        .answers(1),
    program("ag ack").text_first().operands(all!(Role: READ TREE HERE)).answers(1),
    harmless("select-string")
        .options("- Pattern=FIRST Path=READ")
        .text_first()
        .operands(Role::READ),
    harmless("jq")
        .options("e|exit-status:ANSWER f|from-file=READ,FIRST arg=NAMED argjson=NAMED rawfile=NAMED,READ \
             slurpfile=NAMED,READ indent=")
        .text_first()
        .operands(Role::READ),
    program("yq")
        .options("i|inplace:WRITE o|output-format= p|input-format=")
        .subcommands(&[program("e eval ea eval-all").text_first().operands(Role::READ)]),
    reader("sed")
        .options(
            "e|expression=FIRST f|file=READ,FIRST,CHANGE i|I|in-place:WRITE n|quiet|silent \
             l|line-length=",
        )
        .text_first()
        .reader_if(sed_only_prints),
    reader("awk gawk mawk")
        .options("F|field-separator= v|assign= f|file=READ,FIRST,CHANGE i|include=WRITE")
        .first(Role::CODE)
        .reader_if(awk_only_prints),
    reader("sort")
        .options("o|output=WRITE k|key= t|field-separator= compress-program=CHANGE")
        .is(Trait::FILTER),
    program("uniq")
        .options("f|skip-fields= s|skip-chars= w|check-chars=")
        .first(Role::READ)
        .operands(Role::WRITE)
        .is(Trait::FILTER)
        .reader_if(has_no_output_operand),
    program("xxd")
        .options("l= s= c= g= o=")
        .first(Role::READ)
        .operands(Role::WRITE)
        .reader_if(has_no_output_operand),
    reader("base64").options("o|output=WRITE i|input w|wrap="),
    reader("file").options("C|compile:CHANGE").operands(Role::LIST),
    reader("tree").options("o=WRITE R:CHANGE I= P= L=").operands(all!(Role: LIST HERE)),
    reader("find").grammar(Grammar::Find).options(
        "- name=INCLUDE iname=INCLUDE path= ipath= regex= iregex= printf= delete:DELETE \
         fprint=WRITE fprint0=WRITE fprintf=WRITE fls=WRITE",
    ),
    reader("fd")
        .options("x|X|exec|exec-batch:CHANGE,LINE e|extension= t|type= E|exclude= d|max-depth=")
        .text_first()
        .operands(all!(Role: LIST HERE)),
    // Writing.
    on_files("rm", Role::DELETE)
        .options("r|R|recursive:TREE f|force d|dir v|verbose no-preserve-root"),
    on_files("unlink shred", Role::DELETE).options("n|iterations= s|size="),
    on_files("rimraf del erase rd remove-item", all!(Role: DELETE TREE))
        .options("- Recurse|recurse ErrorAction= WhatIf:DRY"),
    on_files("rmdir", Role::WRITE),
    on_files("trash trash-put", all!(Role: WRITE TREE)),
    on_files("tee sponge", Role::WRITE).reader_if(only_to_null),
    on_files("touch", Role::WRITE).options("r|reference= d|date= t="),
    on_files("mkdir", Role::WRITE).options("m|mode= p|parents"),
    on_files("truncate", Role::WRITE).options("s|size= r|reference="),
    on_files("chmod chown chgrp", Role::WRITE)
        .options("R|recursive:TREE reference=FIRST x:FIRST w:FIRST r:FIRST")
        .text_first(),
    on_files("cp", all!(Role: READ DESTINATION)).options(
        "r|R|recursive:TREE f|force a|archive:TREE s|symbolic t|target-directory=DESTINATION \
         S|suffix=",
    ),
    on_files("mv move-item", all!(Role: READ WRITE TREE DESTINATION))
        .options("f|force t|target-directory=DESTINATION S|suffix="),
    on_files("ln", all!(Role: READ TREE DESTINATION))
        .options("f|force s|symbolic t|target-directory=DESTINATION S|suffix="),
    program("install").operands(all!(Role: READ DESTINATION)).options(
        "t|target-directory=DESTINATION S|suffix= m|mode= o|owner= g|group= d|directory:WRITE",
    ),
    program("copy-item").options("- Recurse:TREE").operands(all!(Role: READ DESTINATION)),
    program("set-content add-content out-file new-item clear-content")
        .options("- Path|LiteralPath|FilePath=WRITE,FIRST Value= Encoding= ItemType=")
        .first(Role::WRITE),
    program("vi vim nvim nano ed ex emacs dos2unix").operands(all!(Role: READ WRITE)),
    program("dd").grammar(Grammar::Dd).is(Trait::NO_SUBCOMMAND),
    program("patch")
        .options("i|input=READ o|output=WRITE d|directory=FOLDER p|strip= dry-run:DRY")
        .first(Role::WRITE)
        .operands(Role::READ)
        .input(Role::PATCH)
        .is(Trait::UNNAMED_WRITES),
    program("apply_patch applypatch").operands(Role::PATCH).input(Role::PATCH),
    program("tar bsdtar gtar").grammar(Grammar::Tar).options(
        "f|file= C|directory=FOLDER T|files-from=READ X|exclude-from=READ exclude= \
         c|create r|append u|update x|extract|get O|to-stdout:DRY remove-files:DELETE",
    ),
    program("zip")
        .options("r|recurse-paths:TREE x|exclude= P=")
        .first(Role::WRITE)
        .operands(Role::READ),
    program("unzip")
        .options("d=WRITE x= P= l:DRY p:DRY t:DRY")
        .is(Trait::SAVES_HERE)
        .first(Role::READ),
    program("gzip gunzip bzip2 bunzip2 xz unxz zstd")
        .options("c|stdout:DRY l|list:DRY t|test:DRY r|recursive:TREE o=WRITE")
        .operands(all!(Role: READ WRITE)),
];
