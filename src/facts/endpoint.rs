//! What a call talks to.
//!
//! A tool's name is the wrong unit for an outage. All the tools of one MCP server go down
//! together, while one dead host says nothing about `fetch` or `bash` as a whole.

use crate::base::hash;
use crate::facts::{Facts, Host};
use crate::shell::Script;

pub(crate) struct Endpoint<'a> {
    pub(crate) key: u64,
    /// The server or the tool. The host is an argument, so it stays out of the state.
    pub(crate) name: &'a str,
    pub(crate) in_shell: bool,
}

impl<'a> Endpoint<'a> {
    pub(crate) fn of(facts: &Facts<'a>) -> Self {
        let tool = facts.call.tool.as_str();
        let mcp_server = || Some(tool.strip_prefix("mcp__")?.split_once("__")?.0);
        let name = facts.traits.server.or_else(mcp_server).unwrap_or(tool);
        let program = || {
            let mut programs = facts.script()?.commands().iter().map(|command| command.program());
            programs.find(|name| *name != "cd").map(str::to_owned)
        };
        // This is asked for every result, and most calls plainly name no host.
        let has_url = |text: &str| crate::text::head(text, 32).contains("://");
        let may_connect =
            facts.script().map_or_else(|| facts.call.args.any_string(has_url), Script::may_connect);
        let hosts = if may_connect { facts.hosts() } else { &[] };
        let host = hosts.iter().find(|host| host.is_known()).map(Host::with_port);
        let key = hash::mix(hash::quick(name), host.or_else(program).unwrap_or_default());
        Self { key, name, in_shell: facts.script().is_some() }
    }
}
