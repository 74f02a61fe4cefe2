//! A user's regular expression, compiled once when the policy loads.

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use crate::base::error::Problem;
use crate::base::limits::{COMPILED_PATTERN_BYTES, PATTERN_BYTES};
use crate::input::{At, Read};
use crate::text::quote;

/// A regular expression in the syntax of Rust's `regex` crate. Matching takes linear time.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String", inline))]
pub(crate) struct Pattern(Option<Regex>);

impl Pattern {
    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    pub(crate) fn regex_for(&self, _text: &str) -> Option<&Regex> {
        self.0.as_ref()
    }

    pub(crate) fn as_str(&self) -> &str {
        self.0.as_ref().map_or("", Regex::as_str)
    }

    /// False only while a policy with a bad pattern is being read.
    pub(crate) fn is_compiled(&self) -> bool {
        self.0.is_some()
    }
}

impl Read for Pattern {
    fn read(&mut self, value: Value, at: &At<'_>) {
        let Value::String(source) = value else {
            return at.wrong_type("a regular expression as text", &value);
        };
        if source.len() > PATTERN_BYTES {
            let message =
                format!("the pattern is {} bytes, and the limit is {PATTERN_BYTES}", source.len());
            return at.report(Problem::new("too_large", message));
        }
        if !at.admit_pattern() {
            return;
        }
        match RegexBuilder::new(&source)
            .size_limit(COMPILED_PATTERN_BYTES)
            .dfa_size_limit(256 * 1024)
            .build()
        {
            Ok(regex) => self.0 = Some(regex),
            Err(error) => {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or("").trim_start_matches("error: ");
                let message = format!("the pattern {} does not compile: {cause}", quote(&source));
                let help = "look-around, backreferences and `\\p{..}` classes are not supported; \
                            in JSON, write each backslash twice";
                at.report(Problem::new("invalid_pattern", message).help(help));
            }
        }
    }
}

/// The samples that a rule carries, so that a mistake in it shows when the policy loads.
pub(crate) struct Examples<'a> {
    pub(crate) must_match: &'a [String],
    pub(crate) must_not_match: &'a [String],
}

impl Examples<'_> {
    /// Reports each sample on which `matches` gives the wrong answer. `at` is the rule.
    pub(crate) fn check(&self, matches: &dyn Fn(&str) -> bool, at: &At<'_>) {
        for (key, samples, expected, fault) in [
            ("mustMatch", self.must_match, true, "does not match"),
            ("mustNotMatch", self.must_not_match, false, "matches"),
        ] {
            for (index, sample) in samples.iter().enumerate() {
                if matches(sample) != expected {
                    let message = format!("the rule {fault} {}", quote(sample));
                    at.key(key).index(index).report(Problem::new("example_failed", message));
                }
            }
        }
    }
}
