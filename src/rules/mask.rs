//! A model that read a file with a masked secret and writes it back would destroy the secret.

use super::Gate;
use crate::engine::state::State;
use crate::facts::Facts;
use crate::model::Effect;
use crate::rules::finding::Finding;
use crate::text::MASK;

pub(super) const GATE: Gate =
    Gate { name: "mask", is_on: |settings| settings.output.refuse_mask, check };

fn check(facts: &Facts<'_>, _: &State) -> Option<Finding> {
    if !facts.call.args.any_string(|text| text.contains(MASK)) || facts.is_read_only() {
        return Some(Finding::pass("it writes no mask"));
    }
    let refusal = Finding::new(
        Effect::Refuse,
        "mask_in_args",
        "the arguments hold the mask that stands for a secret",
    );
    Some(refusal.advice(
        "The arguments hold a mask that stands for a secret which you were not shown. Writing it would \
         overwrite the real value. Edit only the lines around it, or refer to the secret by its variable.",
    ))
}
