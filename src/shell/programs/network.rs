//! Programs that talk to other machines: transfers, databases, containers and clouds.

use super::{Program, Role, Trait, all, program};

const fn reader(names: &'static str) -> Program {
    program(names).is(Trait::READER)
}

const CONTAINER: &str = "e|env= env-file=READ u|user= w|workdir= v|volume=MOUNT p|publish= name= \
    network|net= mount= platform= entrypoint= m|memory= cpus= gpus= l|label= h|hostname= \
    add-host= cap-add= device= restart= pull= d|detach:DETACH rm init privileged";

const IN_CONTAINER: Program = program("exec run")
    .options(CONTAINER)
    .wraps_after(1)
    .is(all!(Trait: EFFECTS MORE_OPTIONS ELSEWHERE));

const fn compose(names: &'static str) -> Program {
    program(names)
        .options("f|file=READ p|project-name= env-file=READ profile= project-directory= dry-run")
        .subcommands(&[IN_CONTAINER, const { program("down rm").options("v|volumes f|force") }])
}

const ON_GITHUB: Program = program("issue api search create view list status diff comment edit")
    .operands(Role::GUESS)
    .is(Trait::KEEPS_FILES);

/// A database client, whose operands name a database.
const fn client(names: &'static str, options: &'static str) -> Program {
    program(names).options(options).operands(Role::REMOTE).input(Role::SQL)
}

pub(super) const PROGRAMS: &[Program] = &[
    program("curl")
        .options(
            "X|request= d|data=DATA data-binary=DATA data-ascii=DATA data-urlencode=DATA data-raw= \
             json=DATA H|header=DATA I|head o|output=WRITE O|remote-name:HERE output-dir=FOLDER \
             u|user= T|upload-file=READ F|form=DATA form-string= k|insecure f|fail url=HOST \
             x|proxy=HOST socks5=HOST socks5-hostname=HOST K|config=READ,REROUTE A|user-agent= e|referer= \
             b|cookie= c|cookie-jar=WRITE D|dump-header=WRITE w|write-out= m|max-time= \
             connect-timeout= retry= retry-delay= retry-max-time= max-redirs= max-filesize= \
             limit-rate= r|range= C|continue-at= E|cert= key= cacert= capath= proto= resolve= \
             connect-to=REROUTE noproxy= interface= unix-socket= oauth2-bearer= aws-sigv4= U|proxy-user= \
             trace=WRITE trace-ascii=WRITE stderr=WRITE netrc netrc-file= y|speed-time= \
             Y|speed-limit= z|time-cond= keepalive-time= tls-max= parallel parallel-max= local-port=",
        )
        .operands(Role::HOST)
        .is(all!(Trait: NO_SUBCOMMAND KEEPS_FILES)),
    program("wget")
        .options(
            "O|output-document=WRITE o|output-file=WRITE a|append-output=WRITE \
             P|directory-prefix=WRITE i|input-file=READ,REROUTE spider:DRY post-file=READ body-file=READ post-data= \
             body-data= header= method= U|user-agent= user= password= t|tries= T|timeout= w|wait= \
             e|execute= l|level= A|accept= R|reject= limit-rate= referer= load-cookies=READ \
             save-cookies=WRITE waitretry= read-timeout= connect-timeout= dns-timeout= \
             max-redirect= cut-dirs= progress=",
        )
        .operands(Role::HOST)
        .is(all!(Trait: NO_SUBCOMMAND SAVES_HERE)),
    program("http https xh").options("o|output=WRITE a|auth=").operands(all!(Role: HOST DATA)),
    program("invoke-webrequest invoke-restmethod iwr irm")
        .options("- Uri=HOST,FIRST OutFile=WRITE InFile=READ Method= Body= Headers= ContentType=")
        .first(Role::HOST),
    program("nc ncat netcat telnet ftp")
        .options("w= p= s= i= q= x=HOST e= c= l|listen:FIRST")
        .first(Role::HOST),
    program("ping ping6 traceroute nslookup host whois")
        .options("c= i= W= w= t= s= p= m=")
        .first(Role::HOST),
    program("dig").options("t= p= c=").operands(all!(Role: HOST DATA)),
    program("ssh")
        .options(
            "b= B= c= D= e= E=WRITE F= i= I= J=HOST l= L= m= o= O= p= Q= R= S= w= W=HOST f:DETACH",
        )
        .first(Role::HOST)
        .wraps_after(1)
        .is(all!(Trait: JOINS EFFECTS OPENS_SHELL ELSEWHERE)),
    program("sftp mosh ssh-copy-id ssh-keyscan").options("i= P= p= o= b=READ t=").first(Role::HOST),
    // These use a key and do not show it.
    program("ssh-add ssh-keygen"),
    program("scp")
        .options("r:TREE i= P= o= F= J=HOST l= c= S=")
        .operands(all!(Role: READ REMOTE DESTINATION)),
    program("rsync")
        .options(
            "r|recursive:TREE a|archive:TREE n|dry-run:DRY e|rsh= delete:DELETE \
             delete-after:DELETE delete-before:DELETE delete-during:DELETE exclude= include= \
             f|filter= exclude-from=READ files-from=READ remove-source-files:WRITE",
        )
        .operands(all!(Role: READ REMOTE DESTINATION)),
    program("gh")
        .options(
            "R|repo= b|body= t|title= F|body-file|field=DATA f|raw-field= X|method= H|header= \
             q|jq= json= hostname=HOST input=READ",
        )
        .subcommands(&[program("pr").subcommands(&[program("checks").answers(8).is(Trait::KEEPS_FILES), ON_GITHUB]), ON_GITHUB]),
    client(
        "psql pgcli",
        "c|command=SQL f|file=READ h|host=HOST d|dbname=REMOTE U|username= p|port= v|set= \
         o|output=WRITE F= P=",
    ),
    client(
        "mysql mariadb mycli",
        "e|execute=SQL h|host=HOST u|user= P|port= D|database= S|socket= p|password:JOINED",
    ),
    client("sqlcmd", "Q|q=SQL S=HOST d= U= P= i=READ o=WRITE"),
    client("clickhouse-client clickhouse snowsql", "q|query=SQL h|host=HOST d|database= u|user="),
    client("cqlsh cockroach trino", "e|execute=SQL f|file=READ host=HOST url=REMOTE"),
    client("sqlite3 sqlite duckdb", "- cmd=SQL c=SQL init=READ separator=")
        .first(Role::READ)
        .operands(Role::SQL),
    program("bq").subcommands(&[program("query").operands(Role::SQL).input(Role::SQL)]),
    program("wrangler").options("command=SQL").operands(Role::GUESS).input(Role::SQL),
    program("heroku").subcommands(&[client("pg:psql psql", "c|command=SQL a|app= f|file=READ")]),
    program("turso").subcommands(&[
        program("db").subcommands(&[client("shell", "").text_first().operands(Role::SQL)]),
    ]),
    program("prisma").subcommands(&[program("db").subcommands(&[client("execute", "file=READ")])]),
    // A statement that a database client is given.
    program("sql").is(Trait::HARMLESS),
    program("redis-cli valkey-cli").options("h=HOST p= a= n= u=HOST user= pass=").input(Role::SQL),
    program("mongosh mongo")
        .options("eval= host=HOST f|file=READ u|username=")
        .operands(Role::REMOTE),
    program("docker podman")
        .options("f|force a|all H|host=REMOTE context= v|volumes|volume privileged")
        .subcommands(&[
            reader("ps images logs inspect version info"),
            IN_CONTAINER,
            compose("compose"),
            program("container").subcommands(&[IN_CONTAINER]),
            program("cp").operands(all!(Role: READ TREE DESTINATION)),
        ]),
    compose("docker-compose podman-compose"),
    program("kubectl oc")
        .options(
            "n|namespace= f|filename=GUESS context= l|selector= o|output= all A|all-namespaces \
             force kubeconfig= s|server=HOST from-file=GUESS from-env-file=READ",
        )
        .subcommands(&[
            reader("get describe logs top explain version").options("f|follow|filename"),
            program("exec")
                .options("c|container=")
                .wraps_after(1)
                .is(all!(Trait: EFFECTS AFTER_DASHES ELSEWHERE)),
        ]),
    program("helm")
        .options(
            "n|namespace= f|values|filename=GUESS context= kube-context= kubeconfig= l|selector= \
             o|output= all A|all-namespaces force",
        )
        .operands(Role::GUESS),
    program("terraform tofu terragrunt").options("- chdir=FOLDER").operands(Role::GUESS),
    program("aws")
        .options("profile= region= output= query= endpoint-url=HOST")
        .operands(Role::GUESS)
        .is(Trait::OPERATIONS),
];
