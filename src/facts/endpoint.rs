//! What a call talks to.
//!
//! A tool's name is the wrong unit for an outage. All the tools of one MCP server go down
//! together, while one dead host says nothing about `fetch` or `bash` as a whole.

use crate::base::hash;
use crate::facts::Facts;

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
        let mut target = None;
        if let Some(script) = facts.script() {
            let mut words = script.commands().iter().flat_map(|command| &command.words);
            let program = || {
                script.commands().iter().map(|command| command.program()).find(|name| *name != "cd")
            };
            target = words.find_map(|word| host(word)).or_else(program);
        } else {
            facts.call.args.any_string(|text| {
                target = host(text);
                target.is_some()
            });
        }
        let key = hash::mix(hash::quick(name), target.unwrap_or_default());
        Self { key, name, in_shell: facts.script().is_some() }
    }
}

/// The host and port, when `text` starts with a URL.
fn host(text: &str) -> Option<&str> {
    let scheme = text.bytes().take(16).position(|byte| !byte.is_ascii_alphanumeric())?;
    let authority = text.get(scheme..)?.strip_prefix("://")?.split(['/', '?', '#', ' ']).next()?;
    authority.rsplit('@').next().filter(|host| !host.is_empty())
}
