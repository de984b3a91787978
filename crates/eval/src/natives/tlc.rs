//! The modules TLC and TLCExt.

use throng_model::{Native, Value};

use super::Call;
use crate::error::{Brief, Cause, Fault, Result};
use crate::values::{Access, check_size, function_on, members};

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
fn plain(value: &Value) -> String {
    if let Value::Str(text) = value { text.to_string() } else { Brief(value).to_string() }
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

pub fn permutations(call: &Call) -> Result<Value> {
    let set = members(&call.operand(0)?)?;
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
