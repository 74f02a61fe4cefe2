//! Groups through the Rust API, with the steps of many runs in any order and hosts that die.

use std::collections::BTreeMap;

use curbline::{
    Call, Effect, GroupId, GroupRequest, Membership, Policy, ToolResult, decide, record,
    update_group,
};
use serde_json::json;

type Store = BTreeMap<String, Vec<u8>>;

fn send(store: &mut Store, request: GroupRequest) -> Vec<String> {
    let update = update_group(store.get(&request.key).map(Vec::as_slice), &[request.body]).unwrap();
    store.extend(update.state.map(|state| (request.key, state)));
    update.answers
}

/// One run's host, which does one thing at a time.
#[derive(Default)]
struct Host {
    state: Option<Vec<u8>>,
    answers: Vec<String>,
    unsent: Vec<GroupRequest>,
    /// The call in hand, and its result once it has been let through.
    call: Option<(Call, Option<ToolResult>)>,
}

#[test]
fn no_order_of_steps_and_deaths_passes_a_limit() {
    let policy = Policy::from_value(json!({"preset": "none", "rules": [
        {"id": "once", "when": {"tool": "refund"}, "effect": "refuse",
         "limit": {"count": 1, "per": ["order"], "group": "tenant"}},
        {"id": "total", "when": {"tool": "refund"}, "effect": "refuse",
         "limit": {"sum": "amount", "max": 0.8, "group": "tenant"}},
    ]}))
    .unwrap();
    for seed in 1..=24_u64 {
        let mut dice = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut roll = |sides: u64| {
            dice = dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (dice >> 33) % sides
        };
        let has_deaths = seed % 2 == 0;
        let (mut store, mut hosts) = (Store::new(), <[Host; 5]>::default());
        let mut refunded = Vec::new();
        for step in 0..900 {
            let run = roll(5) as usize;
            let host = &mut hosts[run];
            if has_deaths && roll(25) == 0 {
                (host.answers, host.unsent) = Default::default();
                continue;
            }
            if let Some(request) = host.unsent.pop() {
                let answers = send(&mut store, request);
                host.answers.extend(answers.into_iter().filter(|_| host.call.is_some()));
                continue;
            }
            let (call, result) = host.call.get_or_insert_with(|| {
                let call = Call::new("refund", json!({"order": roll(14), "amount": 0.1}));
                (call.with_id(step.to_string()).with_now_ms(step.into()), None)
            });
            let mut member = Membership::new(run.to_string(), [GroupId::new("tenant", "acme")]);
            member.answers.clone_from(&host.answers);
            let (policy, before) = (policy.for_run(member).unwrap(), host.state.as_deref());
            let (verdict, state, work) = match result {
                None => decide(&policy, before, call).map(|it| (it.verdict, it.state, it.groups)),
                Some(result) => record(&policy, before, call, result)
                    .map(|it| (it.verdict, it.state, it.groups)),
            }
            .unwrap();
            let work = work.unwrap();
            if !work.requests.is_empty() {
                assert!(result.is_some() || verdict.effect == Effect::Refuse);
                host.unsent = work.requests;
                continue;
            }
            (host.state, host.answers, host.unsent) = (Some(state), Vec::new(), work.if_stored);
            if result.is_some() || !verdict.allow {
                host.call = None;
            } else if roll(3) == 0 {
                *result = ToolResult::from_json(r#"{"status": "rejected"}"#).ok();
            } else {
                refunded.push(call.args.value()["order"].as_u64());
                *result = Some(ToolResult::completed("done"));
            }
        }
        let count = refunded.len();
        refunded.sort();
        refunded.dedup();
        assert_eq!(refunded.len(), count, "seed {seed} refunded an order twice");
        // Only a death may waste a share.
        assert!(
            if has_deaths { (1..=8).contains(&count) } else { count == 8 },
            "seed {seed}: {count}"
        );
    }
}

#[test]
fn the_default_policy_has_the_hash_of_an_empty_one() {
    let hash = |text| Policy::from_json(text).unwrap().hash();
    assert_eq!(Policy::default().hash(), hash("{ /* nothing */ }"));
    assert_ne!(Policy::default().hash(), hash(r#"{"mode": "shadow"}"#));
}
