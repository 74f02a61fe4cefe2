//! Random runs, drawn from few enough choices that calls and results repeat and rules fire.

use fastrand::Rng;
use serde_json::{Value, json};

/// Makes `count` steps, each a call and its result. `word` is planted in every field that takes text.
pub fn steps(seed: u64, count: usize, word: &str) -> Vec<(Value, Value)> {
    let mut rng = Rng::with_seed(seed);
    let (mut turn, mut now) = (0, 0);
    let step = |index: usize| {
        turn += rng.u64(0..3).min(1);
        now = (now + rng.i64(-2_000..20_000)).max(0);
        let mut pick = |options: Value| {
            let options = options.as_array().unwrap();
            options[rng.usize(..options.len())].clone()
        };
        let line = pick(json!([
            "pytest -q",
            "cat a.py",
            "sed -i s/a/b/ a.py",
            "git push",
            "sudo ls",
            format!("curl {word}")
        ]));
        let call = json!({
            "tool": pick(json!(["bash", "bash", "fetch", "charge", format!("mcp__db__q {word}")])),
            "args": pick(json!([{"command": line, "cwd": "app"}, {"url": "https://example.com", "page": {"size": 1, "at": 2}}, [word]])),
            "id": format!("{index} {word}"),
            "turn": pick(json!([turn, turn, null])),
            "nowMs": pick(json!([now, null])),
            "agent": pick(json!([null, null, null, word])),
            "actor": pick(json!([null, "checker", word])),
            "dependsOn": pick(json!([null, null, null, [format!("{} {word}", index.saturating_sub(1))]])),
            "scope": pick(json!([null, null, {"mission": word, "workPackage": word, "component": word}])),
            "strategy": pick(json!([null, null, {"label": "a"}, {"label": word, "hypothesis": word, "targetFiles": [word]}])),
            "traits": pick(json!([null, null, {"server": word}])),
        });
        let result = pick(json!([
            {"status": "completed", "output": format!("the file says {word}"), "durationMs": 12.5},
            {"status": "completed", "output": {"rows": [index], "note": word}},
            {"exitCode": 0, "output": "done", "changedFiles": ["a.py", word]},
            {"exitCode": 1, "output": format!("AssertionError: {word}")},
            {"httpStatus": 503},
            {"error": {"code": "ETIMEDOUT", "message": word}},
            {"status": "failed", "reason": word, "error": "denied"},
            {"status": "cancelled"},
            {"status": "completed", "progress": {"made": "yes", "metric": word, "after": word}},
        ]));
        (call, result)
    };
    (0..count).map(step).collect()
}

/// Policies under which every slice of the state gets used.
pub fn policies() -> [Value; 4] {
    let rules = |preset| {
        json!({
            "preset": preset, "refuseCommands": ["sudo"], "askCommands": ["git push"], "stop": {"checks": ["pytest"]},
            "tools": {"charge": {"idempotent": false}}, "budget": {"perTool": {"fetch": 60}},
        })
    };
    let stated = json!({
        "rules": [
            {"id": "rate", "when": {"tool": "fetch"}, "limit": {"count": 3, "per": ["url"]}, "effect": "refuse"},
            {"id": "first", "when": {"tool": "charge"}, "requires": {"tool": "fetch"}, "effect": "ask"},
            {"id": "leak", "when": {"hosts": "*"}, "after": {"reads": "**/a.py"}, "effect": "warn"},
        ],
        "budget": {"calls": 60, "modelTokens": 3000, "agents": 2},
        "stop": {"require": ["pytest"]},
    });
    [json!({}), rules("default"), rules("strict"), stated]
}
