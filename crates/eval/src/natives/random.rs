//! Random choices, also from sets that are too large to list.

use std::collections::BTreeSet;

use fastrand::Rng;
use throng_model::{LazySet, Native, Set, Value};

use super::Call;
use crate::error::{Brief, Fault, Result};
use crate::values::{Access, MAX_SET_SIZE, Members, Size, check_size, contains, function_on, members, select, size};

pub fn element(call: &Call) -> Result<Value> {
    draw(&call.operand(0)?, &mut call.instance.world.random.lock())
}

pub fn subset(call: &Call) -> Result<Value> {
    let (count, set) = (call.operand(0)?.natural()?, call.operand(1)?);
    let random = &mut *call.instance.world.random.lock();
    if matches!(size(&set), Size::Finite(size) if size <= (count as u64).saturating_mul(2)) {
        return Ok(Value::set(random.choose_multiple(members(&set)?.iter().cloned(), count.min(MAX_SET_SIZE))));
    }
    check_size(count)?;
    // A set of unknown size may have too few members.
    let (mut chosen, mut draws) = (BTreeSet::new(), 64 * (count + 1));
    while chosen.len() < count && draws > 0 {
        chosen.insert(draw(&set, random)?);
        draws -= 1;
    }
    Ok(Value::Set(Set::from_sorted(chosen)))
}

pub fn subsets(call: &Call) -> Result<Value> {
    let (count, base) = (call.operand(0)?.natural()?, call.members(2)?);
    check_size(count)?;
    if base.len() < 32 && count > 1 << base.len() {
        return Err(call.misused(0, "at most the number of subsets"));
    }
    let chance = match call.native {
        Native::RandomSubsetSet => call.operand(1)?.text()?.parse().unwrap_or(f64::NAN),
        _ => call.int(1)? as f64 / base.len().max(1) as f64,
    };
    if !(0.0..=1.0).contains(&chance) {
        return Err(call.misused(1, "such that each member's chance is between 0 and 1"));
    }
    let random = &mut *call.instance.world.random.lock();
    (0..count)
        .map(|_| select(&base, |_| Ok(random.f64() < chance)).map(Value::Set))
        .collect::<Result<_>>()
        .map(Value::Set)
}

/// The members of a set in a random order. A large set gives some random members first, and then all in order.
pub fn shuffled(set: &Value, mut random: Rng) -> Result<Box<dyn Iterator<Item = Result<Value>>>> {
    const DRAWS: u64 = 64;
    if size(set.any_set()?).exceeds(DRAWS) {
        let (all, set) = (Members::of(set)?, set.clone());
        return Ok(Box::new((0..DRAWS).map(move |_| draw(&set, &mut random)).chain(all.map(Ok))));
    }
    let mut all = members(set)?.to_vec();
    random.shuffle(&mut all);
    Ok(Box::new(all.into_iter().map(Ok)))
}

/// Each member is as likely as any other.
fn draw(set: &Value, random: &mut Rng) -> Result<Value> {
    let mut function = |domain: Set, ranges: Vec<&Value>| {
        Ok(function_on(domain, ranges.into_iter().map(|range| draw(range, random)).collect::<Result<_>>()?))
    };
    if let Value::Lazy(lazy) = set {
        match &**lazy {
            LazySet::Functions(domain, range) => {
                let domain = members(domain)?;
                return function(domain.clone(), vec![range; domain.len()]);
            }
            LazySet::Product(sets) => return function(sets.domain.clone(), sets.values.iter().collect()),
            LazySet::Interval(low, high) if low <= high => return Ok(Value::Int(random.i64(*low..=*high))),
            LazySet::Subsets(base) => return select(&members(base)?, |_| Ok(random.bool())).map(Value::Set),
            LazySet::Difference(all, excluded) => {
                for _ in 0..1000 {
                    let candidate = draw(all, random)?;
                    if !contains(excluded, &candidate)? {
                        return Ok(candidate);
                    }
                }
            }
            _ => {}
        }
    }
    let empty = || Fault::new(format!("cannot draw from the empty set {}", Brief(set)));
    random.choice(members(set)?.iter()).cloned().ok_or_else(empty)
}
