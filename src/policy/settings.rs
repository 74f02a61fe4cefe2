//! The keys of a policy. Each rule's own settings live beside the rule.

use std::ops::Deref;

use serde_json::Value;

use super::glob_matches;
use crate::call::Traits;
use crate::error::Problem;
use crate::failure::FailureSettings;
use crate::gates::{BreakerSettings, BudgetSettings, ContainmentSettings, PatternRule};
use crate::input::{At, Limit, Named, Read, shape, words};
use crate::ladder::LadderSettings;
use crate::loops::LoopSettings;
use crate::output::OutputSettings;
use crate::retries::RetrySettings;
use crate::shell::CommandRule;
use crate::stop::StopSettings;

words! {
    /// The settings that a policy starts from.
    pub(crate) enum Preset {
        /// Loops, classification, retries, redaction and an output cap, tuned on real runs.
        Default = "default",
        /// Every rule, at tight limits.
        Strict = "strict",
        /// No rule.
        None = "none",
    }
}

words! {
    /// Whether verdicts bind.
    pub(crate) enum Mode {
        /// They do.
        Enforce = "enforce",
        /// Report, and never stop: the effect is `allow`, and `wouldBe` holds the real one.
        Shadow = "shadow",
    }
}

/// The only format so far is 1.
#[derive(Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "u8", inline))]
pub(crate) struct Version;

impl Read for Version {
    fn read(&mut self, value: Value, at: &At<'_>) {
        if value.as_f64() != Some(1.0) {
            let problem = Problem::new("unknown_value", "this release reads policies of version 1");
            at.report(problem.help("upgrade Curbline, or remove `version`"));
        }
    }
}

/// Settings that each preset gives values to.
pub(crate) trait FromPreset {
    fn from_preset(preset: Preset) -> Self;
}

/// A group of rules. An object overrides single keys, and `false` switches them all off.
#[derive(Clone, Debug)]
pub(crate) struct Section<T>(T);

impl<T: FromPreset> FromPreset for Section<T> {
    fn from_preset(preset: Preset) -> Self {
        Self(T::from_preset(preset))
    }
}

impl<T> Deref for Section<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Read + FromPreset> Read for Section<T> {
    fn read(&mut self, value: Value, at: &At<'_>) {
        match value {
            Value::Bool(false) => self.0 = T::from_preset(Preset::None),
            Value::Object(_) => self.0.read(value, at),
            other => at.wrong_type("an object or `false`", &other),
        }
    }
}

shape! {
    /// A Curbline policy. Every key is optional and overrides the preset.
    #[derive(Debug)]
    pub(crate) struct Settings {
        /// The format version of this policy.
        pub(crate) version: Version,
        /// The settings to start from.
        pub(crate) preset: Preset,
        /// Whether verdicts bind.
        pub(crate) mode: Mode,
        /// The only tools that may be called. `*` stands for any text. Absent: all tools.
        pub(crate) allow_tools: Option<Vec<String>>,
        /// Refuses a call when one of these matches a string in its arguments, or all of them joined.
        pub(crate) refuse_patterns: Vec<PatternRule>,
        /// Refuses a call whose shell line would run one of these.
        pub(crate) refuse_commands: Vec<CommandRule>,
        /// Asks a person before a call whose shell line would run one of these.
        pub(crate) ask_commands: Vec<CommandRule>,
        /// Refuses a call that is no read when the last result is more than this many turns old.
        pub(crate) recency_window: Limit<0>,
        /// How many tokens of output the model may be shown.
        pub(crate) budget: Section<BudgetSettings>,
        /// What happens to output before the model sees it.
        pub(crate) output: Section<OutputSettings>,
        /// What is known about each tool, by name. `*` stands for any text.
        pub(crate) tools: Named<Traits>,
        /// How failures are classified.
        pub(crate) failures: Section<FailureSettings>,
        /// What a failed call forbids.
        pub(crate) containment: Section<ContainmentSettings>,
        /// When a failing tool or server is given a rest.
        pub(crate) breaker: Section<BreakerSettings>,
        /// How often a failure may be retried, and how soon.
        pub(crate) retries: Section<RetrySettings>,
        /// Limits on the attempts of a mission that make no measurable progress.
        pub(crate) ladder: Section<LadderSettings>,
        /// When repetition counts as a loop.
        pub(crate) loops: Section<LoopSettings>,
        /// What a claim of "done" must show.
        pub(crate) stop: Section<StopSettings>,
    }
}

impl FromPreset for Settings {
    fn from_preset(preset: Preset) -> Self {
        Self {
            version: Version,
            preset,
            mode: Mode::Enforce,
            allow_tools: None,
            refuse_patterns: Vec::new(),
            recency_window: Limit::OFF,
            budget: Section::from_preset(preset),
            output: Section::from_preset(preset),
            containment: Section::from_preset(preset),
            breaker: Section::from_preset(preset),
            retries: Section::from_preset(preset),
            ladder: Section::from_preset(preset),
            refuse_commands: Vec::new(),
            ask_commands: Vec::new(),
            tools: Named::default(),
            failures: Section::from_preset(preset),
            loops: Section::from_preset(preset),
            stop: Section::from_preset(preset),
        }
    }
}

impl<T> Named<T> {
    /// The entries whose name fits `tool`: its own first, then the globs from longest to shortest.
    pub(crate) fn matching(&self, tool: &str) -> Vec<&T> {
        let mut found: Vec<(usize, &T)> = Vec::new();
        for (name, item) in self.0.iter().filter(|(name, _)| glob_matches(name, tool)) {
            let rank = if name == tool { usize::MAX } else { name.len() };
            found.insert(found.partition_point(|(other, _)| *other >= rank), (rank, item));
        }
        found.into_iter().map(|(_, item)| item).collect()
    }
}
