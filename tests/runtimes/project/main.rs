use curbline::{Call, Error, Policy, decide};

fn main() -> Result<(), Error> {
    let policy = Policy::from_json(r#"{"allowTools": ["fetch"]}"#)?;
    let call = Call::from_json(r#"{"tool": "bash"}"#)?;
    let first = decide(&policy, None, &call)?;
    let second = decide(&policy, Some(&first.state), &call)?;
    println!("{}", second.verdict.effect.as_str());
    Ok(())
}
