//! Functions, records and sequences.

use throng_model::Op;

use super::operations::Task;
use super::{Form, Handle, Items, Operations};

impl Operations {
    /// A function's domain and values.
    #[inline]
    pub fn pairs(&self, function: Handle) -> Option<(Handle, &[Handle])> {
        let node = self.heap().node(function).filter(|node| matches!(node.form, Form::Sequence | Form::Function))?;
        Some((Handle::from_bits(node.detail)?, node.items))
    }

    /// The function on a finite set with these values, in the order of the keys.
    #[inline]
    pub fn function(&self, domain: Handle, values: &[Handle]) -> Option<Handle> {
        let keys = self.items(Form::Set, domain)?;
        let from_one = keys.is_empty() || (keys[0] == Handle::ONE && keys.last()?.as_int() == Some(keys.len() as i64));
        self.heap().intern(if from_one { Form::Sequence } else { Form::Function }, domain.bits(), values)
    }

    pub fn sequence(&self, values: &[Handle]) -> Option<Handle> {
        self.heap().intern(Form::Sequence, self.indices(values.len())?.bits(), values)
    }

    /// `1..length`.
    #[inline]
    pub fn indices(&self, length: usize) -> Option<Handle> {
        let last = Handle::int(length as i64)?;
        self.cached(Task::Indices as u32, last, last, || {
            self.sorted_set(&(1..=length as i32).map(Handle::small).collect::<Items>())
        })
    }

    /// Where a function keeps the value of `key`.
    #[inline(always)]
    fn position(&self, function: Handle, key: Handle) -> Option<(usize, &[Handle])> {
        let node = self.heap().node(function)?;
        let position = match node.form {
            Form::Sequence => usize::try_from(key.as_int()? - 1).ok()?,
            Form::Function => self.position_in(Handle::from_bits(node.detail)?, key)?,
            _ => return None,
        };
        (position < node.items.len()).then_some((position, node.items))
    }

    #[inline(always)]
    pub fn position_in(&self, set: Handle, member: Handle) -> Option<usize> {
        let search = || Handle::int(self.search(self.items(Form::Set, set)?, member)?.ok()? as i64);
        Some(self.cached(Task::Position as u32, set, member, search)?.bits() as usize >> 1)
    }

    #[inline]
    pub fn lookup(&self, function: Handle, key: Handle) -> Option<Handle> {
        self.position(function, key).map(|(position, values)| values[position])
    }

    #[inline]
    pub(super) fn peek(&self, function: Handle, key: Handle) -> Option<Handle> {
        let Some((domain, values)) = self.pairs(function) else { return Some(Handle::ABSENT) };
        let search = || Some(self.position_in(domain, key).map_or(Handle::small(-1), |at| Handle::small(at as i32)));
        let position = self.cached(Task::Peek as u32, domain, key, search)?.bits() as usize >> 1;
        Some(*values.get(position).unwrap_or(&Handle::ABSENT))
    }

    pub(super) fn has_key(&self, function: Handle, key: Handle) -> Option<Handle> {
        if self.position(function, key).is_some() {
            return Some(Handle::TRUE);
        }
        self.contains(self.pairs(function)?.0, key).map(Handle::bool)
    }

    pub(super) fn put(&self, function: Handle, key: Handle, value: Handle) -> Option<Handle> {
        let (position, values) = self.position(function, key)?;
        if values[position] == value {
            return Some(function);
        }
        let mut values = Items::from_slice(values);
        values[position] = value;
        let node = self.heap().node(function)?;
        self.heap().intern(node.form, node.detail, &values)
    }

    pub(super) fn merge(&self, first: Handle, second: Handle) -> Option<Handle> {
        self.cached(Op::Merge as u32, first, second, || {
            let domain = self.union(self.pairs(first)?.0, self.pairs(second)?.0)?;
            let value = |&key| self.lookup(first, key).or_else(|| self.lookup(second, key));
            self.function(domain, &self.items(Form::Set, domain)?.iter().map(value).collect::<Option<Items>>()?)
        })
    }

    pub(super) fn tail(&self, sequence: Handle) -> Option<Handle> {
        self.cached(Op::Tail as u32, sequence, sequence, || match self.items(Form::Sequence, sequence) {
            Some([_, rest @ ..]) => self.sequence(rest),
            _ => self.by_reference(Op::Tail, &[sequence]),
        })
    }

    pub(super) fn append(&self, sequence: Handle, last: Handle) -> Option<Handle> {
        self.cached(Op::Append as u32, sequence, last, || match self.items(Form::Sequence, sequence) {
            Some(items) => self.joined(items, &[last]),
            None => self.by_reference(Op::Append, &[sequence, last]),
        })
    }

    pub(super) fn concatenate(&self, a: Handle, b: Handle) -> Option<Handle> {
        self.cached(Op::Concatenate as u32, a, b, || {
            match self.items(Form::Sequence, a).zip(self.items(Form::Sequence, b)) {
                Some((front, back)) => self.joined(front, back),
                None => self.by_reference(Op::Concatenate, &[a, b]),
            }
        })
    }

    fn joined(&self, front: &[Handle], back: &[Handle]) -> Option<Handle> {
        let mut items = Items::from_slice(front);
        items.extend_from_slice(back);
        self.sequence(&items)
    }

    pub(super) fn subsequence(&self, sequence: Handle, from: Handle, to: Handle) -> Option<Handle> {
        let part = || {
            let (items, from, to) = (self.items(Form::Sequence, sequence)?, from.as_int()?, to.as_int()?);
            self.sequence(if from > to { &[] } else { items.get(usize::try_from(from - 1).ok()?..to as usize)? })
        };
        part().or_else(|| self.by_reference(Op::SubSequence, &[sequence, from, to]))
    }
}
