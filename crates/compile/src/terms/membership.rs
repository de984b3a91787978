//! Tests membership by the structure of a set, without building the set.

use throng_model::Op;

use super::{Head, Loop, Operands, Term, Terms};
use crate::values::{Form, Lazy, Primitive};

const HUGE: i64 = 1 << 20;

impl Terms {
    pub(super) fn simplified_membership(&mut self, value: Term, set: Term) -> Option<Term> {
        let (head, parts) = self.parts(set);
        let test = match (head, &*parts) {
            (Head::Primitive(Primitive::Op(Op::SetOf)), _) => {
                let equations: Operands = parts.iter().map(|&member| self.op(Op::Equal, &[value, member])).collect();
                self.make(Head::Or, &equations)
            }
            (Head::Primitive(Primitive::Op(op @ (Op::Union | Op::Intersection | Op::Difference))), &[a, b]) => {
                let (in_a, in_b) = (self.op(Op::In, &[value, a]), self.op(Op::In, &[value, b]));
                let second = if op == Op::Difference { self.op(Op::Not, &[in_b]) } else { in_b };
                self.make(if op == Op::Union { Head::Or } else { Head::And }, &[in_a, second])
            }
            (Head::Primitive(Primitive::Op(Op::Interval)), &[low, high]) => {
                self.primitive(Primitive::Between, &[value, low, high])
            }
            (Head::Loop(Loop::Filter, local), &[base, condition]) => {
                let tests = [self.op(Op::In, &[value, base]), self.make(Head::Let(local), &[value, condition])];
                self.make(Head::And, &tests)
            }
            (Head::If, &[condition, a, b]) if self.facts(set).filters_lazy => {
                let arms = [condition, self.op(Op::In, &[value, a]), self.op(Op::In, &[value, b])];
                self.make(Head::If, &arms)
            }
            _ => return self.membership_by_cells(value, set).or_else(|| self.membership_by_loop(value, set)),
        };
        // The test begins with the value, unless the set is empty.
        Some(if parts.is_empty() { self.after(&[value], test) } else { test })
    }

    /// Whether a set is better tested member by member than ever built.
    pub fn filters_huge_set(&self, set: Term) -> bool {
        let is_huge = |base| self.as_constant(base).is_some_and(|base| !self.operations.has_at_most(base, HUGE));
        self.facts(set).filters_lazy
            && match (self.head(set), self.operands(set)) {
                (Head::Loop(Loop::Filter, _), &[base, _]) => is_huge(base) || self.filters_huge_set(base),
                (_, parts) => parts.iter().any(|&part| crate::with_stack(|| self.filters_huge_set(part))),
            }
    }

    fn lazy_parts(&mut self, set: Term) -> Option<(Lazy, Operands)> {
        match self.parts(set) {
            (Head::Primitive(Primitive::Lazy(kind)), parts) => Some((kind, parts)),
            (Head::Constant(set), _) => {
                let (kind, parts) = self.operations.lazy_parts(set)?;
                Some((kind, Vec::from(parts).into_iter().map(|part| self.constant(part)).collect()))
            }
            _ => None,
        }
    }

    /// A function that is spelt out is tested cell by cell, so that each test reads little.
    fn membership_by_cells(&mut self, value: Term, set: Term) -> Option<Term> {
        let Head::Primitive(Primitive::Table(domain)) = self.head(value) else { return None };
        let cells = self.parts(value).1;
        let (kind, parts) = self.lazy_parts(set)?;
        let (keys, sets) = match (kind, &*parts) {
            (Lazy::Functions, &[keys, range]) => {
                (self.operations.settle(self.as_constant(keys)?)?, cells.iter().map(|_| range).collect())
            }
            (Lazy::Sequences, &[base]) => (self.operations.indices(cells.len())?, cells.iter().map(|_| base).collect()),
            (Lazy::Product, &[factors]) => self.cells(factors)?,
            _ => return None,
        };
        let sets_hold = !self.facts(set).can_fail || self.facts(set).filters_lazy;
        if keys != domain || self.facts(value).can_fail || !sets_hold {
            return None;
        }
        let tests: Operands = cells.iter().zip(sets).map(|(&cell, set)| self.op(Op::In, &[cell, set])).collect();
        Some(self.make(Head::And, &tests))
    }

    /// For sets like `[S -> {n \in Nat : n > 0}]`, which have no value.
    fn membership_by_loop(&mut self, value: Term, set: Term) -> Option<Term> {
        if !self.facts(set).filters_lazy {
            return None;
        }
        let (kind, parts) = self.lazy_parts(set)?;
        let domain = self.op(Op::Domain, &[value]);
        let each_value_in = |terms: &mut Terms, range| {
            let key = terms.fresh(&[value, range]);
            let key_term = terms.local(key);
            let cell = terms.op(Op::Apply, &[value, key_term]);
            let test = terms.op(Op::In, &[cell, range]);
            terms.make(Head::Loop(Loop::Forall, key), &[domain, test])
        };
        let (keys, test) = match (kind, &*parts) {
            (Lazy::Subsets, &[base]) => return Some(self.all_in(value, base)),
            (Lazy::Functions, &[keys, range]) => (self.settled(keys), each_value_in(self, range)),
            (Lazy::Sequences, &[base]) => {
                let bounds = [self.constant(crate::values::Handle::ONE), self.op(Op::Length, &[value])];
                (self.op(Op::Interval, &bounds), each_value_in(self, base))
            }
            (Lazy::Product, &[factors]) => {
                let (keys, sets) = self.cells(factors)?;
                let mut tests = Operands::new();
                for (key, set) in Vec::from(self.operations.items(Form::Set, keys)?).into_iter().zip(sets) {
                    let key = self.constant(key);
                    let cell = self.op(Op::Apply, &[value, key]);
                    tests.push(self.op(Op::In, &[cell, set]));
                }
                (self.constant(keys), self.make(Head::And, &tests))
            }
            _ => return None,
        };
        let same_keys = self.op(Op::Equal, &[domain, keys]);
        Some(self.make(Head::And, &[same_keys, test]))
    }

    pub(super) fn all_in(&mut self, members: Term, set: Term) -> Term {
        let member = self.fresh(&[set]);
        let member_term = self.local(member);
        let test = self.op(Op::In, &[member_term, set]);
        self.make(Head::Loop(Loop::Forall, member), &[members, test])
    }
}
