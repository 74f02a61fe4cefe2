//! The keys of a policy. Each rule's own settings live beside the rule.

use serde_json::Value;

use crate::base::error::Problem;
use crate::failure::FailureSettings;
use crate::input::{At, FromPreset, Limit, Named, Preset, Read, Section, shape, words};
use crate::model::Traits;
use crate::rules::ladder::LadderSettings;
use crate::rules::loops::LoopSettings;
use crate::rules::output::OutputSettings;
use crate::rules::retries::RetrySettings;
use crate::rules::stop::StopSettings;
use crate::rules::{BreakerSettings, BudgetSettings, ContainmentSettings, PatternRule};
use crate::shell::CommandRule;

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
