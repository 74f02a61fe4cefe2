//! Judges what the stop fields say: truth claims, the requirement audit and challenge coverage.

use serde_json::{Map, Value};

use super::StopSettings;
use super::contract::{text, texts};
use super::evidence::Evidence;
use super::memory::Support;
use crate::text::quote;

type Object = Map<String, Value>;

/// Of the gaps or the doubts of one step, more than this many help nobody.
const MAX_NOTES: usize = 20;

/// One step of the judgement.
pub(super) struct Audit<'a> {
    settings: &'a StopSettings,
    evidence: &'a Evidence,
    /// Reasons to refuse.
    pub(super) gaps: Vec<String>,
    /// Claims that could be neither borne out nor contradicted.
    pub(super) doubts: Vec<String>,
}

/// Notes `template` with the quoted `subject` in place of its `{}`.
fn note(notes: &mut Vec<String>, template: &str, subject: &str) {
    if notes.len() < MAX_NOTES {
        let (before, after) = template.split_once("{}").unwrap_or((template, ""));
        notes.push([before, &quote(subject), after].concat());
    }
}

impl<'a> Audit<'a> {
    pub(super) fn new(settings: &'a StopSettings, evidence: &'a Evidence) -> Self {
        Self { settings, evidence, gaps: Vec::new(), doubts: Vec::new() }
    }

    fn gap(&mut self, template: &str, subject: &str) {
        note(&mut self.gaps, template, subject);
    }

    fn weigh(&mut self, support: Support, if_false: &str, subject: &str) {
        match support {
            Support::Verified => {}
            Support::Unverified => self.gap(if_false, subject),
            Support::Uncheckable => {
                note(&mut self.doubts, "{} cannot be checked against the recorded calls", subject);
            }
            Support::Forgotten => {
                note(
                    &mut self.doubts,
                    "{} cannot be checked: its record may have aged out",
                    subject,
                );
            }
        }
    }

    pub(super) fn truth_claims(&mut self, claims: &Object) {
        for path in texts(claims.get("modified_files")) {
            self.weigh(
                self.evidence.support_for_change(&path),
                "no recorded call changed {}",
                &path,
            );
        }
        for line in texts(claims.get("tests_ran")) {
            self.weigh(self.evidence.support_for_run(&line), "no recorded call ran {}", &line);
        }
    }

    /// Returns the best support among the references, or `None` when there are none.
    fn references(&mut self, references: Option<&Value>) -> Option<Support> {
        let mut best = None;
        for reference in texts(references) {
            let support = self.evidence.support_for_reference(&reference);
            if self.settings.verify_claims {
                self.weigh(support, "no recorded call bears out the evidence {}", &reference);
            }
            best = best.max(Some(support));
        }
        best
    }

    pub(super) fn requirements(&mut self, audit: Option<&Object>, required: &[String]) {
        let items =
            audit.and_then(|audit| audit.get("items")?.as_array()).map_or(&[][..], Vec::as_slice);
        if audit.is_some() && items.is_empty() {
            self.gap("{} has no list of `items`", "requirement_audit");
        }
        let mut seen = Object::new();
        for item in items {
            let Some(id) = text(item.get("id")) else {
                self.gap("an item of {} has no `id`", "requirement_audit");
                continue;
            };
            match word(item.get("status")).as_deref() {
                Some("pass") if self.references(item.get("evidence")).is_none() => {
                    self.gap("the requirement {} passes without `evidence`", &id);
                }
                Some("pass") => {}
                Some("fail") => self.gap("the requirement {} is not met", &id),
                _ => self.gap("the requirement {} needs the `status` `pass` or `fail`", &id),
            }
            if seen.insert(id.clone(), Value::Null).is_some() {
                self.gap("the requirement {} is listed twice", &id);
            }
        }
        for id in required.iter().filter(|id| !seen.contains_key(*id)) {
            self.gap("`requirement_audit` has no item for the requirement {}", id);
        }
        let verdict =
            audit.and_then(|audit| audit.get("completeness_verdict")).filter(|v| !v.is_null());
        let expected = if self.gaps.is_empty() { "pass" } else { "fail" };
        if verdict.is_some() && word(verdict).as_deref() != Some(expected) {
            self.gap("`completeness_verdict` does not match the items, which make it {}", expected);
        }
    }

    pub(super) fn challenges(&mut self, coverage: &Object) {
        let required = &self.settings.challenges;
        for (category, entry) in
            crate::input::canonical::entries(coverage).filter(|(_, e)| is_covered(e))
        {
            let best = self.references(entry.get("evidence"));
            let needs_evidence =
                self.settings.require_challenge_evidence && required.contains(category);
            if needs_evidence && best < Some(Support::Forgotten) {
                self.gap(
                    "the challenge {} needs `evidence` that a recorded call bears out",
                    category,
                );
            }
        }
        for category in required.iter().filter(|name| !coverage.get(*name).is_some_and(is_covered))
        {
            self.gap("the challenge {} is not covered", category);
        }
    }
}

fn is_covered(entry: &Value) -> bool {
    entry.get("covered").unwrap_or(entry).as_bool() == Some(true)
}

fn word(value: Option<&Value>) -> Option<String> {
    text(value).map(|word| word.to_ascii_lowercase())
}
