//! The modules TLC and TLCExt.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::UNIX_EPOCH;

use throng_model::{DefinitionId, Expr, Kind, Native, Value};

use super::Call;
use crate::error::{Cause, Fault, Result};
use crate::values::{Access, check_size, function_on};

pub fn fail(call: &Call) -> Result<Value> {
    let parts = (0..call.operands.len()).map(|at| call.operand(at).map(|part| plain(&part)));
    Err(Fault::new(parts.collect::<Result<String>>()?))
}

pub fn assert(call: &Call) -> Result<Value> {
    if call.operand(0)?.bool()? {
        return Ok(Value::Bool(true));
    }
    Err(Fault::because(Cause::Assertion, format!("assertion failed: {}", plain(&call.operand(1)?))))
}

/// A string as it is, and any other value printed.
pub fn plain(value: &Value) -> String {
    if let Value::Str(text) = value { text.to_string() } else { value.to_string() }
}

pub fn print(call: &Call) -> Result<Value> {
    let host = &call.instance.world.host;
    if call.native == Native::PrintT {
        host.print(&[call.operand(0)?]);
        return Ok(Value::Bool(true));
    }
    host.print(&[call.operand(0)?, call.operand(1)?]);
    call.operand(1)
}

/// Seconds since 1970.
pub fn time() -> Value {
    Value::Int(UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64))
}

/// The same for equal values, in every run.
pub fn fingerprint(value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn definition(call: &Call) -> Result<Value> {
    let (name, model) = (call.operand(0)?, call.instance.model());
    let name = name.text()?;
    let found =
        model.definitions.iter().rposition(|definition| definition.name == name && definition.parameters.is_empty());
    let index = found.ok_or_else(|| Fault::new(format!("there is no definition `{name}` without parameters")))?;
    let expr = Expr::new(Kind::Call(DefinitionId(index as u32), Vec::new()), model.definitions[index].span);
    Ok(call.instance.value(&expr, call.at)?)
}

pub fn permutations(call: &Call) -> Result<Value> {
    let set = call.members(0)?;
    Ok(Value::set(orderings(&set)?.into_iter().map(|images| function_on(set.clone(), images.into()))))
}

/// Every ordering of `items`.
pub fn orderings(items: &[Value]) -> Result<Vec<Vec<Value>>> {
    check_size((1..=items.len()).fold(1, usize::saturating_mul))?;
    let insertions = |item: &Value, shorter: &[Value]| -> Vec<_> {
        (0..=shorter.len()).map(|at| [&shorter[..at], std::slice::from_ref(item), &shorter[at..]].concat()).collect()
    };
    Ok(items
        .iter()
        .fold(vec![Vec::new()], |all, item| all.iter().flat_map(|shorter| insertions(item, shorter)).collect()))
}
