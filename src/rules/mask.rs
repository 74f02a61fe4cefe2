//! A model that read a file with a masked secret and writes it back would destroy the secret.

use super::Gate;
use super::output::OutputSettings;
use crate::facts::Facts;
use crate::input::Section;
use crate::model::Effect;
use crate::rules::finding::Finding;
use crate::text::MASK;

pub(crate) struct Mask;

impl Gate for Mask {
    type Settings = Section<OutputSettings>;
    const NAME: &str = "mask";
    const KEY: &str = "output.refuseMask";

    fn is_on(settings: &Self::Settings) -> bool {
        settings.refuse_mask
    }

    fn check(_: &Self::Settings, facts: &Facts<'_>) -> Option<Finding> {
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
}
