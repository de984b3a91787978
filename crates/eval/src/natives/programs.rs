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

/// Fills in a template in Java's style: `%s` is the next argument, `%2$s` the second, `%<s` the last one again, `%n` a
/// new line and `%%` itself. `%-8.3s` pads and cuts, and `%S` gives capitals. Of a string, `%b` is `true` and
/// `%h` its hash code.
pub fn fill(template: &str, arguments: &[String]) -> Result<String> {
    let bad = || Fault::new(format!("cannot fill in the template {template:?} with {} arguments", arguments.len()));
    let (mut filled, mut rest, mut in_turn, mut last) = (String::new(), template, arguments.iter(), None);
    while let Some((text, after)) = rest.split_once('%') {
        let end = after.find(['s', 'S', 'b', 'B', 'h', 'H', 'n', '%']).ok_or_else(bad)?;
        filled += text;
        rest = &after[end + 1..];
        let (layout, conversion) = (&after[..end], &after[end..=end]);
        if let ("", "%" | "n") = (layout, conversion) {
            filled += if conversion == "n" { "\n" } else { "%" };
            continue;
        }
        let layout = if let Some((number, layout)) = layout.split_once('$') {
            last = number.parse().ok().and_then(|number: usize| arguments.get(number.checked_sub(1)?));
            layout
        } else {
            last = if layout.contains('<') { last } else { in_turn.next() };
            layout
        };
        let argument = last.ok_or_else(bad)?;
        let hash = |hash: u32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
        let text = match conversion {
            "s" | "S" => argument.clone(),
            "b" | "B" => "true".into(),
            "h" | "H" => format!("{:x}", argument.encode_utf16().fold(0, hash)),
            _ => return Err(bad()),
        };
        let text = laid_out(&text, &layout.replace('<', "")).ok_or_else(bad)?;
        filled += &if matches!(conversion, "S" | "B" | "H") { text.to_uppercase() } else { text };
    }
    Ok(filled + rest)
}

/// `layout` is an optional `-` for padding on the right, an optional width, and an optional `.` with the most characters.
fn laid_out(text: &str, layout: &str) -> Option<String> {
    let number = |digits: &str| digits.parse::<u16>().ok().map(usize::from);
    let (width, text) = match layout.split_once('.') {
        Some((width, most)) => (width, text.chars().take(number(most)?).collect()),
        None => (layout, text.to_owned()),
    };
    Some(match width.strip_prefix('-') {
        Some(width) => format!("{text:<0$}", number(width)?),
        None if width.is_empty() => text,
        None => format!("{text:>0$}", number(width)?),
    })
}
