//! Finite and lazy sets.

use std::cmp::Ordering;

use throng_eval::MAX_SET_SIZE;
use throng_model::Op;

use super::operations::Task;
use super::{Form, Handle, Items, Operations};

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
    /// Their order is part of the format of checkpoints.
    pub const ALL: [Lazy; 12] = {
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
            let Err(place) = self.search(&members[..count], member)? else { continue };
            for at in (place..count).rev() {
                members[at + 1] = members[at];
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
            let ((front, back), mut all) = (members.split_at(members.len() / 2), Items::new());
            operations.merge_into(&mut all, &sorted(operations, front)?, &sorted(operations, back)?)?;
            Some(all)
        }
        self.sorted_set(&sorted(self, members)?)
    }

    #[inline]
    fn merge_into(&self, all: &mut Items, mut a: &[Handle], mut b: &[Handle]) -> Option<()> {
        all.reserve(a.len() + b.len());
        if let (&[lone], many) | (many, &[lone]) = (a, b) {
            let place = self.search(many, lone)?;
            let (before, after) = many.split_at(place.unwrap_or_else(|place| place));
            all.extend_from_slice(before);
            all.extend(place.is_err().then_some(lone));
            all.extend_from_slice(after);
            return Some(());
        }
        while let (Some(&left), Some(&right)) = (a.first(), b.first()) {
            let order = self.compare(left, right)?;
            all.push(if order.is_le() { left } else { right });
            a = &a[usize::from(order.is_le())..];
            b = &b[usize::from(order.is_ge())..];
        }
        all.extend_from_slice(a);
        all.extend_from_slice(b);
        Some(())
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
        if flags.len() < 30 { self.cached(Task::Select as u32, set, Handle::int(mask)?, select) } else { select() }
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
            Some((left, right)) => {
                let all = &mut Items::new();
                self.merge_into(all, left, right)?;
                if all.len() == left.len() { Some(a) } else { self.sorted_set(all) }
            }
            None => self.by_reference(Op::Union, &[a, b]),
        })
    }

    /// An intersection or a difference.
    #[inline]
    pub(super) fn sift(&self, op: Op, a: Handle, b: Handle) -> Option<Handle> {
        self.cached(op as u32, a, b, || {
            let Some(members) = self.items(Form::Set, a).filter(|_| self.is_set(b)) else {
                return self.by_reference(op, &[a, b]);
            };
            let (others, mut kept) = (self.items(Form::Set, b), Items::new());
            for &member in members {
                let is_in_b =
                    others.map_or_else(|| self.contains(b, member), |others| self.has_member(b, others, member));
                if is_in_b? == (op == Op::Intersection) {
                    kept.push(member);
                }
            }
            self.sorted_set(&kept)
        })
    }

    pub(super) fn big_union(&self, sets: Handle) -> Option<Handle> {
        self.cached(Op::BigUnion as u32, sets, sets, || {
            let finite = || {
                let all = &mut Items::new();
                for &set in self.items(Form::Set, sets)? {
                    all.extend_from_slice(self.items(Form::Set, set)?);
                }
                self.set(all)
            };
            finite().or_else(|| self.by_reference(Op::BigUnion, &[sets]))
        })
    }

    /// `low..high`, settled.
    pub(super) fn interval(&self, low: Handle, high: Handle) -> Option<Handle> {
        self.cached(Op::Interval as u32, low, high, || match low.as_int().zip(high.as_int()) {
            Some((low, high)) if high - low < MAX_SET_SIZE as i64 => {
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

    pub fn lazy(&self, kind: Lazy, operands: &[Handle]) -> Option<Handle> {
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
}
