//! Finite and lazy sets.

use std::cmp::Ordering;

use throng_model::{Op, Value};

use super::{Form, Handle, Items, Operations, Primitive};

/// Larger sets are left to the reference evaluator, which knows the limit on their size.
const LARGEST_ENUMERATED_HERE: usize = 1 << 20;
const SETTLE: u32 = 210;
const MEMBERS: u32 = 211;
const SELECT: u32 = 212;

/// The kinds of `LazySet`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lazy {
    Naturals,
    Integers,
    Reals,
    Strings,
    Interval,
    Subsets,
    Sequences,
    Functions,
    Product,
    Union,
    Intersection,
    Difference,
}

impl Lazy {
    pub(super) const ALL: [Lazy; 12] = {
        use Lazy::*;
        [
            Naturals,
            Integers,
            Reals,
            Strings,
            Interval,
            Subsets,
            Sequences,
            Functions,
            Product,
            Union,
            Intersection,
            Difference,
        ]
    };
}

impl Operations {
    #[inline]
    pub fn sorted_set(&self, members: &[Handle]) -> Option<Handle> {
        self.heap().intern(Form::Set, 0, members)
    }

    /// The set of these members, which it sorts in place.
    pub fn set(&self, members: &mut [Handle]) -> Option<Handle> {
        if members.len() > 64 {
            return self.large_set(members);
        }
        let mut count = 0;
        for at in 0..members.len() {
            let member = members[at];
            if members[..count].contains(&member) {
                continue;
            }
            let mut place = count;
            while place > 0 && self.compare(members[place - 1], member)?.is_gt() {
                members[place] = members[place - 1];
                place -= 1;
            }
            members[place] = member;
            count += 1;
        }
        self.sorted_set(&members[..count])
    }

    /// A merge sort, because a comparison may fail.
    fn large_set(&self, members: &[Handle]) -> Option<Handle> {
        fn sorted(operations: &Operations, members: &[Handle]) -> Option<Items> {
            if members.len() <= 1 {
                return Some(Items::from_slice(members));
            }
            let (front, back) = members.split_at(members.len() / 2);
            operations.merged(&sorted(operations, front)?, &sorted(operations, back)?)
        }
        self.sorted_set(&sorted(self, members)?)
    }

    fn merged(&self, mut a: &[Handle], mut b: &[Handle]) -> Option<Items> {
        let mut all = Items::with_capacity(a.len() + b.len());
        if let (&[lone], many) | (many, &[lone]) = (a, b) {
            all.extend_from_slice(many);
            if let Err(place) = self.search(many, lone)? {
                all.insert(place, lone);
            }
            return Some(all);
        }
        while let (Some(&left), Some(&right)) = (a.first(), b.first()) {
            let order = self.compare(left, right)?;
            all.push(if order.is_le() { left } else { right });
            a = &a[usize::from(order.is_le())..];
            b = &b[usize::from(order.is_ge())..];
        }
        all.extend_from_slice(a);
        all.extend_from_slice(b);
        Some(all)
    }

    /// A binary search. It meets both neighbours of an absent value, so it fails wherever the reference does.
    pub(super) fn search(&self, members: &[Handle], wanted: Handle) -> Option<Result<usize, usize>> {
        if members.len() <= 64
            && let Some(place) = members.iter().position(|&member| member == wanted)
        {
            return Some(Ok(place));
        }
        let (mut low, mut high) = (0, members.len());
        while low < high {
            let middle = (low + high) / 2;
            match self.compare(members[middle], wanted)? {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(Ok(middle)),
                Ordering::Greater => high = middle,
            }
        }
        Some(Err(low))
    }

    pub(super) fn select(&self, set: Handle, flags: &[Handle]) -> Option<Handle> {
        let select = || {
            let members = self.items(Form::Set, set)?.iter().zip(flags);
            self.sorted_set(
                &members.filter(|(_, flag)| **flag == Handle::TRUE).map(|(&member, _)| member).collect::<Items>(),
            )
        };
        let mask = flags.iter().try_fold(0, |mask: i64, flag| Some(mask << 1 | i64::from(flag.as_bool()?)))?;
        if flags.len() < 30 { self.cached(SELECT, set, Handle::int(mask)?, select) } else { select() }
    }

    #[inline]
    pub(super) fn contains(&self, set: Handle, value: Handle) -> Option<bool> {
        let answer = self.cached(Op::In as u32, value, set, || {
            let node = self.heap().node(set)?;
            let sure = match node.form {
                Form::Set => self.has_member(set, node.items, value),
                _ => self.is_surely_in_lazy(set, value).filter(|&sure| sure),
            };
            sure.map(Handle::bool).or_else(|| self.by_reference(Op::In, &[value, set]))
        });
        answer?.as_bool()
    }

    /// A scan compares handles, many at once, where a search must compare values.
    #[inline]
    fn has_member(&self, set: Handle, members: &[Handle], value: Handle) -> Option<bool> {
        if value.is_node() && (4..=256).contains(&members.len()) {
            let is_there = members.iter().fold(false, |found, &member| found | (member == value));
            if is_there || self.is_comparable_with_all(value, set) {
                return Some(is_there);
            }
        }
        self.search(members, value).map(|place| place.is_ok())
    }

    /// Settles the usual case, a type invariant that holds.
    fn is_surely_in_lazy(&self, set: Handle, value: Handle) -> Option<bool> {
        let all_in = |values: &[Handle], set| values.iter().all(|&value| self.contains(set, value) == Some(true));
        Some(match self.lazy_parts(set)? {
            (Lazy::Naturals, _) => value.as_int()? >= 0,
            (Lazy::Integers, _) => value.as_int().is_some(),
            (Lazy::Interval, [low, high]) => (low.as_int()?..=high.as_int()?).contains(&value.as_int()?),
            (Lazy::Subsets, &[base]) => all_in(self.items(Form::Set, value)?, base),
            (Lazy::Sequences, &[base]) => all_in(self.items(Form::Sequence, value)?, base),
            (Lazy::Functions, &[domain, range]) => {
                let (keys, values) = self.pairs(value)?;
                keys == self.settle(domain)? && all_in(values, range)
            }
            (Lazy::Product, &[factors]) => {
                let ((keys, values), (wanted_keys, sets)) = (self.pairs(value)?, self.pairs(factors)?);
                keys == wanted_keys && values.iter().zip(sets).all(|(&value, &set)| all_in(&[value], set))
            }
            (Lazy::Union, &[a, b]) => self.contains(a, value)? || self.contains(b, value)?,
            (Lazy::Intersection, &[a, b]) => self.contains(a, value)? && self.contains(b, value)?,
            (Lazy::Difference, &[a, b]) => self.contains(a, value)? && !self.contains(b, value)?,
            _ => false,
        })
    }

    pub(super) fn is_subset(&self, a: Handle, b: Handle) -> Option<Handle> {
        self.cached(Op::SubsetEq as u32, a, b, || match self.items(Form::Set, a) {
            Some(members) if self.is_set(b) => {
                for &member in members {
                    if !self.contains(b, member)? {
                        return Some(Handle::FALSE);
                    }
                }
                Some(Handle::TRUE)
            }
            _ => self.by_reference(Op::SubsetEq, &[a, b]),
        })
    }

    #[inline]
    pub(super) fn union(&self, a: Handle, b: Handle) -> Option<Handle> {
        self.cached(Op::Union as u32, a, b, || match self.items(Form::Set, a).zip(self.items(Form::Set, b)) {
            Some((left, right)) => match self.merged(left, right)? {
                all if all.len() == left.len() => Some(a),
                all => self.sorted_set(&all),
            },
            None => self.by_reference(Op::Union, &[a, b]),
        })
    }

    /// An intersection or a difference.
    #[inline]
    pub(super) fn sift(&self, op: Op, a: Handle, b: Handle) -> Option<Handle> {
        self.cached(op as u32, a, b, || {
            let Some((members, others)) = self.items(Form::Set, a).zip(self.items(Form::Set, b)) else {
                return self.by_reference(op, &[a, b]);
            };
            let mut kept = Items::new();
            for &member in members {
                if self.has_member(b, others, member)? == (op == Op::Intersection) {
                    kept.push(member);
                }
            }
            self.sorted_set(&kept)
        })
    }

    pub(super) fn big_union(&self, sets: Handle) -> Option<Handle> {
        self.cached(Op::BigUnion as u32, sets, sets, || {
            let finite = || {
                let mut parts = self.items(Form::Set, sets)?.iter().map(|&set| self.items(Form::Set, set));
                self.sorted_set(&parts.try_fold(Items::new(), |all, part| self.merged(&all, part?))?)
            };
            finite().or_else(|| self.by_reference(Op::BigUnion, &[sets]))
        })
    }

    /// `low..high`, settled.
    pub(super) fn interval(&self, low: Handle, high: Handle) -> Option<Handle> {
        self.cached(Op::Interval as u32, low, high, || match low.as_int().zip(high.as_int()) {
            Some((low, high)) if high - low < LARGEST_ENUMERATED_HERE as i64 => {
                self.sorted_set(&(low as i32..=high as i32).map(Handle::small).collect::<Items>())
            }
            _ => self.settle(self.by_reference(Op::Interval, &[low, high])?),
        })
    }

    pub(super) fn between(&self, value: Handle, low: Handle, high: Handle) -> Option<bool> {
        match (value.as_int(), low.as_int(), high.as_int()) {
            (Some(value), Some(low), Some(high)) => Some(low <= value && value <= high),
            _ => self.contains(self.by_reference(Op::Interval, &[low, high])?, value),
        }
    }

    pub fn is_set(&self, value: Handle) -> bool {
        self.heap().node(value).is_some_and(|node| matches!(node.form, Form::Set | Form::Lazy))
    }

    pub(super) fn lazy(&self, kind: Lazy, operands: &[Handle]) -> Option<Handle> {
        self.heap().intern(Form::Lazy, kind as u32, operands)
    }

    pub(super) fn checked_lazy(&self, kind: Lazy, operands: &[Handle]) -> Option<Handle> {
        let sets = if kind == Lazy::Product { self.pairs(*operands.first()?)?.1 } else { operands };
        sets.iter().all(|&set| self.is_set(set)).then(|| self.lazy(kind, operands))?
    }

    pub fn lazy_parts(&self, set: Handle) -> Option<(Lazy, &[Handle])> {
        let node = self.heap().node(set).filter(|node| node.form == Form::Lazy)?;
        Some((Lazy::ALL[node.detail as usize], node.items))
    }

    #[inline]
    pub fn settle(&self, value: Handle) -> Option<Handle> {
        if self.lazy_parts(value).is_none() {
            return Some(value);
        }
        self.cached(SETTLE, value, value, || {
            self.members(value).or_else(|| self.handle(&throng_eval::settle(self.value(value)).ok()?))
        })
    }

    #[inline]
    pub fn members(&self, set: Handle) -> Option<Handle> {
        if self.heap().node(set)?.form == Form::Set {
            return Some(set);
        }
        self.cached(MEMBERS, set, set, || {
            if let Some(&known) = self.universe.enumerated.read().get(&set) {
                return Some(known);
            }
            let by_reference = || self.handle(&Value::Set(throng_eval::members(&self.value(set)).ok()?));
            let here = match self.lazy_parts(set)? {
                (Lazy::Union, &[a, b]) if self.has_at_most(set, LARGEST_ENUMERATED_HERE as i64) => {
                    crate::with_stack(|| self.union(self.members(a)?, self.members(b)?))
                }
                _ => self.all_functions(set),
            };
            let members = here.or_else(by_reference)?;
            self.universe.enumerated.write().insert(set, members);
            Some(members)
        })
    }

    /// False if the set is larger, or if only enumerating a large set would tell.
    pub fn has_at_most(&self, set: Handle, most: i64) -> bool {
        self.size_bound(set).is_some_and(|size| size <= most)
    }

    fn size_bound(&self, set: Handle) -> Option<i64> {
        match self.lazy_parts(set) {
            Some((Lazy::Union, &[a, b])) => self.size_bound(a)?.checked_add(self.size_bound(b)?),
            Some((Lazy::Intersection | Lazy::Difference, &[a, _])) => self.size_bound(a),
            _ => self.apply(Primitive::Op(Op::Cardinality), &[set])?.as_int(),
        }
    }

    /// Enumerates a set of functions or records. These are what actions choose from, and they can be large.
    fn all_functions(&self, set: Handle) -> Option<Handle> {
        let choices = |&set| self.items(Form::Set, self.members(set)?);
        let (domain, choices): (_, Vec<_>) = match self.lazy_parts(set)? {
            (Lazy::Functions, [domain, range]) => {
                (self.members(*domain)?, choices(domain)?.iter().map(|_| choices(range)).collect::<Option<_>>()?)
            }
            (Lazy::Product, &[factors]) => {
                let (domain, sets) = self.pairs(factors)?;
                (domain, sets.iter().map(choices).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        let count = choices.iter().try_fold(1, |count: usize, choice| count.checked_mul(choice.len()));
        let mut values = vec![Handle::ZERO; choices.len()];
        let functions = (0..count.filter(|&count| count <= LARGEST_ENUMERATED_HERE)?).map(|mut number| {
            for (value, choice) in values.iter_mut().zip(&choices).rev() {
                *value = choice[number % choice.len()];
                number /= choice.len();
            }
            self.function(domain, &values)
        });
        self.sorted_set(&functions.collect::<Option<Vec<_>>>()?)
    }
}
