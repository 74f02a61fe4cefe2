//! What the rules need to know about a call and its result, worked out once.
//!
//! Hashing and shell parsing are the dear parts, and many policies need neither, so both wait
//! until a rule asks.

pub(crate) mod endpoint;
mod shell_line;

use std::cell::OnceCell;

use crate::base::hash::{self, Digest};
use crate::engine::policy::Settings;
use crate::failure::Diagnosis;
use crate::input::canonical;
use crate::model::{Call, Scope, Status, ToolResult, Traits};
use crate::shell::Script;

/// A call's traits, from the policy first and the runtime second.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KnownTraits<'a> {
    pub(crate) read_only: Option<bool>,
    pub(crate) idempotent: Option<bool>,
    pub(crate) polls: Option<bool>,
    pub(crate) ignore_args: Option<&'a [String]>,
    pub(crate) shell_arg: Option<&'a str>,
    pub(crate) server: Option<&'a str>,
}

impl<'a> KnownTraits<'a> {
    fn or(self, traits: &'a Traits) -> Self {
        Self {
            read_only: self.read_only.or(traits.read_only),
            idempotent: self.idempotent.or(traits.idempotent),
            polls: self.polls.or(traits.polls),
            ignore_args: self.ignore_args.or(traits.ignore_args.as_deref()),
            shell_arg: self.shell_arg.or(traits.shell_arg.as_deref()),
            server: self.server.or(traits.server.as_deref()),
        }
    }
}

/// A call, with all that follows from it and the policy.
pub(crate) struct Facts<'a> {
    pub(crate) call: &'a Call,
    pub(crate) settings: &'a Settings,
    pub(crate) traits: KnownTraits<'a>,
    /// The call's turn, or one that its agent has not used. Equal numbers mean one model turn;
    /// they may skip and may go back.
    pub(crate) turn: u64,
    /// The turns that the run has had, of all agents, this one included. It never goes back.
    pub(crate) tick: u64,
    /// Equal for the calls of one turn of one agent, so that shared counters count them once.
    pub(crate) strike: u32,
    digest: OnceCell<Digest>,
    script: OnceCell<Option<Script<'a>>>,
}

impl<'a> Facts<'a> {
    pub(crate) fn new(settings: &'a Settings, call: &'a Call, turn: u64) -> Self {
        let sources = settings.tools.matching(&call.tool).into_iter().chain(&call.traits);
        let traits = sources.fold(KnownTraits::default(), KnownTraits::or);
        let (digest, script) = (OnceCell::new(), OnceCell::new());
        Self { call, settings, traits, turn, tick: 0, strike: 0, digest, script }
    }

    pub(crate) fn scope(&self) -> &'a Scope {
        static NONE: Scope = Scope::NONE;
        self.call.scope.as_ref().unwrap_or(&NONE)
    }

    pub(crate) fn agent(&self) -> u64 {
        agent_key(self.call.agent.as_deref())
    }

    pub(crate) fn tool(&self) -> u64 {
        hash::quick(&self.call.tool)
    }

    /// Equal for deliveries of one attempt: the same id, call and turn, in one mission.
    pub(crate) fn attempt(&self) -> Option<u64> {
        let id = self.call.id.as_deref().filter(|id| !id.is_empty())?;
        let key = hash::mix(hash::mix(self.identity() ^ self.agent(), id), self.scope().mission());
        Some(self.call.turn.map_or(key, |turn| hash::mix(key, turn.to_le_bytes())))
    }

    pub(crate) fn now_ms(&self) -> Option<u64> {
        self.call.now_ms.map(|ms| ms as u64)
    }

    /// The SHA-256 of `{"args":…,"tool":…}` in canonical form, less the arguments in `skip`.
    fn digest_without(&self, skip: &[String]) -> Digest {
        let skip: Vec<&str> = skip.iter().map(String::as_str).collect();
        let mut json = Vec::with_capacity(512);
        json.extend_from_slice(br#"{"args":"#);
        canonical::write(self.call.args.value(), &skip, &mut json);
        json.extend_from_slice(br#","tool":"#);
        canonical::write_str(&self.call.tool, &mut json);
        json.push(b'}');
        json.extend_from_slice(self.call.args.lost.as_bytes());
        hash::sha256(&json)
    }

    /// The call's identity with every argument counted, for approvals.
    pub(crate) fn exact_digest(&self) -> Digest {
        self.digest_without(&[])
    }

    /// The call's identity less its `ignoreArgs`, for everything that looks for repeats.
    pub(crate) fn identity(&self) -> u64 {
        hash::shorten(
            self.digest
                .get_or_init(|| self.digest_without(self.traits.ignore_args.unwrap_or_default())),
        )
    }

    /// The commands that the call would run, when it has a shell line or an argument vector.
    pub(crate) fn script(&self) -> Option<&Script<'a>> {
        let args = self.call.args.value();
        self.script.get_or_init(|| shell_line::script(args, self.traits.shell_arg)).as_ref()
    }

    /// Whether `test` holds for anything else that the tool might run. With a `shellArg` there is
    /// no such doubt.
    pub(crate) fn any_other_script(&self, test: &dyn Fn(&Script<'_>) -> bool) -> bool {
        self.traits.shell_arg.is_none() && shell_line::any_other(self.call.args.value(), test)
    }

    /// Whether the call is known to change nothing.
    pub(crate) fn is_read_only(&self) -> bool {
        self.traits.read_only.unwrap_or_else(|| {
            self.script().is_some_and(Script::is_read_only) && !self.any_other_script(&|_| true)
        })
    }
}

pub(crate) fn agent_key(agent: Option<&str>) -> u64 {
    agent.map_or(0, hash::quick)
}

/// A result, with all that follows from it.
pub(crate) struct Seen<'a> {
    pub(crate) result: &'a ToolResult,
    /// The output and the error as one text: redacted, but not yet clipped.
    pub(crate) text: &'a str,
    /// Absent when the result is no failure.
    pub(crate) diagnosis: Option<&'a Diagnosis>,
    /// The result asks for more input, so the call is not over: neither a failure nor a repeat.
    pub(crate) wants_input: bool,
    /// The result has `changedFiles`, or the call worked and is neither a check nor read-only.
    pub(crate) is_change: bool,
}

impl Seen<'_> {
    /// The status as the engine sees it: whether a call failed is the classifier's to say.
    pub(crate) fn status(&self) -> Status {
        let ran = if self.diagnosis.is_some() { Status::Failed } else { Status::Completed };
        self.result.status.filter(|_| self.result.was_aborted()).unwrap_or(ran)
    }

    /// Whether the call ran to its end and did not fail.
    pub(crate) fn succeeded(&self) -> bool {
        self.diagnosis.is_none() && !self.wants_input && !self.result.was_aborted()
    }
}
