//! The keys of a policy. Each rule's own settings live beside the rule.

use std::ops::Deref;

use serde_json::Value;

use super::glob_matches;
use crate::call::Traits;
use crate::failure::FailureSettings;
use crate::input::{At, Limit, Named, Read, shape, words};
use crate::loops::LoopSettings;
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
        /// The settings to start from.
        pub(crate) preset: Preset,
        /// Whether verdicts bind.
        pub(crate) mode: Mode,
        /// Refuses a call whose shell line would run one of these.
        pub(crate) refuse_commands: Vec<CommandRule>,
        /// Asks a person before a call whose shell line would run one of these.
        pub(crate) ask_commands: Vec<CommandRule>,
        /// What is known about each tool, by name. `*` stands for any text.
        pub(crate) tools: Named<Traits>,
        /// How failures are classified.
        pub(crate) failures: Section<FailureSettings>,
        /// When repetition counts as a loop.
        pub(crate) loops: Section<LoopSettings>,
        /// What a claim of "done" must show.
        pub(crate) stop: Section<StopSettings>,
    }
}

impl FromPreset for Settings {
    fn from_preset(preset: Preset) -> Self {
        Self {
            preset,
            mode: Mode::Enforce,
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
