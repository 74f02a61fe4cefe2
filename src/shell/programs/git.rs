//! Git.

use super::{Program, Role, Trait, all, program};
use crate::shell::read_only::{only_gets_config, only_lists_refs, only_shows, shows_by_default};

const HISTORY: &str = "e= S= G= grep= author= format= since= until= n|max-count= L=REVISION \
    output=WRITE O|open-files-in-pager:CHANGE ext-diff:CHANGE";

const fn reader(names: &'static str) -> Program {
    program(names).is(Trait::READER).options(HISTORY)
}

/// It brings files from elsewhere in the history.
const fn rewrites(names: &'static str) -> Program {
    program(names).is(Trait::UNNAMED_WRITES)
}

pub(super) const PROGRAMS: &[Program] = &[program("git")
    // Configuration on the command line can name programs to run.
    .options(
        "C=FOLDER c=CHANGE git-dir= work-tree=FOLDER namespace= config-env=CHANGE exec-path:CHANGE \
         P|no-pager p|paginate bare",
    )
    .is(Trait::OPTIONS_END)
    .subcommands(&[
        reader("status ls-files ls-tree rev-parse rev-list describe shortlog diff-tree version"),
        reader("log show blame cat-file").operands(all!(Role: READ REVISION)),
        reader("diff")
            .options(
                "S= G= output=WRITE O:CHANGE ext-diff:CHANGE exit-code:ANSWER quiet:ANSWER \
                 no-index:ANSWER",
            )
            .operands(all!(Role: READ REVISION)),
        program("diff-index diff-files").options("exit-code:ANSWER quiet:ANSWER"),
        reader("grep")
            .options("e=FIRST f=READ,FIRST A= B= C= O|open-files-in-pager:CHANGE")
            .text_first()
            .operands(all!(Role: READ TREE HERE))
            .answers(1),
        reader("check-ignore show-ref").answers(1),
        reader("merge-base").options("is-ancestor:ANSWER"),
        program("add")
            .options("A|all f|force n|dry-run")
            .operands(Role::READ)
            .is(Trait::KEEPS_FILES),
        program("commit")
            .options(
                "m|message= F|file=READ n|no-verify a|all amend C|reuse-message= c|reedit-message= \
                 author= date= t|template=READ fixup= squash= u|untracked-files:JOINED S|gpg-sign:JOINED",
            )
            .is(Trait::KEEPS_FILES),
        program("push")
            .options(
                "f|force force-with-lease d|delete n|dry-run u|set-upstream o|push-option= \
                 repo=REMOTE mirror prune no-verify",
            )
            .first(Role::REMOTE)
            .is(Trait::KEEPS_FILES),
        program("fetch").options("depth= j|jobs=").first(Role::REMOTE).is(Trait::KEEPS_FILES),
        program("ls-remote").first(Role::REMOTE),
        rewrites("pull").options("depth= s|strategy= X|strategy-option=").first(Role::REMOTE),
        program("clone").is(Trait::SAVES_HERE)
            .options("b|branch= depth= o|origin= c|config= j|jobs= filter= reference=")
            .first(all!(Role: REMOTE READ))
            .operands(Role::WRITE),
        program("init").options("b|initial-branch=").operands(Role::WRITE),
        program("branch")
            .options(
                "d|delete f|force l|list a|all contains= merged= points-at= sort= format= m|move \
                 u|set-upstream-to=",
            )
            .reader_if(only_lists_refs),
        program("tag")
            .options(
                "d|delete f|force l|list a|annotate m|message= contains= merged= points-at= sort= \
                 format=",
            )
            .is(Trait::KEEPS_FILES)
            .reader_if(only_lists_refs),
        rewrites("checkout")
            .options(
                "f|force b=DRY B=DRY orphan=DRY conflict= p|patch ours theirs t|track \
                 pathspec-from-file=READ --:WRITE,TREE",
            )
            .operands(Role::REVISION),
        rewrites("switch")
            .options("f|force|discard-changes c|create=DRY C|force-create= orphan= conflict="),
        program("restore")
            .options("s|source= S|staged:DRY W|worktree:CHANGE p|patch conflict= pathspec-from-file=READ")
            .operands(all!(Role: WRITE TREE)),
        program("reset").options("hard soft mixed merge keep --"),
        program("clean")
            .options("f|force n|dry-run:DRY e|exclude= i|interactive")
            .operands(all!(Role: WRITE TREE)),
        program("rm").options("r:TREE f|force cached:DRY n|dry-run:DRY").operands(Role::DELETE),
        program("mv").options("n|dry-run:DRY").operands(all!(Role: READ WRITE TREE DESTINATION)),
        rewrites("stash").options("m|message=").reader_if(only_shows),
        rewrites("merge cherry-pick revert")
            .options("m|message|mainline= s|strategy= X|strategy-option= no-verify"),
        rewrites("rebase").options("x|exec=LINE onto= s|strategy= X|strategy-option= no-verify"),
        rewrites("apply am")
            .options("check:DRY stat:DRY directory=FOLDER p= no-verify")
            .operands(Role::READ)
            .input(Role::PATCH),
        program("worktree").subcommands(&[
            program("list").is(Trait::READER),
            program("add").options("b= B= f|force").first(Role::WRITE),
            program("remove").operands(all!(Role: WRITE TREE)),
        ]),
        program("remote reflog").operands(Role::REMOTE).reader_if(shows_by_default),
        program("config").options("get:ANSWER l|list f|file=READ").reader_if(only_gets_config),
        program("archive").options("o|output=WRITE remote=REMOTE").operands(Role::READ),
        program("submodule bisect").subcommands(&[
            program("foreach run").wraps_after(0).is(all!(Trait: JOINS EFFECTS OWN_EXIT)),
            program("add").options("b|branch=").first(Role::REMOTE).operands(Role::WRITE),
        ]),
        program("filter-branch").is(Trait::RUNS_TEXT),
    ])];
