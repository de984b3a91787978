//! Lists the members of lazy sets, in the order of values.

use throng_eval::MAX_SET_SIZE;
use throng_model::{Op, Value};

use super::operations::Task;
use super::{Form, Handle, Items, Lazy, Operations, Primitive};

impl Operations {
    #[inline]
    pub fn settle(&self, value: Handle) -> Option<Handle> {
        if self.lazy_parts(value).is_none() {
            return Some(value);
        }
        self.cached(Task::Settle as u32, value, value, || {
            self.members(value).or_else(|| self.handle(&throng_eval::settle(self.value(value)).ok()?))
        })
    }

    #[inline]
    pub fn members(&self, set: Handle) -> Option<Handle> {
        if self.heap().node(set)?.form == Form::Set {
            return Some(set);
        }
        self.cached(Task::Members as u32, set, set, || {
            if let Some(&known) = self.universe.enumerated.read().get(&set) {
                return Some(known);
            }
            let by_reference = || self.handle(&Value::Set(throng_eval::members(&self.value(set)).ok()?));
            let here = match self.lazy_parts(set)? {
                (Lazy::Union, &[a, b]) if self.has_at_most(set, MAX_SET_SIZE as i64) => {
                    crate::with_stack(|| self.union(self.members(a)?, self.members(b)?))
                }
                (Lazy::Subsets, &[base]) => self.all_subsets(base),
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

    /// By size, and within a size by members.
    fn all_subsets(&self, base: Handle) -> Option<Handle> {
        let members = self
            .items(Form::Set, self.members(base)?)
            .filter(|members| members.len() <= MAX_SET_SIZE.ilog2() as usize)?;
        // With the first member as the top bit, a greater mask is an earlier set.
        let mut masks: Vec<u32> = (0..1 << members.len()).rev().collect();
        masks.sort_by_key(|mask| mask.count_ones());
        let mut subset = Items::new();
        let subsets = masks.into_iter().map(|mask| {
            subset.clear();
            let chosen = members.iter().zip((0..members.len()).rev()).filter(|&(_, bit)| mask >> bit & 1 == 1);
            subset.extend(chosen.map(|(&member, _)| member));
            self.sorted_set(&subset)
        });
        self.sorted_set(&subsets.collect::<Option<Vec<_>>>()?)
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
        let functions = (0..count.filter(|&count| count <= MAX_SET_SIZE)?).map(|mut number| {
            for (value, choice) in values.iter_mut().zip(&choices).rev() {
                *value = choice[number % choice.len()];
                number /= choice.len();
            }
            self.function(domain, &values)
        });
        self.sorted_set(&functions.collect::<Option<Vec<_>>>()?)
    }
}
