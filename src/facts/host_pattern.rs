//! A pattern for hosts.

use serde_json::Value;

use super::Facts;
use crate::base::error::Problem;
use crate::input::{At, Read, glob_matches};
use crate::shell::{Host, ipv4};
use crate::text::quote;

/// A host such as `example.com`, `*.example.com` (what is below it), `10.0.0.0/8`, or `*` for any.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String", inline))]
pub(crate) struct HostPattern {
    source: String,
    kind: Kind,
}

#[derive(Clone, Debug, Default)]
enum Kind {
    #[default]
    Any,
    Name(String),
    /// Like `10.*`, which must not take the name `10.evil.test`.
    Numbers(String),
    /// The addresses whose first `bits` are those of `address`.
    Network {
        address: u32,
        bits: u32,
    },
}

impl HostPattern {
    pub(crate) fn as_str(&self) -> &str {
        &self.source
    }

    /// A host that is not known matches only `*`.
    pub(crate) fn may_match(&self, host: &Host, _: &Facts<'_>) -> bool {
        let name = host.as_str();
        match &self.kind {
            Kind::Any => true,
            Kind::Name(glob) => host.is_known() && glob_matches(glob, name),
            Kind::Numbers(glob) => ipv4(name).is_some() && glob_matches(glob, name),
            Kind::Network { address, bits } => {
                ipv4(name).is_some_and(|other| (address ^ other).leading_zeros() >= *bits)
            }
        }
    }

    pub(crate) fn surely_matches(&self, host: &Host, facts: &Facts<'_>) -> bool {
        host.is_known() && self.may_match(host, facts)
    }
}

/// What the pattern stands for, or how to mend it.
fn compile(source: &str) -> Result<Kind, String> {
    let network = source.split_once('/').and_then(|(address, bits)| {
        Some(Kind::Network {
            address: ipv4(address)?,
            bits: bits.parse().ok().filter(|n| *n <= 32)?,
        })
    });
    if let Some(kind) = network.or(matches!(source, "*" | "**").then_some(Kind::Any)) {
        return Ok(kind);
    }
    if source.contains('*')
        && source.bytes().all(|byte| byte.is_ascii_digit() || b".*".contains(&byte))
    {
        return Ok(Kind::Numbers(source.into()));
    }
    // A stand-in for `*` that any name may hold, and none does.
    const STAR: &str = "_-_";
    let host = Host::of_address(&source.replace('*', STAR)).filter(Host::is_known);
    let Some(host) = host else {
        return Err("write a host such as `example.com`, `*.example.com` or `10.0.0.0/8`".into());
    };
    let name = host.as_str().replace(STAR, "*");
    if name.starts_with('.') {
        Err(format!("did you mean `*{name}`?"))
    } else if source.contains(['/', '@', '?', '#']) || (source.contains(':') && !name.contains(':'))
    {
        Err(format!("a scheme, a user, a port and a path do not count; did you mean `{name}`?"))
    } else {
        Ok(Kind::Name(name))
    }
}

impl Read for HostPattern {
    fn read(&mut self, value: Value, at: &At<'_>) {
        let Value::String(source) = value else {
            return at.wrong_type("a host pattern as text", &value);
        };
        match compile(&source) {
            Ok(kind) => self.kind = kind,
            Err(help) => {
                let message = format!("{} is no host pattern", quote(&source));
                at.report(Problem::new("invalid_pattern", message).help(help));
            }
        }
        self.source = source;
    }
}
