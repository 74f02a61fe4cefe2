use super::*;
use crate::record_turn;

/// The code of the verdict on the last of `count` replies, unless it is allowed.
fn objection(count: usize, text: impl Fn(usize) -> String) -> Option<&'static str> {
    let (policy, mut state, mut code) = (Policy::default(), None::<Vec<u8>>, None);
    for n in 0..count {
        let turn = crate::Turn::from_value(json!({"text": text(n), "calls": 0})).unwrap();
        let recorded = record_turn(&policy, state.as_deref(), &turn).unwrap();
        code = (recorded.verdict.effect != Effect::Allow).then_some(recorded.verdict.code);
        state = Some(recorded.state);
    }
    code
}

#[test]
fn only_work_for_a_tool_is_a_promise() {
    let ending_in = |end| objection(8, |n| format!("That is {}. {end}", word(n)));
    for end in ["Let me fix it.", "Let me fix that.", "I'll fix it now."] {
        assert_eq!(ending_in(end), Some("promise_without_call"), "{end}");
    }
    for end in ["I will keep that in mind.", "Let's hope so!", "Let me check the sum. It is 4."] {
        assert_eq!(ending_in(end), None, "{end}");
    }
}

#[test]
fn one_finding_under_many_headings() {
    for form in ["### @\n#\n\n", "**@**: Done. #\n", "1. @\n#\n#\n"] {
        let finding = |n| {
            let (heading, rest) = form.split_once('@').unwrap();
            format!("{heading}{}{}", word(n), rest.replace('#', "No known flaws were found."))
        };
        assert_eq!(objection(1, |_| (0..10).map(finding).collect()), None, "{form}");
    }
    let stuck = "### Plan\nI should check the settings first.\n".repeat(10);
    assert_eq!(objection(1, |_| stuck.clone()), Some("repeated_text"));
}

#[test]
fn one_phrase_without_end() {
    for phrase in ["I need to check the file again and ", "Wait. ", "the ", "我需要再检查一下。"]
    {
        assert_eq!(objection(1, |_| phrase.repeat(300)), Some("repeated_text"), "{phrase}");
    }
    for filler in ["=", "─", "0, ", "A", "| a | b |\n"] {
        assert_eq!(objection(1, |_| format!("Here:\n{}", filler.repeat(2000))), None, "{filler}");
    }
}
