//! Building sets and testing membership.

use std::cmp::Ordering;
use std::sync::Arc;

use throng_model::{LazySet, Set, Value};

use super::compare::is_untyped_atom;
use super::{Access, MAX_SET_SIZE, Members, Size, check_size, compare, equal, members, settle, size};
use crate::error::{Brief, Cause, Fault, Result};

pub fn lazy(set: LazySet) -> Value {
    Value::Lazy(Arc::new(set))
}

/// The set of these settled values. It is an error if two of them cannot be compared.
pub fn set_of(mut values: Vec<Value>) -> Result<Set> {
    if !values.is_sorted_by(|a, b| a < b) {
        values.sort();
        values.dedup();
    }
    check_size(values.len())?;
    for pair in values.windows(2) {
        compare(&pair[0], &pair[1])?;
    }
    Ok(Set::from_sorted(values))
}

pub fn select(set: &Set, mut test: impl FnMut(&Value) -> Result<bool>) -> Result<Set> {
    let mut kept = Vec::new();
    for member in set.iter() {
        if test(member)? {
            kept.push(member.clone());
        }
    }
    Ok(if kept.len() == set.len() { set.clone() } else { Set::from_sorted(kept) })
}

pub fn merge(a: &Set, b: &Set) -> Result<Set> {
    if a.is_empty() || b.is_empty() {
        return Ok(if a.is_empty() { b } else { a }.clone());
    }
    let (mut a, mut b) = (&a[..], &b[..]);
    let mut merged = Vec::with_capacity(a.len() + b.len());
    while let ([x, after_x @ ..], [y, after_y @ ..]) = (a, b) {
        let least;
        (least, a, b) = match compare(x, y)? {
            Ordering::Less => (x, after_x, b),
            Ordering::Equal => (x, after_x, after_y),
            Ordering::Greater => (y, a, after_y),
        };
        merged.push(least.clone());
    }
    merged.extend(a.iter().chain(b).cloned());
    check_size(merged.len())?;
    Ok(Set::from_sorted(merged))
}

/// TLA+'s `value \in set`. It never enumerates `set`.
pub fn contains(set: &Value, value: &Value) -> Result<bool> {
    let lazy = match set {
        Value::Set(members) if matches!(value, Value::Lazy(_)) => return is_listed(members, &settle(value.clone())?),
        Value::Set(members) => return is_listed(members, value),
        Value::Lazy(lazy) => &**lazy,
        _ => return Err(Fault::expected("a set", set)),
    };
    match (lazy, value) {
        (LazySet::Naturals, Value::Int(number)) => Ok(*number >= 0),
        (LazySet::Interval(low, high), Value::Int(number)) => Ok(low <= number && number <= high),
        (LazySet::Interval(low, high), _) if low > high => Ok(false),
        (LazySet::Integers | LazySet::Reals, Value::Int(_))
        | (LazySet::Reals, Value::Real(_))
        | (LazySet::Strings, Value::Str(_))
        | (LazySet::Anything, _) => Ok(true),
        (LazySet::Subsets(base), _) => is_subset_of(value, &|member| contains(base, member)),
        (LazySet::Sequences(base), _) => is_sequence_of(value, &|item| contains(base, item)),
        (LazySet::Functions(domain, range), _) => is_function_of(value, domain, &|_, item| contains(range, item)),
        (LazySet::Product(sets), _) => {
            is_function_of(value, &Value::Set(sets.domain.clone()), &|at, item| contains(&sets.values[at], item))
        }
        (LazySet::Union(a, b), _) => Ok(contains(a, value)? || contains(b, value)?),
        (LazySet::Intersection(a, b), _) => Ok(contains(a, value)? && contains(b, value)?),
        (LazySet::Difference(a, b), _) => Ok(contains(a, value)? && !contains(b, value)?),
        _ => of_another_kind(value, Brief(set)),
    }
}

fn is_listed(members: &[Value], value: &Value) -> Result<bool> {
    let Err(place) = members.binary_search(value) else { return Ok(true) };
    for neighbour in members.iter().take(place + 1).skip(place.saturating_sub(1)) {
        compare(value, neighbour)?;
    }
    Ok(false)
}

fn of_another_kind(value: &Value, set: impl std::fmt::Display) -> Result<bool> {
    match value {
        _ if is_untyped_atom(value) => Ok(false),
        _ => Err(Fault::new(format!(
            "cannot tell whether {} is in {set}, whose members are of another kind",
            Brief(value)
        ))),
    }
}

pub fn is_subset_of(value: &Value, in_base: &dyn Fn(&Value) -> Result<bool>) -> Result<bool> {
    match value {
        Value::Set(members) => all(members.iter(), in_base),
        Value::Lazy(_) => all(Members::of(value)?, |member| in_base(&member)),
        _ => of_another_kind(value, "a set of subsets"),
    }
}

pub fn is_sequence_of(value: &Value, in_base: &dyn Fn(&Value) -> Result<bool>) -> Result<bool> {
    let Value::Function(function) = value else { return of_another_kind(value, "a set of sequences") };
    Ok(function.is_sequence() && all(&function.values, in_base)?)
}

/// `in_range` gets each key's index and value.
pub fn is_function_of(value: &Value, domain: &Value, in_range: &dyn Fn(usize, &Value) -> Result<bool>) -> Result<bool> {
    let Value::Function(function) = value else { return of_another_kind(value, "a set of functions or records") };
    Ok(equal(&Value::Set(function.domain.clone()), domain)?
        && all(function.values.iter().enumerate(), |(at, item)| in_range(at, item))?)
}

fn all<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> Result<bool>) -> Result<bool> {
    for item in items {
        if !test(item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn is_subset(a: &Value, b: &Value) -> Result<bool> {
    use LazySet::{Anything, Integers, Interval, Naturals, Reals, Sequences, Subsets};
    if let (Value::Lazy(x), Value::Lazy(y)) = (a, b.any_set()?) {
        match (&**x, &**y) {
            _ if x == y => return Ok(true),
            (Naturals | Integers, Integers | Reals) | (_, Anything) => return Ok(true),
            (Subsets(x), Subsets(y)) | (Sequences(x), Sequences(y)) => return is_subset(x, y),
            (&Interval(low, high), Interval(..) | Naturals | Integers) if low <= high => {
                return all([low, high], |end| contains(b, &Value::Int(end)));
            }
            _ => {}
        }
    }
    is_subset_of(a.any_set()?, &|member| contains(b, member))
}

/// The members of `set`, unless it is better left lazy: sets of records and the like are mostly there to be tested.
fn listing(set: &Value) -> Result<Option<Set>> {
    const WORTH_LISTING: u64 = 1 << 12;
    // A recursion that adds or removes a member at a time must not build a chain.
    const LONGEST_CHAIN: usize = 16;
    if let Value::Lazy(lazy) = set {
        let stays_lazy = match **lazy {
            LazySet::Interval(..) => size(set).exceeds(MAX_SET_SIZE as u64),
            LazySet::Union(..) | LazySet::Intersection(..) | LazySet::Difference(..) => chain(set) < LONGEST_CHAIN,
            _ => size(set).exceeds(WORTH_LISTING),
        };
        if stays_lazy {
            return Ok(None);
        }
    }
    match members(set) {
        Err(fault) if fault.cause == Cause::Unbounded => Ok(None),
        listed => listed.map(Some),
    }
}

fn chain(set: &Value) -> usize {
    let Value::Lazy(lazy) = set else { return 0 };
    match &**lazy {
        LazySet::Union(a, b) | LazySet::Intersection(a, b) | LazySet::Difference(a, b) => 1 + chain(a) + chain(b),
        _ => 0,
    }
}

pub fn union(a: &Value, b: &Value) -> Result<Value> {
    Ok(match (listing(a)?, listing(b)?) {
        (Some(a), Some(b)) => Value::Set(merge(&a, &b)?),
        _ => lazy(LazySet::Union(a.clone(), b.clone())),
    })
}

pub fn intersection(a: &Value, b: &Value) -> Result<Value> {
    b.any_set()?;
    if let Some(members) = listing(a)? {
        return select(&members, |member| contains(b, member)).map(Value::Set);
    }
    Ok(match listing(b)? {
        Some(members) => Value::Set(select(&members, |member| contains(a, member))?),
        None if matches!(size(b), Size::Finite(_)) => lazy(LazySet::Intersection(b.clone(), a.clone())),
        None => lazy(LazySet::Intersection(a.clone(), b.clone())),
    })
}

pub fn difference(a: &Value, b: &Value) -> Result<Value> {
    b.any_set()?;
    Ok(match listing(a)? {
        Some(members) => Value::Set(select(&members, |member| Ok(!contains(b, member)?))?),
        None => lazy(LazySet::Difference(a.clone(), b.clone())),
    })
}

pub fn big_union(sets: &Value) -> Result<Value> {
    let (mut listed, mut unlisted) = (Vec::new(), Vec::new());
    for set in members(sets)?.iter() {
        match set.any_set()? {
            Value::Set(members) => listed.extend(members.iter().cloned()),
            _ => unlisted.push(set.clone()),
        }
        if listed.len() > 2 * MAX_SET_SIZE {
            listed = set_of(listed)?.to_vec();
        }
    }
    Ok(unlisted.into_iter().fold(Value::Set(set_of(listed)?), |all, set| lazy(LazySet::Union(all, set))))
}

pub fn sequences(base: &Value) -> Result<Value> {
    Ok(match size(base.any_set()?) {
        Size::Finite(0) => Value::set([Value::tuple([])]),
        _ => lazy(LazySet::Sequences(base.clone())),
    })
}

/// The functions that take each key of `sets` into the set that it has there.
pub fn product(sets: &Value) -> Result<Value> {
    let Value::Function(sets) = sets else { return Err(Fault::expected("a function", sets)) };
    sets.values.iter().try_for_each(|set| set.any_set().map(drop))?;
    Ok(lazy(LazySet::Product(sets.clone())))
}
