//! Functions, records, sequences, and strings used as sequences.

use std::ops::Range;
use std::sync::Arc;

use throng_model::{Function, Set, Symbols, Value};

use super::sets::merge as merge_sets;
use super::{Access, check_size, settle};
use crate::error::{Brief, Fault, Result};

pub fn function_on(domain: Set, values: Box<[Value]>) -> Value {
    Value::Function(Arc::new(Function { domain, values }))
}

/// From alternating names and values.
pub fn record(operands: &[Value]) -> Value {
    Value::function(operands.chunks_exact(2).map(|field| (field[0].clone(), field[1].clone())))
}

pub fn index<'a>(function: &'a Value, key: &Value) -> Result<&'a Value> {
    let points = function.function()?;
    let found = if let Value::Lazy(_) = key { points.get(&settle(key.clone())?) } else { points.get(key) };
    found.ok_or_else(|| missing_key(points, key))
}

#[cold]
fn missing_key(function: &Function, key: &Value) -> Fault {
    match key {
        Value::Str(name) if function.is_record() => {
            let mut fault = Fault::new(format!("the record {} has no field `{name}`", Brief(function)));
            let fields = function.domain.iter().filter_map(|field| field.text().ok());
            *fault.diagnostic = fault.diagnostic.clone().suggest(name.as_str(), fields);
            fault
        }
        _ => outside_domain(key, Brief(function)),
    }
}

pub fn outside_domain(key: &Value, function: impl std::fmt::Display) -> Fault {
    Fault::new(format!("{} is not in the domain of {function}", Brief(key)))
}

pub fn merge(first: &Value, second: &Value) -> Result<Value> {
    let (first, second) = (first.function()?, second.function()?);
    let domain = merge_sets(&first.domain, &second.domain)?;
    let values = domain.iter().filter_map(|key| first.get(key).or_else(|| second.get(key))).cloned().collect();
    Ok(function_on(domain, values))
}

pub fn length(sequence: &Value) -> Result<Value> {
    Ok(Value::Int(count(sequence)? as i64))
}

fn count(sequence: &Value) -> Result<usize> {
    match sequence {
        Value::Str(text) => Ok(text.as_str().chars().count()),
        _ => Ok(sequence.sequence()?.len()),
    }
}

pub fn head(sequence: &Value) -> Result<Value> {
    sequence.sequence()?.first().cloned().ok_or_else(|| Fault::new("the empty sequence has no Head"))
}

pub fn tail(sequence: &Value, symbols: &Symbols) -> Result<Value> {
    match count(sequence)? {
        0 => Err(Fault::new("the empty sequence has no Tail")),
        length => slice(sequence, 1..length, symbols),
    }
}

pub fn subsequence(sequence: &Value, from: i64, to: i64, symbols: &Symbols) -> Result<Value> {
    let length = count(sequence)?;
    if from > to {
        return slice(sequence, 0..0, symbols);
    }
    if from < 1 || to > length as i64 {
        return Err(Fault::new(format!("{from}..{to} is not within 1..{length}, the domain of {}", Brief(sequence))));
    }
    slice(sequence, from as usize - 1..to as usize, symbols)
}

fn slice(sequence: &Value, range: Range<usize>, symbols: &Symbols) -> Result<Value> {
    Ok(match sequence {
        Value::Str(text) => {
            Value::Str(symbols.get(&text.as_str().chars().take(range.end).skip(range.start).collect::<String>()))
        }
        _ => Value::tuple(sequence.sequence()?[range].iter().cloned()),
    })
}

pub fn concatenate(a: &Value, b: &Value, symbols: &Symbols) -> Result<Value> {
    let Value::Str(a) = a else { return join(a.sequence()?, b.sequence()?) };
    let parts = [a.as_str(), b.text()?];
    // A character takes far less room than a member.
    check_size((parts[0].len() + parts[1].len()) / 32)?;
    Ok(Value::Str(symbols.get(&parts.concat())))
}

pub fn join(a: &[Value], b: &[Value]) -> Result<Value> {
    check_size(a.len() + b.len())?;
    Ok(Value::tuple(a.iter().chain(b).cloned()))
}
