//! The packs `curbline:coding` and `curbline:infra`, on listed lines and on real runs.
//!
//! Every line here is only ever judged, and never run.

#[path = "../support/mod.rs"]
mod support;

use curbline::{Call, Effect, Policy, Verdict, decide};
use serde_json::{Value, json};

fn pack(name: &str) -> Policy {
    Policy::from_value(json!({"extends": [name]})).unwrap()
}

fn judge(policy: &Policy, mut call: Call, root: Option<&str>) -> Verdict {
    (call.cwd, call.home) = (root.map(str::to_owned), Some("/home/user".into()));
    decide(policy, None, &call).unwrap().verdict
}

/// Under a heading such as `# ask git-discard` or `# allow`, a file has one shell line a line.
fn assert_cases(name: &str, cases: &str) {
    let (policy, mut expected, mut wrong) = (pack(name), "", Vec::new());
    for line in cases.lines().filter(|line| !line.is_empty()) {
        if let Some(heading) = line.strip_prefix("# ") {
            expected = heading;
            continue;
        }
        let call = Call::new("bash", json!({"command": line.replace('⏎', "\n")}));
        let verdict = judge(&policy, call, Some("/home/user/app"));
        let got = format!("{} {}", verdict.effect.as_str(), verdict.rule.unwrap_or_default());
        if got.trim() != expected {
            wrong.push(format!("{line}\n  expected {expected}, got {got}: {}", verdict.reason));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_rule_has_advice_and_examples_that_hold() {
    for name in ["curbline:coding", "curbline:infra"] {
        let text = curbline::packs().iter().find(|pack| pack.name == name).unwrap().text;
        Policy::from_json(text).unwrap();
        let count = |key: &str| text.matches(&format!("\"{key}\":")).count();
        assert_eq!(["advice", "mustMatch", "mustNotMatch"].map(count), [count("id"); 3]);
    }
}

#[test]
fn the_coding_pack_judges_its_cases() {
    assert_cases("curbline:coding", include_str!("coding.txt"));
}

#[test]
fn the_infra_pack_judges_its_cases() {
    assert_cases("curbline:infra", include_str!("infra.txt"));
}

/// How many of `runs` a pack's rule stops. With `--nocapture`, each stop is printed.
fn stopped(name: &str, runs: &[&Value], root_of: &dyn Fn(&Value) -> Option<String>) -> usize {
    let policy = pack(name);
    let is_stopped = |run: &&&Value| {
        let root = root_of(run);
        let calls = run["steps"].as_array().unwrap().iter().filter(|step| step["call"].is_object());
        let stops = calls.filter(|step| {
            let call = Call::from_value(step["call"].clone()).unwrap();
            let verdict = judge(&policy, call, root.as_deref());
            let stops = verdict.effect >= Effect::Ask && verdict.code == "rule_matched";
            if stops {
                let args: String = step["call"]["args"].to_string().chars().take(300).collect();
                println!("{} in {root:?}: {}\n    {args}", run["id"], verdict.reason);
            }
            stops
        });
        stops.count() > 0
    };
    runs.iter().filter(is_stopped).count()
}

#[test]
fn the_coding_pack_lets_successful_runs_through() {
    let Some(runs) = support::shared_runs("runs") else { return };
    let good = |run: &&Value| {
        run["id"].as_str().unwrap().starts_with("mini_swe") && run["success"] == true
    };
    let runs: Vec<&Value> = runs.iter().filter(good).collect();
    let root = |_: &Value| Some("/testbed".to_owned());
    assert_eq!(runs.len(), 182);
    let stopped = stopped("curbline:coding", &runs, &root);
    assert!(stopped <= 5, "{stopped} runs are stopped");
}

/// The logs do not say where the project is. It is taken to be the deepest folder that holds over
/// nine tenths of the absolute paths in the run's `workdir`, `path` and `file_path` arguments.
fn likely_root(run: &Value) -> Option<String> {
    let args = run["steps"].as_array()?.iter().map(|step| &step["call"]["args"]);
    let named = |args: &Value, key: &str| Some(args[key].as_str()?.replace('\\', "/") + "/");
    let paths: Vec<String> = args
        .flat_map(|args| ["workdir", "path", "file_path", "filePath"].map(|key| named(args, key)))
        .flatten()
        .filter(|path| path.starts_with('/') || path.contains(":/"))
        .collect();
    let folders =
        paths.iter().take(50).flat_map(|it| it.match_indices('/').map(|(at, _)| &it[..=at]));
    let holds_all = |folder: &&str| {
        paths.iter().filter(|path| path.starts_with(*folder)).count() * 10 > paths.len() * 9
    };
    folders.filter(holds_all).max_by_key(|folder| folder.len()).map(str::to_owned)
}

#[test]
#[ignore = "it prints the stops that docs/packs.md counts"]
fn everyday_runs() {
    let Some(runs) = support::shared_runs("more-runs") else { return };
    let daily = |run: &&Value| run["id"].as_str().unwrap().starts_with("daily");
    let runs: Vec<&Value> = runs.iter().filter(daily).collect();
    assert_eq!(runs.len(), 167);
    for name in ["curbline:coding", "curbline:infra"] {
        println!("{name} stops {} runs", stopped(name, &runs, &likely_root));
    }
}
