//! Chooses the unknowns one at a time, and tests each conjunct as soon as it can be.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use throng_model::{Binder, Expr, Kind, LocalId, Op, Span};

use super::Rewriter;
use super::fold::fold;
use super::range::{Openness, Range, Ranges};
use super::unknowns::{Conjunct, Place, Sort, Unknown, Unknowns, existential, split};
use crate::expression::with_stack;

enum Stage {
    Test(Expr),
    Choose(LocalId, Expr),
}

/// Steps are generated along disjunctions and existentials, so a mere test of one must not look like one.
fn without_branching(test: Expr) -> Expr {
    let truth = Expr::bool(true, test.span);
    if matches!(test.kind, Kind::Or(_) | Kind::Bind(..) | Kind::If(..)) {
        test.binary(Op::Equivalent, truth)
    } else {
        test
    }
}

pub(super) struct Schedule<'a, 'b> {
    rewriter: &'a mut Rewriter<'b>,
    unknowns: Unknowns,
    conjuncts: Vec<Conjunct>,
    stages: Vec<Stage>,
    /// The unknowns that turned out to be constants.
    constants: HashMap<LocalId, Expr>,
    span: Span,
}

impl<'a, 'b> Schedule<'a, 'b> {
    pub fn new(rewriter: &'a mut Rewriter<'b>, chosen: Vec<Unknown>, body: &Expr) -> Self {
        let unknowns = Unknowns::new(&chosen);
        let (conjuncts, stages, constants) = Default::default();
        let mut this = Schedule { rewriter, unknowns, conjuncts, stages, constants, span: body.span };
        for unknown in chosen {
            let membership = this.fold(unknown.place.clone().binary(Op::In, unknown.domain.clone()));
            this.unknowns.add(unknown);
            this.add(&membership, true);
        }
        this.add(body, false);
        this
    }

    /// The whole relation as assignments. Each of `arrays` is a variable and its cells.
    pub fn finish(mut self, arrays: &[(Expr, Expr)]) -> Expr {
        self.test_what_is_ready();
        while !self.unknowns.pending.is_empty() {
            if !self.solve_for_constants() && !self.solve_an_equation() {
                self.enumerate_one();
            }
            self.test_what_is_ready();
        }
        let constant = |place| if let Place::Local(local) = place { self.constants.get(&local).cloned() } else { None };
        let assign = |(array, cells): &(Expr, Expr)| array.clone().binary(Op::Equal, self.substitute(cells, &constant));
        let mut tail: Vec<_> = arrays.iter().rev().map(assign).collect();
        for stage in self.stages.into_iter().rev() {
            match stage {
                Stage::Test(test) => tail.push(test),
                Stage::Choose(local, domain) => {
                    let body = Expr::all(tail.drain(..).rev(), self.span);
                    tail.push(Expr::bind(Binder::Exists, local, domain, body, self.span));
                }
            }
        }
        Expr::all(tail.into_iter().rev(), self.span)
    }

    fn fold(&self, expr: Expr) -> Expr {
        fold(expr, &self.rewriter.plain.model().symbols)
    }

    fn add(&mut self, formula: &Expr, is_type: bool) {
        let (mut parts, mut lifted) = (Vec::new(), Vec::new());
        let mut lift = |local: LocalId, domain: &Expr| {
            let name = &self.rewriter.locals[local.index()];
            let (place, sort) = (Expr::local(local, name.span), Sort::of(domain));
            let membership = self.fold(place.clone().binary(Op::In, domain.clone()));
            lifted.push(Unknown { place, name: name.name.clone(), sort, domain: domain.clone(), open_by_type: false });
            membership
        };
        split(formula, &mut lift, &mut parts);
        lifted.into_iter().for_each(|unknown| self.unknowns.add(unknown));
        self.conjuncts.extend(parts.into_iter().map(|part| self.unknowns.conjunct(part, is_type)));
    }

    fn test_what_is_ready(&mut self) {
        let mut earlier_one_waits = false;
        for conjunct in std::mem::take(&mut self.conjuncts) {
            let ready = self.unknowns.pending_in(&conjunct).next().is_none();
            if ready && !(conjunct.keeps_order && earlier_one_waits) {
                let test = self.with_finite_existentials(&conjunct.expr);
                self.stages.push(Stage::Test(if conjunct.acts { test } else { without_branching(test) }));
            } else {
                earlier_one_waits |= !conjunct.is_type;
                self.conjuncts.push(conjunct);
            }
        }
    }

    /// An existential over the integers that is no conjunct is a small relation of its own.
    fn with_finite_existentials(&mut self, expr: &Expr) -> Expr {
        let infinite = |domain: &Expr| matches!(domain.kind, Kind::Op(Op::Integers | Op::Naturals | Op::Reals, _));
        let mut is_one = |expr: &Expr| existential(expr).is_some_and(|(all, _)| all.iter().any(|one| infinite(one.1)));
        if is_one(expr) {
            Schedule::new(self.rewriter, Vec::new(), expr).finish(&[])
        } else if expr.contains(&mut is_one) {
            expr.map_children(&mut |child| self.with_finite_existentials(child))
        } else {
            expr.clone()
        }
    }

    /// The one unknown that a conjunct still has, and the value that it gives to that.
    fn solution(&self, conjunct: &Conjunct) -> Option<(Place, Expr)> {
        let mut pending = self.unknowns.pending_in(conjunct);
        let place = pending.next().filter(|_| pending.next().is_none())?;
        Some((place, self.unknowns.solution(conjunct, place)?))
    }

    /// All at once, since an initial condition may have thousands and each round goes through all the conjuncts.
    fn solve_for_constants(&mut self) -> bool {
        let (mut solved, mut rest) = (BTreeMap::new(), Vec::new());
        for conjunct in std::mem::take(&mut self.conjuncts) {
            match self.solution(&conjunct) {
                Some((place, value)) if value.as_literal().is_some() && !solved.contains_key(&place) => {
                    solved.insert(place, value);
                }
                _ => rest.push(conjunct),
            }
        }
        for (&place, value) in &solved {
            match place {
                Place::Local(local) => {
                    self.unknowns.pending.remove(&place);
                    self.constants.insert(local, value.clone());
                }
                _ => self.fix(place, value.clone()),
            }
        }
        for conjunct in rest {
            if conjunct.mentions.iter().any(|place| solved.contains_key(place)) {
                let simpler = self.substitute(&conjunct.expr, &|place| solved.get(&place).cloned());
                self.add(&simpler, conjunct.is_type);
            } else {
                self.conjuncts.push(conjunct);
            }
        }
        !solved.is_empty()
    }

    fn solve_an_equation(&mut self) -> bool {
        let solved = self.conjuncts.iter().enumerate().find_map(|(at, conjunct)| Some((at, self.solution(conjunct)?)));
        let Some((index, (place, value))) = solved else { return false };
        self.conjuncts.remove(index);
        let value = self.with_finite_existentials(&value);
        self.fix(place, value);
        true
    }

    fn fix(&mut self, place: Place, value: Expr) {
        let target = self.unknowns.pending.remove(&place).expect("it was pending").place;
        match place {
            Place::Local(local) => {
                let span = value.span;
                self.stages.push(Stage::Choose(local, Expr::op(Op::SetOf, [value], span)));
            }
            _ => self.stages.push(Stage::Test(target.binary(Op::Equal, value))),
        }
    }

    fn substitute(&self, expr: &Expr, value: &impl Fn(Place) -> Option<Expr>) -> Expr {
        match Place::of(expr) {
            Some(place) => value(place).unwrap_or_else(|| expr.clone()),
            None => with_stack(|| self.fold(expr.map_children(&mut |child| self.substitute(child, value)))),
        }
    }

    fn enumerate_one(&mut self) {
        let defined: Vec<_> = self.conjuncts.iter().filter_map(|conjunct| self.defined_by(conjunct)).collect();
        let mut best: Option<(Place, Range)> = None;
        for place in self.order(&defined) {
            let mut range =
                Ranges::new(self.rewriter.plain.model(), &mut self.unknowns, &defined).of(place, &self.conjuncts);
            let closed = range.openness == Openness::Closed;
            if !closed && !self.unknowns.is_known(&self.unknowns.pending[&place].domain) {
                range.openness = Openness::Waiting;
            }
            if best.as_ref().is_none_or(|best| range.openness < best.1.openness) {
                best = Some((place, range));
            }
            if closed {
                break;
            }
        }
        let (place, range) = best.expect("an unknown is pending");
        for &index in range.implied.iter().rev() {
            self.conjuncts.remove(index);
        }
        let target = self.unknowns.pending.remove(&place).expect("it was pending").place;
        let set = self.with_finite_existentials(&range.set);
        self.stages.push(match place {
            Place::Local(local) => Stage::Choose(local, set),
            _ => Stage::Test(target.binary(Op::In, set)),
        });
    }

    /// The unknown that stands alone on the left of an equation. It is better computed than enumerated.
    fn defined_by(&self, conjunct: &Conjunct) -> Option<Place> {
        let Kind::Op(Op::Equal, sides) = &conjunct.expr.kind else { return None };
        Place::of(&sides[0]).filter(|place| self.unknowns.pending.contains_key(place))
    }

    /// The pending unknowns, first those of the conjuncts that are partly chosen, so that these are tested soon.
    fn order(&self, defined: &[Place]) -> Vec<Place> {
        let stated = || self.conjuncts.iter().filter(|conjunct| !conjunct.is_type);
        let begun = stated().filter(|conjunct| self.unknowns.pending_in(conjunct).count() < conjunct.mentions.len());
        let mentioned = begun.chain(stated()).flat_map(|conjunct| self.unknowns.pending_in(conjunct));
        let mut seen = HashSet::new();
        let mut all: Vec<_> = self.unknowns.pending.keys().copied().collect();
        all.sort_unstable();
        let mut order: Vec<_> = mentioned.chain(all).filter(|&place| seen.insert(place)).collect();
        let defined: HashSet<_> = defined.iter().collect();
        order.sort_by_cached_key(|place| defined.contains(place));
        order
    }
}
