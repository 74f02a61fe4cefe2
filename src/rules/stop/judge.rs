//! The steps of the judgement, in the order in which their failures rank.

use serde_json::Map;

use super::audit::Audit;
use super::contract::{Contract, LIST_ITEMS, reconcile_ids};
use super::evidence::Evidence;
use super::{StopPayload, StopSettings};
use crate::model::{AllowedAction, Decision, Effect, Severity, StopOutcome, StopReport};
use crate::rules::finding::{Finding, Findings};
use crate::text::{excerpt, quote};

const WAY_OUT: &str = "If you cannot finish, say so with a `stuck_declaration` that has `check`, \
                       `approaches_tried` and `obstacle`";
const AS_TRAILER: &str =
    r#", as the last line of your message: STOP_FIELDS_JSON: {"stuck_declaration": {...}}"#;

/// A rule that is on, and what it found.
struct Step {
    gate: &'static str,
    failure: StopOutcome,
    gaps: Vec<String>,
    remedy: String,
}

impl Evidence {
    /// Judges a claim, adding one finding for each step of the judgement, and counts a refusal.
    pub(crate) fn judge_claim(
        &mut self,
        settings: &StopSettings,
        payload: &StopPayload,
        findings: &mut Findings,
    ) -> StopReport {
        let contract = read(settings, payload);
        let (required, warning) = reconcile_ids(&settings.required_ids, &contract.required_ids);
        let mut doubts = Vec::new();
        let steps = self.steps(settings, &contract, &required, &mut doubts);
        let mut report = StopReport {
            outcome: StopOutcome::Completed,
            source: contract.source,
            gaps: steps.iter().flat_map(|step| &step.gaps).cloned().collect(),
            warnings: contract.warnings,
            required_ids: required.iter().take(LIST_ITEMS).map(|id| excerpt(id, 200)).collect(),
            failed_approach: contract.failed_approach,
            stuck_declaration: contract.stuck_declaration,
            diagnostic: contract.diagnostic,
        };
        report.warnings.extend(warning.map(str::to_owned));
        let refusals = std::mem::take(&mut self.refusals);
        let failure = steps.iter().find(|step| !step.gaps.is_empty()).map(|step| step.failure);

        if report.stuck_declaration.is_some() {
            report.outcome = StopOutcome::Stuck;
            let stuck = Finding::new(Effect::Allow, "stuck", "the agent declares that it is stuck");
            let stuck = stuck.next(Decision::Escalate, AllowedAction::HumanGate);
            findings.add("stop", stuck.severity(Severity::Warning));
        } else if let Some(failure) = failure {
            self.refusals = refusals.saturating_add(1);
            add_steps(&steps, &advice(settings, &steps, &report.warnings), findings);
            report.outcome = failure;
            if settings.max_refusals.reached_by(refusals) {
                report.outcome = StopOutcome::Unverified;
                findings.add("stop", unverified(refusals, &report.gaps));
            }
        } else {
            add_steps(&steps, "", findings);
            findings.add("stop", completed(&doubts));
        }
        report.warnings.append(&mut doubts);
        report
    }

    fn steps(
        &self,
        settings: &StopSettings,
        contract: &Contract,
        required: &[String],
        doubts: &mut Vec<String>,
    ) -> Vec<Step> {
        let mut steps = Vec::new();
        steps.extend(self.checks_step(settings));
        let mut add = |gate, failure, remedy: &str, judge: &dyn Fn(&mut Audit<'_>)| {
            let mut audit = Audit::new(settings, self);
            judge(&mut audit);
            doubts.append(&mut audit.doubts);
            steps.push(Step { gate, failure, gaps: audit.gaps, remedy: remedy.to_owned() });
        };
        if settings.reads_fields() {
            let remedy = "Give stop fields, such as `truth_claims` with `modified_files` and \
                          `tests_ran`, as structured data with each key once.";
            add("stop_contract", StopOutcome::FailedStopContract, remedy, &|audit| {
                audit.gaps.clone_from(&contract.faults);
                audit.gaps.extend(contract.diagnostic.iter().map(|d| d.gap_description.to_owned()));
            });
        }
        if let Some(claims) = contract.truth_claims.as_ref().filter(|_| settings.verify_claims) {
            let remedy =
                "Do that work, or claim only the files and commands as you really used them.";
            add("stop_claims", StopOutcome::FailedRequirements, remedy, &|audit| {
                audit.truth_claims(claims);
            });
        }
        let given = contract.requirement_audit.as_ref();
        if !settings.required_ids.is_empty()
            || (settings.audit_requirements && (given.is_some() || !required.is_empty()))
        {
            let remedy = "Meet each requirement, and list it in `requirement_audit.items` with its \
                          `id`, `status` and `evidence` (`cmd:LINE`, `tool:NAME` or a path).";
            add("stop_requirements", StopOutcome::FailedRequirements, remedy, &|audit| {
                audit.requirements(given, required);
            });
        }
        let remedy = "Test each challenge, and give it in `challenge_coverage` as \
                      `{\"covered\": true, \"evidence\": [\"cmd:LINE\"]}`.";
        let is_required = !settings.challenges.is_empty();
        match &contract.challenge_coverage {
            Some(coverage) if is_required || settings.verify_claims => {
                add("stop_challenges", StopOutcome::FailedChallenges, remedy, &|audit| {
                    audit.challenges(coverage);
                });
            }
            None if is_required => {
                add("stop_challenges", StopOutcome::MissingChallengeCoverage, remedy, &|audit| {
                    let names: Vec<String> = settings.challenges.iter().map(|n| quote(n)).collect();
                    audit
                        .gaps
                        .push(format!("there is no `challenge_coverage` for {}", names.join(", ")));
                });
            }
            _ => {}
        }
        steps
    }

    fn checks_step(&self, settings: &StopSettings) -> Option<Step> {
        let rules = &settings.checks;
        let names: Vec<String> = rules.iter().map(|rule| quote(rule.as_str())).collect();
        let names = names.join(" or ");
        let mut gaps = Vec::new();
        if self.has_changed && !rules.iter().any(|rule| self.has_passed(rule)) {
            let why = match (self.failed_check, self.masked_check) {
                (true, _) => " (the last run failed)",
                (_, true) => " (the last run did not show the check's own exit code)",
                _ => "",
            };
            gaps.push(format!("no run of {names} has passed since the last change{why}"));
        }
        let mut remedy = format!(
            "Run {names} after your last edit, with no pipe, `;` or `||` after it, and fix what fails."
        );
        for advice in rules.iter().filter_map(|rule| rule.advice()) {
            remedy.push(' ');
            remedy.push_str(&excerpt(advice, 1000));
        }
        let failure = StopOutcome::FailedInvariants;
        (!rules.is_empty()).then_some(Step { gate: "stop_checks", failure, gaps, remedy })
    }
}

fn read(settings: &StopSettings, payload: &StopPayload) -> Contract {
    let empty = Map::new();
    let object = payload.value.as_object().unwrap_or(&empty);
    let mut contract =
        Contract::read(object, settings.message_fallback, settings.require_structured);
    contract.faults.extend(payload.excess.map(|excess| format!("the stop payload is {excess}")));
    contract
}

/// The trace ends at the first refusal, as it does for a call.
fn add_steps(steps: &[Step], advice: &str, findings: &mut Findings) {
    for step in steps {
        if !step.gaps.is_empty() {
            let refusal = Finding::new(Effect::Refuse, step.failure.as_str(), step.gaps.join("; "));
            return findings.add(
                step.gate,
                refusal.advice(advice).next(Decision::Block, AllowedAction::Debug),
            );
        }
        findings.add(step.gate, Finding::pass("nothing is missing"));
    }
}

/// Names every gap at once, so that the model need not find them one refusal at a time.
fn advice(settings: &StopSettings, steps: &[Step], warnings: &[String]) -> String {
    let mut advice = String::new();
    for step in steps.iter().filter(|step| !step.gaps.is_empty()) {
        let opening = if advice.is_empty() { "You cannot stop yet: " } else { " Also, " };
        advice.extend([opening, &step.gaps.join("; "), ". ", &step.remedy]);
    }
    if !warnings.is_empty() {
        advice.extend([" Note: ", &warnings.join("; "), "."]);
    }
    let accepts_trailer = settings.message_fallback && !settings.require_structured;
    advice.extend([" ", WAY_OUT, if accepts_trailer { AS_TRAILER } else { "." }]);
    advice
}

fn unverified(refusals: u32, gaps: &[String]) -> Finding {
    let gaps = gaps.join("; ");
    let reason = format!("the stop was refused {refusals} times with nothing changed: {gaps}");
    Finding::new(Effect::Halt, StopOutcome::Unverified.as_str(), reason)
        .advice(format!("The run ends here. Tell the user that the work is unverified: {gaps}."))
        .next(Decision::Escalate, AllowedAction::HumanGate)
        .severity(Severity::High)
}

fn completed(doubts: &[String]) -> Finding {
    let code = StopOutcome::Completed.as_str();
    if doubts.is_empty() {
        return Finding::new(Effect::Allow, code, "nothing speaks against the claim");
    }
    let doubts = doubts.join("; ");
    Finding::new(Effect::Warn, code, format!("the claim is accepted, but {doubts}"))
        .advice(format!("Your claim is accepted, but {doubts}."))
        .next(Decision::Continue, AllowedAction::Continue)
}
