//! Interpreters, build tools, package managers and test runners.

use super::wrappers::RUN;
use super::{Program, Role, Trait, all, program};
use crate::shell::read_only::only_asks_version;

const fn interpreter(names: &'static str, options: &'static str) -> Program {
    program(names).options(options).first(Role::READ).operands(Role::GUESS).input(Role::CODE)
}

const fn tool(names: &'static str) -> Program {
    program(names).operands(Role::GUESS)
}

/// It changes no file, unless an option says so.
const fn checker(names: &'static str) -> Program {
    tool(names).is(Trait::KEEPS_FILES)
}

const FIXES: &str = "write|w:WRITE fix|apply:WRITE check:DRY c|config=READ ignore-pattern=";

const PACKAGES: &str = "g|global f|force y|yes prefix=FOLDER C|dir|cwd=FOLDER F|filter= workspace= \
    D|save-dev registry=HOST";

const EXEC: Program = Program { names: "exec dlx x", ..RUN };

/// A package manager's own subcommands, which are no installed programs.
const OWN: Program = tool(
    "add install i ci remove rm uninstall update up upgrade link unlink publish pack init create \
     list ls view info outdated why audit config set cache store patch import prune env test start",
);

pub(super) const PROGRAMS: &[Program] = &[
    interpreter("python", "c=CODE,FIRST m:WRAPS W= X=")
        .is(Trait::EFFECTS)
        .reader_if(only_asks_version),
    interpreter("pypy py", "c=CODE,FIRST m:WRAPS W= X=").is(Trait::EFFECTS),
    interpreter("node", "e|eval=CODE,FIRST p|print=CODE,FIRST r|require=")
        .reader_if(only_asks_version),
    interpreter("perl ruby", "e|E=CODE,FIRST I= M= i:WRITE"),
    interpreter("php", "r=CODE,FIRST"),
    interpreter("iex invoke-expression", ""),
    tool("pytest").options("ignore=").is(all!(Trait: TEST NO_SUBCOMMAND)),
    tool("py.test unittest tox nox nosetests jest vitest mocha rspec phpunit ctest")
        .is(Trait::TEST),
    tool("deno dotnet mix swift rake").is(Trait::TASKS),
    tool("mvn mvnw").is(all!(Trait: TASKS NO_SUBCOMMAND)),
    tool("gradle gradlew").options("x|exclude-task= P= D=").is(all!(Trait: TASKS NO_SUBCOMMAND)),
    tool("cargo").is(Trait::TASKS).reader_if(only_asks_version),
    tool("go").options("- o=WRITE C=FOLDER").is(Trait::TASKS).subcommands(&[checker("vet")]),
    tool("just").is(all!(Trait: TASKS NO_SUBCOMMAND)),
    tool("make")
        .options("C|directory=FOLDER f|file=READ n|dry-run|just-print")
        .is(all!(Trait: TASKS NO_SUBCOMMAND))
        .reader_if(only_asks_version),
    tool("rustc").options("o=WRITE").reader_if(only_asks_version),
    tool("gcc").options("- o=WRITE").reader_if(only_asks_version),
    tool("clang cc g++ clang++").options("- o=WRITE"),
    tool("openssl").options("- out=WRITE keyout=WRITE connect=HOST"),
    tool("java ffmpeg xcodebuild").options("-"),
    checker("prettier eslint mypy pyright flake8 pylint shellcheck").options(FIXES),
    tool("ruff biome").options(FIXES).subcommands(&[checker("check lint ci")]),
    tool("black isort").options("check:DRY diff:DRY"),
    tool("tsc").options("- noEmit:DRY"),
    program("pip")
        .options("log=WRITE i|index-url=HOST extra-index-url=HOST t|target=WRITE")
        .subcommands(&[program("list show freeze check").is(Trait::READER)]),
    program("npm")
        .options(PACKAGES)
        .is(Trait::TASKS)
        .subcommands(&[program("ls list view outdated").is(Trait::READER), EXEC]),
    program("pnpm yarn bun")
        .options(PACKAGES)
        .is(all!(Trait: TASKS RUNS_INSTALLED))
        .subcommands(&[EXEC, OWN]),
];
