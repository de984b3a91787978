//! Operators on sequences, from the modules Sequences, TLC and SequencesExt.

use std::borrow::Cow;

use throng_model::{Native, Value};

use super::Call;
use crate::error::Result;
use crate::values::{Access, check_size, equal, set_of};

/// The items of a sequence, or the characters of a string by their codes.
fn items(sequence: &Value) -> Result<Cow<'_, [Value]>> {
    match sequence {
        Value::Str(text) => Ok(text.as_str().chars().map(|character| Value::Int(character as i64)).collect()),
        _ => sequence.sequence().map(Cow::Borrowed),
    }
}

/// Undoes `items`, giving a string if `model` is one.
fn like(call: &Call, model: &Value, items: &[Value]) -> Value {
    let character = |code: &Value| char::from_u32(code.int().ok()? as u32);
    match model {
        Value::Str(_) => call.string(&items.iter().filter_map(character).collect::<String>()),
        _ => Value::tuple(items.iter().cloned()),
    }
}

fn first_where(
    places: impl Iterator<Item = usize>,
    mut test: impl FnMut(usize) -> Result<bool>,
) -> Result<Option<usize>> {
    places.map(|at| Ok(test(at)?.then_some(at))).find_map(Result::transpose).transpose()
}

fn shared_length(a: &[Value], b: &[Value]) -> Result<usize> {
    let shorter = a.len().min(b.len());
    Ok(first_where(0..shorter, |at| Ok(!equal(&a[at], &b[at])?))?.unwrap_or(shorter))
}

pub fn select(call: &mut Call) -> Result<Value> {
    let mut kept = Vec::new();
    for item in call.operand(0)?.sequence()? {
        if call.apply_to(1, item)?.bool()? {
            kept.push(item.clone());
        }
    }
    Ok(Value::tuple(kept))
}

pub fn sort(call: &mut Call) -> Result<Value> {
    merge_sort(call.operand(0)?.sequence()?, call).map(Value::tuple)
}

/// A later item goes first only if the operator says so, as in TLC. The operator can fail or be no order at all, which
/// the standard sorts do not allow.
fn merge_sort(items: &[Value], call: &mut Call) -> Result<Vec<Value>> {
    if items.len() < 2 {
        return Ok(items.to_vec());
    }
    let (early, late) = items.split_at(items.len() / 2);
    let (early, mut late) = (merge_sort(early, call)?, merge_sort(late, call)?.into_iter().peekable());
    let mut sorted = Vec::with_capacity(items.len());
    for item in early {
        while let Some(later) = late.peek()
            && call.apply(1, &[later.clone(), item.clone()])?.bool()?
        {
            sorted.extend(late.next());
        }
        sorted.push(item);
    }
    sorted.extend(late);
    Ok(sorted)
}

pub fn contains(call: &Call) -> Result<Value> {
    let (sequence, wanted) = (call.operand(0)?, call.value(1)?);
    let items = sequence.sequence()?;
    Ok(Value::Bool(first_where(0..items.len(), |at| equal(&items[at], &wanted))?.is_some()))
}

pub fn is_prefix(call: &Call) -> Result<Value> {
    let (prefix, whole) = (call.operand(0)?, call.operand(1)?);
    let (prefix, whole) = (items(&prefix)?, items(&whole)?);
    Ok(Value::Bool(prefix.len() <= whole.len() && shared_length(&prefix, &whole)? == prefix.len()))
}

pub fn common_prefix(call: &Call) -> Result<Value> {
    let sequences = call.members(0)?;
    let first = sequences.first().ok_or_else(|| call.misused(0, "a non-empty set of sequences"))?;
    let prefix = items(first)?;
    let length =
        sequences.iter().try_fold(prefix.len(), |length, other| shared_length(&prefix[..length], &items(other)?))?;
    Ok(like(call, first, &prefix[..length]))
}

pub fn remove_first(call: &mut Call) -> Result<Value> {
    let mut items = call.operand(0)?.sequence()?.to_vec();
    let found = first_where(0..items.len(), |at| match call.native {
        Native::RemoveFirst => equal(&items[at], &call.operand(1)?),
        _ => call.apply_to(1, &items[at])?.bool(),
    })?;
    if let Some(at) = found {
        items.remove(at);
    }
    Ok(Value::tuple(items))
}

/// An empty pattern is found before each item, and in an empty sequence.
pub fn replace(call: &Call) -> Result<Value> {
    let (replacement, pattern, whole) = (call.operand(0)?, call.operand(1)?, call.operand(2)?);
    let (replacement, pattern, text) = (items(&replacement)?, items(&pattern)?, items(&whole)?);
    let (mut result, mut at, mut searching) = (Vec::new(), 0, true);
    while at < text.len().max(1) {
        let found = searching && shared_length(&pattern, &text[at..])? == pattern.len();
        if found {
            result.extend_from_slice(&replacement);
            check_size(result.len())?;
            searching = call.native == Native::ReplaceAllSubSeqs;
            at += pattern.len();
        }
        if !found || pattern.is_empty() {
            result.extend(text.get(at).cloned());
            at += 1;
        }
    }
    Ok(like(call, &whole, &result))
}

/// The index in the whole sequence of the first or last item that passes, or 0.
pub fn find(call: &mut Call) -> Result<Value> {
    let sequence = call.operand(0)?;
    let items = sequence.sequence()?;
    let (from, to, test) = match call.native {
        Native::SelectInSeq | Native::SelectLastInSeq => (1, items.len() as i64, 1),
        _ => (call.int(1)?, call.int(2)?, 3),
    };
    if from > to {
        return Ok(Value::Int(0));
    }
    if from < 1 || to > items.len() as i64 {
        return Err(call.misused(if from < 1 { 1 } else { 2 }, "in the domain of the sequence"));
    }
    let (places, forwards) =
        (from as usize..=to as usize, matches!(call.native, Native::SelectInSeq | Native::SelectInSubSeq));
    let passes = |at: usize| call.apply_to(test, &items[at - 1])?.bool();
    let found = if forwards { first_where(places, passes) } else { first_where(places.rev(), passes) };
    Ok(Value::Int(found?.unwrap_or(0) as i64))
}

pub fn suffixes(call: &Call) -> Result<Value> {
    let sequence = call.operand(0)?;
    let items = items(&sequence)?;
    Ok(Value::set((0..=items.len()).map(|from| like(call, &sequence, &items[from..]))))
}

pub fn subsequences(call: &Call) -> Result<Value> {
    let sequence = call.operand(0)?;
    let items = sequence.sequence()?;
    check_size(2_usize.saturating_pow(items.len() as u32))?;
    let chosen =
        |mask: usize| items.iter().enumerate().filter(move |(at, _)| mask >> at & 1 == 1).map(|(_, item)| item.clone());
    set_of((0..1 << items.len()).map(|mask| Value::tuple(chosen(mask))).collect()).map(Value::Set)
}
