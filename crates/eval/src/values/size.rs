//! The sizes of sets, found without enumerating them where possible.

use throng_model::{LazySet, Value};

use super::{Access, members, overflow};
use crate::error::{Brief, Cause, Fault, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Saturates at `u64::MAX`.
    Finite(u64),
    Infinite,
    Unknown,
}

use Size::{Finite, Infinite, Unknown};

impl Size {
    pub fn exceeds(self, limit: u64) -> bool {
        !matches!(self, Finite(size) if size <= limit)
    }

    fn times(self, other: Size) -> Size {
        match (self, other) {
            (Finite(0), _) | (_, Finite(0)) => Finite(0),
            (Finite(a), Finite(b)) => Finite(a.saturating_mul(b)),
            (Unknown, _) | (_, Unknown) => Unknown,
            _ => Infinite,
        }
    }

    fn to_the(self, exponent: Size) -> Size {
        match (self, exponent) {
            (Finite(1), _) | (_, Finite(0)) => Finite(1),
            (Unknown, _) | (_, Unknown) => Unknown,
            (Finite(0), _) => Finite(0),
            (Finite(base), Finite(exponent)) => Finite(base.saturating_pow(exponent.min(64) as u32)),
            _ => Infinite,
        }
    }
}

pub fn size(set: &Value) -> Size {
    let lazy = match set {
        Value::Set(members) => return Finite(members.len() as u64),
        Value::Lazy(lazy) => &**lazy,
        _ => return Unknown,
    };
    match lazy {
        LazySet::Naturals | LazySet::Integers | LazySet::Reals | LazySet::Strings | LazySet::Anything => Infinite,
        LazySet::Interval(low, high) => Finite(if low > high { 0 } else { high.abs_diff(*low).saturating_add(1) }),
        LazySet::Subsets(base) => Finite(2).to_the(size(base)),
        LazySet::Sequences(base) if size(base) == Unknown => Unknown,
        LazySet::Sequences(_) => Infinite,
        LazySet::Functions(domain, range) => size(range).to_the(size(domain)),
        LazySet::Product(sets) => sets.values.iter().map(size).fold(Finite(1), Size::times),
        LazySet::Union(..) | LazySet::Intersection(..) | LazySet::Difference(..) => match members(set) {
            Ok(members) => Finite(members.len() as u64),
            Err(_) if is_surely_infinite(set) => Infinite,
            Err(_) => Unknown,
        },
    }
}

fn is_surely_infinite(set: &Value) -> bool {
    let Value::Lazy(lazy) = set else { return false };
    match &**lazy {
        LazySet::Union(a, b) => is_surely_infinite(a) || is_surely_infinite(b),
        LazySet::Difference(a, b) => is_surely_infinite(a) && is_surely_finite(b),
        LazySet::Intersection(..) => false,
        _ => size(set) == Infinite,
    }
}

fn is_surely_finite(set: &Value) -> bool {
    let Value::Lazy(lazy) = set else { return true };
    match &**lazy {
        LazySet::Union(a, b) => is_surely_finite(a) && is_surely_finite(b),
        LazySet::Intersection(a, b) => is_surely_finite(a) || is_surely_finite(b),
        LazySet::Difference(a, _) => is_surely_finite(a),
        _ => matches!(size(set), Finite(_)),
    }
}

pub fn cardinality(set: &Value) -> Result<i64> {
    match size(set.any_set()?) {
        Finite(size) => i64::try_from(size).map_err(|_| overflow(format_args!("the size of {}", Brief(set)))),
        _ => Ok(members(set)?.len() as i64),
    }
}

pub fn is_finite(set: &Value) -> Result<bool> {
    let finite = is_surely_finite(set.any_set()?);
    if finite || is_surely_infinite(set) {
        return Ok(finite);
    }
    Err(Fault::because(Cause::Unbounded, format!("cannot tell whether {} is finite", Brief(set))))
}
