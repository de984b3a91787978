//! Counts the ways in which a part of an action holds, as the number of generated states depends on that.

use throng_model::Op;

use super::{Frame, Planner};
use crate::terms::{Head, Loop, Operands, Term};
use crate::values::{Handle, Primitive};

impl Planner<'_> {
    pub(super) fn count(&mut self, term: Term, frame: &Frame) -> Term {
        crate::with_stack(|| self.count_here(term, frame))
    }

    fn count_here(&mut self, term: Term, frame: &Frame) -> Term {
        let [zero, one] = [Handle::ZERO, Handle::ONE].map(|number| self.terms.constant(number));
        let (head, operands) = self.terms.parts(term);
        match (head, &*operands) {
            _ if !self.terms.facts(term).branches => self.times(term, one, frame),
            (Head::Branch, _) => operands.iter().fold(zero, |sum, &way| {
                let ways = self.count(way, frame);
                if sum == zero { ways } else { self.terms.op(Op::Add, &[sum, ways]) }
            }),
            (Head::And, _) => operands.iter().rfold(one, |rest, &conjunct| self.times(conjunct, rest, frame)),
            (Head::Primitive(Primitive::ChoiceWeight(_)), _) => self.place(term, frame),
            (Head::Mark(_), &[body]) => self.count(body, frame),
            (Head::If, &[condition, then, otherwise]) => {
                let parts = [self.place(condition, frame), self.count(then, frame), self.count(otherwise, frame)];
                self.terms.make(Head::If, &parts)
            }
            (Head::After, [first @ .., last]) => {
                let first: Operands = first.iter().map(|&term| self.place(term, frame)).collect();
                let last = self.count(*last, frame);
                self.terms.after(&first, last)
            }
            (Head::Loop(kind @ (Loop::Pick | Loop::Each), item), &[set, body]) => {
                let (set, ways) = (self.place(set, frame), self.count(body, frame));
                let item_term = self.terms.local(item);
                let total = self.terms.fresh(&[ways, item_term]);
                let so_far = self.terms.local(total);
                let (start, next) = match kind {
                    Loop::Pick => (zero, self.terms.op(Op::Add, &[so_far, ways])),
                    _ => (one, self.product(so_far, ways)),
                };
                let members = self.terms.primitive(Primitive::Members, &[set]);
                self.terms.make(Head::Fold { item, total }, &[members, start, next])
            }
            _ => {
                let test = self.place(term, frame);
                self.terms.make(Head::If, &[test, one, zero])
            }
        }
    }

    /// The ways of `term` times `rest`, which is evaluated only if there are any.
    fn times(&mut self, term: Term, rest: Term, frame: &Frame) -> Term {
        if self.terms.facts(term).branches {
            let ways = self.count(term, frame);
            return self.product(ways, rest);
        }
        let parts = [self.place(term, frame), rest, self.terms.constant(Handle::ZERO)];
        self.terms.make(Head::If, &parts)
    }

    fn product(&mut self, first: Term, rest: Term) -> Term {
        if self.terms.as_constant(rest) == Some(Handle::ONE) {
            return first;
        }
        let zero = self.terms.constant(Handle::ZERO);
        let parts = [self.terms.op(Op::Equal, &[first, zero]), zero, self.terms.op(Op::Multiply, &[first, rest])];
        self.terms.make(Head::If, &parts)
    }
}
