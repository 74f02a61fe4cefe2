//! The gate chain's vectors, on a policy with only those gates.

use serde_json::{Value, json};

use super::Suite;
use super::compare::{misset, named};
use super::session::{Session, walk};
use crate::Verdict;

/// The reference's kind of gate, our policy key for it, its parameter, and our gate's name.
const GATES: [(&str, &str, &str, &str); 5] = [
    ("whitelist", "/allowTools", "allowed", "allow_tools"),
    ("regex", "/refusePatterns", "patterns", "refuse_patterns"),
    ("recency", "/recencyWindow", "window", "recency"),
    ("budget", "/budget/tokens", "max_tokens", "budget"),
    ("per_tool_budget", "/budget/perTool", "limits", "tool_budget"),
];

fn place(gate: &Value) -> usize {
    GATES.iter().position(|(kind, ..)| gate["kind"] == *kind).unwrap()
}

fn policy(gates: &[Value]) -> Value {
    let mut policy = json!({
        "preset": "none", "allowTools": null, "refusePatterns": null, "recencyWindow": null,
        "budget": {"tokens": null, "perTool": null},
    });
    for gate in gates {
        let (_, key, parameter, _) = GATES[place(gate)];
        assert!(policy.pointer(key).unwrap().is_null(), "two gates of one kind");
        *policy.pointer_mut(key).unwrap() = gate[parameter].clone();
    }
    policy
}

fn call(input: &Value) -> Value {
    let payload = input.get("payload").filter(|payload| **payload != "");
    let args: Vec<_> = input["argv"].as_array().into_iter().flatten().chain(payload).collect();
    json!({"tool": input["tool"], "turn": input["turn"], "args": args})
}

/// Both outcomes. Which gate refused is compared only when the gates are in our fixed order (G9).
fn outcomes(ours: &Verdict, theirs: &Value, in_order: bool) -> (Value, Value) {
    if ours.allow || !in_order {
        return (json!({"allow": ours.allow}), json!({"allow": theirs["allow"]}));
    }
    let gate = GATES.iter().find(|(.., name)| *name == ours.trace.last().unwrap().gate).unwrap().0;
    let last = theirs["decisions"].as_array().unwrap().last().unwrap_or(&Value::Null);
    (
        json!({"allow": false, "gate": gate.replace('_', "-")}),
        json!({"allow": theirs["allow"], "gate": last["gate"]}),
    )
}

/// The reference counts characters where we count bytes (G5), so for text that is not ASCII its
/// count is passed as the host's own.
fn completed(text: &Value) -> Value {
    let foreign = text.as_str().filter(|text| !text.is_ascii());
    json!({"status": "completed", "output": text, "tokens": foreign.map(|text| (text.chars().count() / 4).max(1))})
}

fn run_loop(
    mut session: Session,
    input: &Value,
    expected: &Value,
    in_order: bool,
) -> (Value, Value) {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for (asked, decision) in
        input["calls"].as_array().unwrap().iter().zip(expected["decisions"].as_array().unwrap())
    {
        let verdict = session.decide(call(asked)).unwrap();
        let both = outcomes(&verdict, decision, in_order);
        ours.push(both.0);
        theirs.push(both.1);
        if verdict.allow {
            let output = input["results"].get(asked["tool"].as_str().unwrap());
            let result = output.map_or(json!({"status": "rejected"}), completed);
            session.record(call(asked), result).unwrap();
        }
    }
    let report = session.inspect().unwrap();
    let ran: u64 = report.tools.iter().map(|tool| tool.completed).sum();
    let kept_out: u64 = report.tools.iter().map(|tool| tool.refused + tool.rejected).sum();
    let tokens: u64 = expected["observations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["tokens"].as_u64().unwrap())
        .sum();
    [
        json!([ours, ran, kept_out, report.budgets.tokens.used]),
        json!([theirs, expected["allowed"], expected["refused"], tokens]),
    ]
    .map(|it| named("decisions ran kept_out used", &it))
    .into()
}

#[test]
fn gate_chain() {
    // In each line listed, a result overshoots a budget, and is charged only for what is shown.
    let suite = Suite {
        file: "gate_chain",
        explains: &[
            ("G1 G2 G3 G6 G8", "allow gate"),
            ("G1 G3 G4 G7", "decisions ran kept_out used"),
            ("G4", "tokens cumulative per_tool ledger allow"),
            ("G6 G8", "evaluate record ledger"),
        ],
        untagged: &[(
            "G4",
            "random-7 random-10 random-11 random-13 random-14 random-17 random-18 \
                 random-19 random-21 random-22 random-23 random-24 random-27 random-29 \
                 random-32 random-34 random-36 random-40 random-44 random-45 random-46 \
                 random-48 random-55 random-58 random-59 random-66 random-68 random-69 \
                 random-73 random-74 random-76 random-78 random-80 random-83 random-88 \
                 random-89 random-90 random-92 random-94 random-95 random-96 random-98",
        )],
        mistakes: &[
            ("every tool is allowed", &misset("/allowTools", json!(null))),
            ("no pattern is tried", &misset("/refusePatterns", json!(null))),
            ("results never go stale", &misset("/recencyWindow", json!(null))),
            ("the run has no budget", &misset("/budget/tokens", json!(null))),
            ("no tool has a budget", &misset("/budget/perTool", json!(null))),
        ],
    };
    suite.compare(|line| {
        let gates = line["config"]["gates"].as_array().unwrap();
        let in_order = gates.iter().map(place).is_sorted()
            && gates.iter().all(|gate| gate.get("name").is_none());
        let fresh = Session::new(line, policy(gates));
        let mut session = fresh.clone();
        walk(line, |op, input, expected| match op {
            "evaluate" => match session.clone().decide(call(input)) {
                Ok(verdict) => outcomes(&verdict, expected, in_order),
                Err(error) => (error.code().into(), expected["allow"].clone()),
            },
            "record" => {
                let result = input
                    .get("text")
                    .map_or(json!({"status": "completed", "tokens": input["tokens"]}), completed);
                if let Err(error) = session.record(call(input), result) {
                    return (error.code().into(), expected.clone());
                }
                let report = session.inspect().unwrap();
                let own = report
                    .tools
                    .iter()
                    .find(|tool| input["tool"] == *tool.tool)
                    .map(|tool| tool.tokens.used);
                let tokens = &session
                    .events
                    .iter()
                    .rfind(|event| event.r#type == "attempt")
                    .unwrap()
                    .data["tokens"];
                (
                    json!({"tokens": tokens, "cumulative": report.budgets.tokens.used, "per_tool": own}),
                    expected.clone(),
                )
            }
            "ledger" => {
                let attempts = session.events.iter().filter(|event| event.r#type == "attempt");
                let rows = attempts.map(|it| json!({"turn": it.data["turn"], "tool": it.tool, "tokens": it.data["tokens"]}));
                (rows.collect(), expected["rows"].clone())
            }
            _ => run_loop(fresh.clone(), input, expected, in_order),
        })
    });
}
