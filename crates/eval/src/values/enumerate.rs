//! Listing the members of a set, in `Value`'s order.

use std::ops::RangeInclusive;

use throng_model::{LazySet, Set, Value};

use super::sets::merge;
use super::{Access, Size, contains, function_on, select, size};
use crate::error::{Brief, Cause, Fault, Result};

/// The most members of a set, or points of a function, that are held at once. Quantifiers and membership tests need
/// not hold them.
pub const MAX_SET_SIZE: usize = 1 << 24;

/// All the members of a set.
pub fn members(set: &Value) -> Result<Set> {
    let Value::Lazy(lazy) = set else {
        return if let Value::Set(members) = set { Ok(members.clone()) } else { Err(Fault::expected("a set", set)) };
    };
    match &**lazy {
        LazySet::Interval(1, high @ 0..=32) => Ok(Set::one_to(*high as usize)),
        LazySet::Union(a, b) => merge(&members(a)?, &members(b)?),
        LazySet::Intersection(a, b) => select(&members(a)?, |member| contains(b, member)),
        LazySet::Difference(a, b) => select(&members(a)?, |member| Ok(!contains(b, member)?)),
        _ => match size(set) {
            Size::Finite(size) if size > MAX_SET_SIZE as u64 => Err(too_large(Brief(set))),
            _ => Ok(Set::from_sorted(Members::of(set)?)),
        },
    }
}

/// The form that is stored in other values and in states: a lazy set is enumerated if it can be.
#[inline]
pub fn settle(value: Value) -> Result<Value> {
    if !matches!(value, Value::Lazy(_)) {
        return Ok(value);
    }
    match members(&value) {
        Ok(members) => Ok(Value::Set(members)),
        Err(fault) if fault.cause == Cause::Unbounded => Ok(value),
        Err(fault) => Err(fault),
    }
}

/// Refuses a result of this many members if that is past the limit.
pub fn check_size(size: usize) -> Result<()> {
    if size > MAX_SET_SIZE { Err(too_large("the result")) } else { Ok(()) }
}

#[cold]
fn too_large(what: impl std::fmt::Display) -> Fault {
    Fault::because(Cause::Unbounded, format!("{what} has more than {MAX_SET_SIZE} members, the most that can be held"))
}

/// The members of a finite set of any size, one at a time.
///
/// ```
/// use throng_model::{LazySet, Value};
/// let huge = Value::Lazy(LazySet::Interval(5, i64::MAX).into());
/// assert_eq!(throng_eval::Members::of(&huge).unwrap().nth(2), Some(Value::Int(7)));
/// ```
pub struct Members(Source);

enum Source {
    Listed(Set, usize),
    Interval(RangeInclusive<i64>),
    Subsets(Combinations),
    Functions(Odometer),
}

impl Members {
    pub fn of(set: &Value) -> Result<Members> {
        let listed = |members| Source::Listed(members, 0);
        let Value::Lazy(lazy) = set.any_set()? else { return Ok(Members(listed(members(set)?))) };
        Ok(Members(match &**lazy {
            LazySet::Interval(low, high) => Source::Interval(*low..=*high),
            LazySet::Union(..) | LazySet::Intersection(..) | LazySet::Difference(..) => listed(members(set)?),
            LazySet::Subsets(base) => Source::Subsets(Combinations::new(members(base)?, 0..=usize::MAX)),
            _ if size(set) == Size::Finite(0) => listed(Set::default()),
            LazySet::Functions(domain, range) => {
                let domain = members(domain)?;
                let range = if domain.is_empty() { Set::default() } else { members(range)? };
                Source::Functions(Odometer::new(vec![range; domain.len()], domain))
            }
            LazySet::Product(sets) => {
                let ranges = sets.values.iter().map(members).collect::<Result<_>>()?;
                Source::Functions(Odometer::new(ranges, sets.domain.clone()))
            }
            _ => {
                let fault =
                    Fault::because(Cause::Unbounded, format!("cannot enumerate the infinite set {}", Brief(set)));
                return Err(fault.help("use a finite set here, or have the configuration replace this one"));
            }
        }))
    }
}

impl Iterator for Members {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        match &mut self.0 {
            Source::Listed(members, at) => {
                *at += 1;
                members.get(*at - 1).cloned()
            }
            Source::Interval(range) => range.next().map(Value::Int),
            Source::Subsets(subsets) => subsets.next(),
            Source::Functions(functions) => functions.next(),
        }
    }
}

/// The subsets of a set whose sizes lie in a range.
pub struct Combinations {
    base: Set,
    largest: usize,
    picks: Option<Vec<usize>>,
}

impl Combinations {
    pub fn new(base: Set, sizes: RangeInclusive<usize>) -> Combinations {
        let largest = base.len().min(*sizes.end());
        Combinations { base, largest, picks: (*sizes.start() <= largest).then(|| (0..*sizes.start()).collect()) }
    }
}

impl Iterator for Combinations {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let picks = self.picks.as_mut()?;
        let subset = Set::from_sorted(picks.iter().map(|&at| self.base[at].clone()));
        let slack = self.base.len() - picks.len();
        match (0..picks.len()).rfind(|&place| picks[place] < place + slack) {
            Some(place) => {
                let first = picks[place] + 1;
                picks[place..].iter_mut().zip(first..).for_each(|(pick, at)| *pick = at);
            }
            None if picks.len() < self.largest => *picks = (0..=picks.len()).collect(),
            None => self.picks = None,
        }
        Some(Value::Set(subset))
    }
}

/// The functions that take each key into its own non-empty range; the last key changes fastest.
struct Odometer {
    domain: Set,
    ranges: Vec<Set>,
    picks: Option<Vec<usize>>,
}

impl Odometer {
    fn new(ranges: Vec<Set>, domain: Set) -> Odometer {
        Odometer { picks: Some(vec![0; ranges.len()]), ranges, domain }
    }

    fn next(&mut self) -> Option<Value> {
        let picks = self.picks.as_mut()?;
        let values = self.ranges.iter().zip(&*picks).map(|(range, &at)| range[at].clone()).collect();
        match (0..picks.len()).rfind(|&place| picks[place] + 1 < self.ranges[place].len()) {
            Some(place) => {
                picks[place] += 1;
                picks[place + 1..].fill(0);
            }
            None => self.picks = None,
        }
        Some(function_on(self.domain.clone(), values))
    }
}
