//! Where in a call's arguments its shell line is.
//!
//! Most tools take it as `command` or `cmd`, and all the rules read that one. Rules that forbid
//! also read the other places that runtimes use, since missing one lets a forbidden call through.

use serde_json::Value;

use crate::model::Args;
use crate::shell::Script;

/// The line in the argument `name`, or else in `command` or `cmd`.
pub(crate) fn script<'a>(args: &'a Value, name: Option<&str>) -> Option<Script<'a>> {
    let line = match name {
        Some(name) => args.get(name),
        None => args.get("command").or_else(|| args.get("cmd")),
    };
    parse(line?, args)
}

/// Tools that spawn a process take its arguments in a list `args` beside the program.
fn parse<'a>(line: &'a Value, holder: &Value) -> Option<Script<'a>> {
    match (line.as_str(), holder.get("args").and_then(Value::as_array)) {
        (Some(line), Some(rest)) => Some(Script::with_arguments(line, rest)),
        _ => Script::from_value(line),
    }
}

/// Whether `test` holds for a line that [`script`] passes over: a `cmd` behind a `command`, a list
/// `commands` or `argv`, any of them in an `action`, or arguments that are a bare line or unparsed JSON.
pub(crate) fn any_other(args: &Value, test: &dyn Fn(&Script<'_>) -> bool) -> bool {
    let passes = |line| parse(line, args).is_some_and(|script| test(&script));
    let any_in = |inner: &Value| {
        script(inner, None).is_some_and(|script| test(&script)) || any_other(inner, test)
    };
    match args {
        Value::Object(_) => {
            let listed = args.get("commands");
            args.get("command").and(args.get("cmd")).is_some_and(passes)
                || args.get("argv").is_some_and(passes)
                || listed.is_some_and(passes)
                || listed.and_then(Value::as_array).is_some_and(|lines| lines.iter().any(passes))
                || args.get("action").filter(|action| action.is_object()).is_some_and(any_in)
        }
        Value::String(text) if text.trim_start().starts_with('{') => match Args::from_json(text) {
            Ok(parsed) if parsed.excess().is_none() => any_in(parsed.value()),
            Ok(_) | Err(_) => passes(args),
        },
        Value::String(_) | Value::Array(_) => passes(args),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
