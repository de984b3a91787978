//! Running programs and reading the environment, from module IOUtils.

use throng_model::{Native, Value};

use super::Call;
use super::tlc::plain;
use crate::error::{Fault, Result};
use crate::values::Access;

pub fn environment(call: &Call) -> Value {
    let variables = call.instance.world.host.environment();
    call.record(variables.iter().map(|(name, value)| (name.as_str(), call.string(value))))
}

pub fn run(call: &Call) -> Result<Value> {
    let texts = |index| -> Result<Vec<String>> {
        call.operand(index)?.sequence()?.iter().map(|word| word.text().map(String::from)).collect()
    };
    let has_environment = matches!(call.native, Native::IoEnvExec | Native::IoEnvExecTemplate);
    let first = usize::from(has_environment);
    let (mut command, mut environment) = (texts(first)?, Vec::new());
    if has_environment {
        environment.extend(call.operand(0)?.function()?.pairs().map(|(name, value)| (plain(name), plain(value))));
    }
    if matches!(call.native, Native::IoExecTemplate | Native::IoEnvExecTemplate) {
        let arguments = texts(first + 1)?;
        command = command.iter().map(|word| fill(word, &arguments)).collect::<Result<_>>()?;
    }
    let program = command.first().ok_or_else(|| call.misused(first, "a command"))?;
    let finished = call.instance.world.host.run(&command, &environment);
    let finished = finished.map_err(|error| Fault::new(format!("cannot run `{program}`: {error}")))?;
    Ok(outcome(call, finished.status, &finished.stdout, &finished.stderr))
}

pub fn outcome(call: &Call, status: i32, stdout: &str, stderr: &str) -> Value {
    call.record([
        ("exitValue", Value::Int(status.into())),
        ("stdout", call.string(stdout)),
        ("stderr", call.string(stderr)),
    ])
}

/// Fills in a template in Java's style: `%s` is the next argument, `%2$s` the second, `%n` a new line and `%%` itself.
pub fn fill(template: &str, arguments: &[String]) -> Result<String> {
    let bad = || Fault::new(format!("cannot fill in the template {template:?} with {} arguments", arguments.len()));
    let (mut filled, mut rest, mut in_turn) = (String::new(), template, arguments.iter());
    while let Some((text, after)) = rest.split_once('%') {
        let end = after.find(['s', 'n', '%']).ok_or_else(bad)?;
        let numbered = |field: &str| arguments.get(field.strip_suffix("$s")?.parse::<usize>().ok()?.checked_sub(1)?);
        filled += text;
        filled += match &after[..=end] {
            "%" => "%",
            "n" => "\n",
            "s" => in_turn.next().ok_or_else(bad)?,
            field => numbered(field).ok_or_else(bad)?,
        };
        rest = &after[end + 1..];
    }
    Ok(filled + rest)
}
