//! The modules Bags and BagsExt. A bag is a function from its elements to their positive counts.

use std::collections::BTreeMap;

use throng_model::{Function, Value};

use super::Call;
use crate::error::{Fault, Result};
use crate::values::{Access, check_size, function_on, overflow, set_of, settle};

fn counts(bag: &Value) -> Result<Vec<(Value, i64)>> {
    counts_from(1, bag)
}

/// As in TLC, some operators let a bag keep the elements that it has no copies of.
fn counts_from(least: i64, bag: &Value) -> Result<Vec<(Value, i64)>> {
    let count = |(element, count): (&Value, &Value)| match count {
        Value::Int(count) if *count >= least => Ok((element.clone(), *count)),
        _ => Err(Fault::expected("a bag", bag)),
    };
    bag.function()?.pairs().map(count).collect()
}

fn copies(bag: &Function, element: &Value) -> Result<i64> {
    bag.get(element).map_or(Ok(0), Value::int)
}

fn add(a: i64, b: i64) -> Result<i64> {
    a.checked_add(b).ok_or_else(|| overflow("a bag's count"))
}

/// Adds up the counts of each element, and keeps the positive ones.
fn bag_of(counts: impl IntoIterator<Item = (Value, i64)>) -> Result<Value> {
    let mut totals = BTreeMap::new();
    for (element, count) in counts {
        let total = totals.entry(element).or_insert(0);
        *total = add(*total, count)?;
    }
    totals.retain(|_, total| *total > 0);
    let values = totals.values().copied().map(Value::Int).collect();
    Ok(function_on(set_of(totals.into_keys().collect())?, values))
}

pub fn is_bag(call: &Call) -> Result<Value> {
    Ok(Value::Bool(counts(&call.operand(0)?).is_ok()))
}

pub fn sum(bags: &[Value]) -> Result<Value> {
    bag_of(bags.iter().map(counts).collect::<Result<Vec<_>>>()?.into_iter().flatten())
}

pub fn subtract(call: &Call) -> Result<Value> {
    let (kept, removed) = (counts_from(0, &call.operand(0)?)?, counts_from(0, &call.operand(1)?)?);
    bag_of(kept.into_iter().chain(removed.into_iter().map(|(element, count)| (element, -count))))
}

pub fn cardinality(call: &Call) -> Result<Value> {
    counts(&call.operand(0)?)?.iter().try_fold(0, |total, (_, count)| add(total, *count)).map(Value::Int)
}

pub fn image(call: &mut Call) -> Result<Value> {
    let images =
        counts(&call.operand(1)?)?.into_iter().map(|(element, count)| Ok((call.apply_to(0, &element)?, count)));
    bag_of(images.collect::<Result<Vec<_>>>()?)
}

pub fn is_sub_bag(call: &Call) -> Result<Value> {
    let larger = call.operand(1)?;
    let larger = larger.function()?;
    let fits = |so_far, (element, count): &(Value, i64)| Ok(so_far && *count <= copies(larger, element)?);
    counts_from(0, &call.operand(0)?)?.iter().try_fold(true, fits).map(Value::Bool)
}

pub fn sub_bags(call: &Call) -> Result<Value> {
    let mut all = vec![Vec::new()];
    for (element, count) in counts(&call.operand(0)?)? {
        check_size(all.len().saturating_mul(count as usize + 1))?;
        let extend = |smaller: &Vec<_>, copies| [&smaller[..], &[(element.clone(), copies)]].concat();
        all = all.iter().flat_map(|smaller| (0..=count).map(move |copies| extend(smaller, copies))).collect();
    }
    all.into_iter().map(bag_of).collect::<Result<_>>().map(Value::Set)
}

pub fn fold(call: &mut Call) -> Result<Value> {
    let mut result = call.operand(1)?;
    for (element, count) in counts(&call.operand(2)?)? {
        for _ in 0..count {
            result = call.apply(0, &[result, element.clone()])?;
        }
    }
    settle(result)
}
