//! Token budgets for the run and for each tool.
//!
//! A result's size is not known before the call, so the gate refuses only once a budget is spent.
//! The result that would overshoot is clipped to what is left.

use super::BudgetSettings;
use super::profile::Profile;
use crate::base::limits::safe;
use crate::base::{AgentId, Slot};
use crate::facts::{Facts, Observed};
use crate::input::Section;
use crate::model::{AllowedAction, Decision, Effect, Inspection, Spend};
use crate::rules::finding::{Finding, Findings};
use crate::rules::{GateChain, Notes, Room, Rule};
use crate::text::quote;

/// One budget that applies to a call.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    limit: u64,
    pub(crate) left: u64,
    per_tool: bool,
}

impl Allowance {
    fn total(profile: &Profile, settings: &BudgetSettings) -> Option<Self> {
        let limit = settings.tokens.0?.into();
        Some(Self { limit, left: limit.saturating_sub(profile.tokens), per_tool: false })
    }

    fn of_tool(profile: &Profile, settings: &BudgetSettings, facts: &Facts<'_>) -> Option<Self> {
        let limit = settings.for_tool(&facts.call.tool)?;
        Some(Self { limit, left: limit.saturating_sub(profile.tokens_of(facts)), per_tool: true })
    }

    /// The budget with the least left.
    pub(crate) fn tightest(
        profile: &Profile,
        settings: &BudgetSettings,
        facts: &Facts<'_>,
    ) -> Option<Self> {
        let both = Self::total(profile, settings)
            .into_iter()
            .chain(Self::of_tool(profile, settings, facts));
        both.min_by_key(|allowance| allowance.left)
    }

    /// Says that this budget is spent.
    fn spent(self, effect: Effect, facts: &Facts<'_>) -> Finding {
        let limit = self.limit;
        if self.per_tool {
            let tool = quote(&facts.call.tool);
            Finding::new(
                effect,
                "tool_budget_exhausted",
                format!("{tool} has spent its budget of {limit} tokens"),
            )
            .by("budget.perTool")
            .next(Decision::Block, AllowedAction::StrategyChange)
            .advice(format!(
                "The output budget of {tool} is spent. Use what you have, or another tool."
            ))
        } else {
            Finding::new(effect, "budget_exhausted", format!("the run has spent its budget of {limit} tokens"))
                .by("budget.tokens")
                .next(Decision::Block, AllowedAction::None)
                .advice("The output budget of this run is spent. Make no more calls: answer with what you have.")
        }
    }

    fn check(self, facts: &Facts<'_>) -> Finding {
        if self.left == 0 {
            self.spent(Effect::Refuse, facts)
        } else {
            Finding::pass("tokens are left")
        }
    }
}

const TOTAL: &str = "budget";
const PER_TOOL: &str = "tool_budget";

pub(crate) struct OutputBudget;

impl Rule for OutputBudget {
    type Settings = Section<BudgetSettings>;
    type Slice = Profile;
    const TAG: u8 = 6;

    fn judge(
        profile: &Slot<'_, Profile>,
        settings: &Self::Settings,
        facts: &Facts<'_>,
        chain: &mut GateChain<'_>,
    ) {
        if settings.tokens.is_on()
            && let Some(allowance) = Allowance::total(profile, settings)
        {
            chain.add(TOTAL, allowance.check(facts));
        }
        if !settings.per_tool.0.is_empty() {
            let own = Allowance::of_tool(profile, settings, facts).map(|it| it.check(facts));
            chain.add(
                PER_TOOL,
                own.unwrap_or_else(|| Finding::pass("the tool has no budget of its own")),
            );
        }
    }

    fn refused(
        profile: &mut Slot<'_, Profile>,
        settings: &Self::Settings,
        facts: &Facts<'_>,
        _: &mut Findings,
    ) {
        profile.note_refusal(settings, facts);
    }

    fn observe(
        profile: &mut Slot<'_, Profile>,
        settings: &Self::Settings,
        facts: &Facts<'_>,
        observed: &Observed<'_>,
        notes: &mut Notes,
    ) {
        let allowance = Allowance::tightest(profile, settings, facts);
        if let Some(allowance) = allowance.filter(|_| notes.budget_spent) {
            notes.findings.add(TOTAL, allowance.spent(Effect::Warn, facts));
        }
        profile.observe(settings, facts, observed, notes.tokens);
    }

    fn new_task(profile: &mut Slot<'_, Profile>, settings: &Self::Settings, only: Option<AgentId>) {
        if settings.reset_on_task && only.is_none() {
            profile.forget_tokens();
        }
    }

    fn room(profile: &Slot<'_, Profile>, settings: &Self::Settings, facts: &Facts<'_>) -> Room {
        let fits =
            settings.for_tool(&facts.call.tool).is_none() || profile.has_room(settings, facts);
        if fits { Ok(()) } else { Err("the state has no room for the budget of another tool") }
    }

    fn report(profile: &Slot<'_, Profile>, settings: &Self::Settings, report: &mut Inspection) {
        report.gates.extend(settings.tokens.is_on().then_some(TOTAL));
        report.gates.extend((!settings.per_tool.0.is_empty()).then_some(PER_TOOL));
        (report.calls, report.refusals) = (safe(profile.calls), safe(profile.refusals));
        report.budgets.tokens = Spend::new(profile.tokens, settings.tokens.0.map(u64::from));
        report.tools = profile.report(settings);
        report.recent_errors = profile.recent_errors(None);
    }
}
