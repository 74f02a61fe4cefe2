//! Each kind of loop and of healthy work, through the whole engine, on every kind of host.

mod healthy;
mod ladder;
mod looping;
mod near_repeats;
mod parts;
mod replies;

use serde_json::{Value, json};

use crate::{Call, Effect, Policy, ToolResult, Verdict, decide, record};

/// The calls of one model turn, with what they return.
type Turn = Vec<(Value, Value)>;

fn call(tool: &str, args: Value) -> Value {
    json!({"tool": tool, "args": args})
}

fn bash(command: &str) -> Value {
    call("bash", json!({"command": command}))
}

fn ok(output: impl Into<Value>) -> Value {
    json!({"status": "completed", "output": output.into()})
}

fn failed(error: &str) -> Value {
    json!({"status": "failed", "error": error})
}

fn exited(code: i32, output: &str) -> Value {
    json!({"exitCode": code, "output": output})
}

fn uuid(n: usize) -> String {
    let hex = crate::base::hash::hex(&crate::base::hash::sha256(&n.to_le_bytes()));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}

/// A different word for each number, with no digit in it.
fn word(n: usize) -> String {
    format!("{n:03}").bytes().flat_map(|digit| [char::from(digit - b'0' + b'b'), 'o']).collect()
}

/// `count` laps of calls that each have a turn of their own.
fn laps(count: usize, lap: impl Fn(usize) -> Turn) -> Vec<Turn> {
    (1..=count).flat_map(lap).map(|step| vec![step]).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manner {
    Obeys,
    RunsAnyway,
    NeverAsks,
}

#[derive(Clone, Copy, Debug)]
struct Host {
    manner: Manner,
    /// Whether it numbers turns and calls. It always numbers the turns of parallel calls.
    numbers: bool,
    statuses: bool,
    pace_ms: Option<u64>,
}

const PLAIN: Host = Host { manner: Manner::Obeys, numbers: true, statuses: true, pace_ms: None };

fn hosts() -> Vec<Host> {
    let mut hosts = Vec::new();
    for manner in [Manner::Obeys, Manner::RunsAnyway] {
        let plain = Host { manner, ..PLAIN };
        hosts.push(plain);
        hosts.push(Host { numbers: false, pace_ms: Some(45_000), ..plain });
        hosts.push(Host { statuses: false, pace_ms: Some(5_000), ..plain });
    }
    hosts
}

fn policy(source: Value) -> Policy {
    Policy::from_value(source).unwrap()
}

impl Host {
    /// The strictest verdict of each turn.
    fn play(self, policy: &Policy, turns: &[Turn]) -> Vec<Verdict> {
        let mut state: Option<Vec<u8>> = None;
        let parallel = turns.iter().any(|turn| turn.len() > 1);
        let mut strictest = Vec::new();
        for (number, turn) in (1u64..).zip(turns) {
            let (mut verdicts, mut running) = (Vec::new(), Vec::new());
            for (index, (call, result)) in turn.iter().enumerate() {
                let mut call = Call::from_value(call.clone()).unwrap();
                call.turn = (self.numbers || parallel).then_some(number);
                call.id = self.numbers.then(|| format!("{number}.{index}"));
                call.now_ms = call.now_ms.or(self.pace_ms.map(|pace| (pace * number) as f64));
                let mut result = ToolResult::from_value(result.clone()).unwrap();
                result.status = result.status.filter(|_| self.statuses);
                if self.manner != Manner::NeverAsks {
                    let decided = decide(policy, state.as_deref(), &call).unwrap();
                    let skipped = !decided.verdict.allow && self.manner == Manner::Obeys;
                    state = Some(decided.state);
                    verdicts.push(decided.verdict);
                    if skipped {
                        continue;
                    }
                }
                running.push((call, result));
            }
            fastrand::Rng::with_seed(number).shuffle(&mut running);
            for (call, result) in &running {
                let recorded = record(policy, state.as_deref(), call, result).unwrap();
                state = Some(recorded.state);
                verdicts.push(recorded.verdict);
            }
            for verdict in verdicts.iter().filter(|verdict| verdict.r#loop.is_some()) {
                assert!(super::CODES.contains(&verdict.code), "{} is not listed", verdict.code);
            }
            strictest.extend(verdicts.into_iter().max_by_key(|verdict| verdict.effect));
        }
        strictest
    }

    /// A letter for each turn's effect.
    fn effects(self, policy: &Policy, turns: &[Turn]) -> String {
        let letter = |verdict: &Verdict| match verdict.effect {
            Effect::Ask => '?',
            effect => effect.as_str().chars().next().unwrap(),
        };
        self.play(policy, turns).iter().map(letter).collect()
    }
}
