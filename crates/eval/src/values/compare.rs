//! Comparison, which is an error where TLA+ leaves the answer open.

use std::cmp::Ordering;

use throng_model::{LazySet, Set, Value};

use super::{Size, settle, size};
use crate::error::{Brief, Cause, Fault, Result};

/// Compares two settled values in `Value`'s order, and fails on reaching two parts of different kinds.
pub fn compare(a: &Value, b: &Value) -> Result<Ordering> {
    walk(a, b).map_err(|(left, right)| incomparable(a, b, left, right))
}

/// TLA+'s `=`.
pub fn equal(a: &Value, b: &Value) -> Result<bool> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a == b),
        (Value::Lazy(_), Value::Lazy(_) | Value::Set(_)) | (Value::Set(_), Value::Lazy(_)) => equal_sets(a, b),
        _ => Ok(compare(a, b)?.is_eq()),
    }
}

fn equal_sets(a: &Value, b: &Value) -> Result<bool> {
    use LazySet::{Sequences, Subsets};
    if let (Value::Lazy(a), Value::Lazy(b)) = (a, b) {
        match (&**a, &**b) {
            _ if a == b => return Ok(true),
            (Subsets(a), Subsets(b)) | (Sequences(a), Sequences(b)) => return equal(a, b),
            _ => {}
        }
    }
    Ok(!sizes_differ(a, b) && compare(&settle(a.clone())?, &settle(b.clone())?)?.is_eq())
}

/// The parts that cannot be compared.
type Clash<'a> = (&'a Value, &'a Value);

fn walk<'a>(a: &'a Value, b: &'a Value) -> std::result::Result<Ordering, Clash<'a>> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        (Value::Str(a), Value::Str(b)) => Ok(a.cmp(b)),
        (Value::Set(a), Value::Set(b)) => walk_sets(a, b),
        (Value::Function(a), Value::Function(b)) => match walk_sets(&a.domain, &b.domain)? {
            Ordering::Equal => walk_lists(&a.values, &b.values),
            order => Ok(order),
        },
        (Value::Atom(a), Value::Atom(b)) if a.atom_type() == b.atom_type() => Ok(a.cmp(b)),
        (Value::Bool(_), Value::Bool(_)) | (Value::Real(_), Value::Real(_)) => Ok(a.cmp(b)),
        _ if is_untyped_atom(a) || is_untyped_atom(b) => Ok(a.cmp(b)),
        (Value::Lazy(x), Value::Lazy(y)) if x == y || (is_basic(x) && is_basic(y)) => Ok(a.cmp(b)),
        (Value::Lazy(_) | Value::Set(_), Value::Lazy(_) | Value::Set(_)) if sizes_differ(a, b) => Ok(a.cmp(b)),
        _ => Err((a, b)),
    }
}

pub(super) fn is_untyped_atom(value: &Value) -> bool {
    matches!(value, Value::Atom(atom) if atom.atom_type().is_none())
}

fn walk_sets<'a>(a: &'a Set, b: &'a Set) -> std::result::Result<Ordering, Clash<'a>> {
    if a.len() == b.len() { walk_lists(a, b) } else { Ok(a.len().cmp(&b.len())) }
}

fn walk_lists<'a>(a: &'a [Value], b: &'a [Value]) -> std::result::Result<Ordering, Clash<'a>> {
    if !std::ptr::eq(a, b) {
        for (a, b) in a.iter().zip(b) {
            let order = walk(a, b)?;
            if order.is_ne() {
                return Ok(order);
            }
        }
    }
    Ok(Ordering::Equal)
}

/// Whether no other such form denotes the same set.
fn is_basic(set: &LazySet) -> bool {
    match set {
        LazySet::Interval(low, high) => low <= high,
        _ => matches!(set, LazySet::Naturals | LazySet::Integers | LazySet::Reals | LazySet::Strings),
    }
}

fn sizes_differ(a: &Value, b: &Value) -> bool {
    let (a, b) = (size(a), size(b));
    a != b && a != Size::Unknown && b != Size::Unknown
}

#[cold]
fn incomparable(a: &Value, b: &Value, left: &Value, right: &Value) -> Fault {
    let text = format!("cannot compare {} with {}", Brief(a), Brief(b));
    if let (Value::Lazy(_) | Value::Set(_), Value::Lazy(_) | Value::Set(_)) = (left, right) {
        return Fault::because(Cause::Unbounded, format!("{text}: that needs a set that cannot be enumerated"));
    }
    let parts = if std::ptr::eq(a, left) { "they".into() } else { format!("{} and {}", Brief(left), Brief(right)) };
    Fault::new(format!("{text}: {parts} are of different kinds")).help(match (left, right) {
        (Value::Atom(_), _) | (_, Value::Atom(_)) => {
            "a model value named like `A_1` has the type `A`, and can be compared only with untyped ones and its like"
        }
        _ => "TLA+ does not say whether they are equal; a model value can be compared with anything",
    })
}
