//! Commands by the line, with no paths or hosts.

use super::Facts;
use crate::base::error::Problem;
use crate::input::{At, Read};
use crate::shell::{CommandRule, Script};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Run(usize);

impl Run {
    pub(crate) fn doubt(self) -> Option<&'static str> {
        None
    }
}

#[derive(PartialEq)]
pub(crate) struct Path {
    pub(crate) run: Option<Run>,
}

impl Path {
    pub(crate) fn is_known(&self) -> bool {
        false
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Ok(())
    }
}

#[derive(Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String", inline))]
pub(crate) struct PathPattern;

impl Read for PathPattern {
    fn read(&mut self, _: serde_json::Value, at: &At<'_>) {
        at.report(Problem::new("invalid_rule", "this build knows no paths or hosts"));
    }
}

impl PathPattern {
    pub(crate) fn as_str(&self) -> &str {
        ""
    }

    pub(crate) fn may_match(&self, _: &Path, _: &Facts<'_>) -> bool {
        true
    }

    pub(crate) fn surely_matches(&self, _: &Path, _: &Facts<'_>) -> bool {
        false
    }
}

pub(crate) use {Path as Host, PathPattern as HostPattern};

impl CommandRule {
    pub(crate) fn program_key(&self) -> Option<u32> {
        None
    }
}

impl Facts<'_> {
    pub(crate) fn reads(&self) -> &[Path] {
        &[]
    }

    pub(crate) fn writes(&self) -> &[Path] {
        &[]
    }

    pub(crate) fn deletes(&self) -> &[Path] {
        &[]
    }

    pub(crate) fn hosts(&self) -> &[Path] {
        &[]
    }

    pub(crate) fn program_keys(&self) -> Option<Vec<u32>> {
        None
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = Run> {
        std::iter::once(Run(usize::MAX))
    }

    pub(crate) fn text_of(&self, run: Run) -> String {
        run.0.to_string()
    }

    pub(crate) fn may_run(&self, rule: &CommandRule) -> Vec<Run> {
        let matches = |script: &Script<'_>| rule.matches(script);
        let found = self.script().is_some_and(matches) || self.any_other_script(&matches);
        self.runs().filter(|_| found).collect()
    }

    pub(crate) fn surely_runs(&self, _: &CommandRule, _: Run) -> bool {
        false
    }
}
