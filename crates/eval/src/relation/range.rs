//! Derives a finite set that has every value of one unknown that can satisfy the conjuncts.

use std::collections::BTreeSet;
use std::sync::Arc;

use throng_linear::{Conjunction, Constraint, Sum, Test};
use throng_model::{Expr, Kind, Model, Op, Rational64, Span, Value};

use super::fold::fold;
use super::unknowns::{Conjunct, Place, Sort, Unknown, Unknowns, junction, may_fail, split};

/// After looking into this many disjuncts, a range opens no further disjunction.
const BRANCH_LIMIT: usize = 512;
/// Past either of these, eliminating the unknowns all together is the last resort: its cost can explode.
const MOST_LINKED: usize = 40;
const MOST_CONSTRAINTS: usize = 150;
/// How many bounds an end of an interval combines. The others remain tests.
const BOUND_LIMIT: usize = 3;
/// Each disjunct copies the facts, so among more than this a finite interval is not narrowed.
const MOST_FACTS: usize = 500;
/// An interval of at most this many values is not worth narrowing.
const SMALL: i64 = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Openness {
    Closed,
    /// Open in some states, perhaps in none that is reached.
    Partly,
    Open,
    /// Not closed yet, and its domain reads an unknown that should be chosen first.
    Waiting,
}

pub(super) struct Range {
    pub set: Expr,
    pub openness: Openness,
    /// The conjuncts that every member satisfies, by ascending index.
    pub implied: Vec<usize>,
}

impl Range {
    fn closed(set: Expr, implied: Vec<usize>) -> Range {
        Range { set, openness: Openness::Closed, implied }
    }
}

pub(super) fn real(value: i64) -> Value {
    Value::Real(Arc::new(Rational64::from_integer(value)))
}

fn empty() -> Expr {
    Expr::literal(Value::set([]), Span::NONE)
}

pub(super) struct Ranges<'a> {
    model: &'a Model,
    unknowns: &'a mut Unknowns,
    /// The unknowns that an equation will give.
    defined: &'a [Place],
    branches: usize,
}

/// What the linear constraints say of one unknown.
#[derive(Default)]
struct Bounds {
    lower: Vec<Expr>,
    upper: Vec<Expr>,
    by_equation: bool,
    impossible: bool,
}

impl Bounds {
    fn is_finite(&self) -> bool {
        !self.lower.is_empty() && !self.upper.is_empty()
    }

    fn is_small(&self) -> bool {
        let mut pairs = self.lower.iter().flat_map(|low| self.upper.iter().map(move |high| (low, high)));
        pairs.any(|(low, high)| low.as_int().zip(high.as_int()).is_some_and(|(a, b)| b.saturating_sub(a) < SMALL))
    }

    fn interval(&self, span: Span) -> Expr {
        let extreme = |bounds: &[Expr], op| {
            let better = |a: Expr, b: Expr| match a.as_int().zip(b.as_int()) {
                Some((x, y)) => Expr::int(if op == Op::GreaterEqual { x.max(y) } else { x.min(y) }, span),
                None => Expr::conditional(a.clone().binary(op, b.clone()), a, b, span),
            };
            bounds.iter().take(BOUND_LIMIT).cloned().reduce(better).expect("the bounds are finite")
        };
        Expr::op(Op::Interval, [extreme(&self.lower, Op::GreaterEqual), extreme(&self.upper, Op::LessEqual)], span)
    }
}

impl<'a> Ranges<'a> {
    pub fn new(model: &'a Model, unknowns: &'a mut Unknowns, defined: &'a [Place]) -> Self {
        Ranges { model, unknowns, defined, branches: 0 }
    }

    pub fn of(&mut self, place: Place, facts: &[Conjunct]) -> Range {
        let unknown = self.unknowns.pending[&place].clone();
        let span = unknown.place.span;
        let about_it = || facts.iter().enumerate().filter(|(_, fact)| fact.mentions.contains(&place));
        if let Some(value) = about_it().find_map(|(_, fact)| self.unknowns.solution(fact, place)) {
            return Range::closed(fold(Expr::op(Op::SetOf, [value], span), &self.model.symbols), Vec::new());
        }
        for (index, fact) in about_it() {
            if let Kind::Op(Op::In, sides) = &fact.expr.kind
                && Place::of(&sides[0]) == Some(place)
                && !fact.acts
                && self.unknowns.is_known(&sides[1])
            {
                return Range::closed(sides[1].clone(), vec![index]);
            }
        }
        let bounds = self.bounds(place, facts);
        if bounds.impossible {
            return Range::closed(empty(), Vec::new());
        }
        let is_cut = unknown.open_by_type && self.model.search.ints.is_some() && !bounds.by_equation;
        let settled = bounds.is_finite() && !is_cut;
        let is_dear = self.branches > 0 || facts.len() > MOST_FACTS;
        if !(settled && (is_dear || bounds.by_equation || bounds.is_small()))
            && let Some(range) = self.by_cases(place, facts, !settled)
        {
            return range;
        }
        if !settled {
            return Range { set: self.open(&unknown, bounds), openness: Openness::Open, implied: Vec::new() };
        }
        let all_count = bounds.lower.len().max(bounds.upper.len()) <= BOUND_LIMIT;
        let is_bound = |fact: &Conjunct| {
            self.unknowns.pending_in(fact).eq([place])
                && self.unknowns.linear(fact).is_some_and(|one| one.mentions(&place))
        };
        let implied = about_it().filter(|(_, fact)| all_count && is_bound(fact)).map(|(index, _)| index);
        Range::closed(bounds.interval(span), implied.collect())
    }

    fn open(&self, unknown: &Unknown, mut bounds: Bounds) -> Expr {
        let span = unknown.place.span;
        match (self.model.search.ints, unknown.sort) {
            (Some((low, high)), Sort::Integer) => {
                bounds.lower.insert(0, Expr::int(low, span));
                bounds.upper.insert(0, Expr::int(high, span));
                bounds.interval(span)
            }
            (Some((low, high)), Sort::Real) if high.saturating_sub(low) < 1 << 20 => {
                Expr::literal(Value::set((low..=high).map(real)), span)
            }
            _ => {
                let name = &unknown.name;
                let text = format!("nothing bounds the value of `{name}`: give the range to try, as in `--ints 0..3`");
                Expr::fail(&self.model.symbols, &text, [], span)
            }
        }
    }

    /// The linear constraints that are linked to `place` through pending unknowns, and those unknowns.
    fn linked(&self, place: Place, facts: &[Conjunct], skipped: &[Place]) -> (Conjunction<Place>, BTreeSet<Place>) {
        let skipped: hashbrown::HashSet<_> = skipped.iter().filter(|&&at| at != place).collect();
        let is_wanted = |fact: &&Conjunct| !fact.mentions.iter().any(|at| skipped.contains(at));
        let mut rest: Vec<_> = facts.iter().filter(|fact| fact.linear.is_some()).filter(is_wanted).collect();
        let (mut all, mut reached) = (Conjunction::default(), BTreeSet::from([place]));
        loop {
            let touches = |fact: &mut &Conjunct| fact.mentions.iter().any(|at| reached.contains(at));
            let found: Vec<_> = rest.extract_if(.., touches).collect();
            if found.is_empty() {
                return (all, reached);
            }
            for fact in found {
                if let Some(constraint) = self.unknowns.linear(fact) {
                    all.push(constraint.clone());
                    reached.extend(self.unknowns.pending_in(fact));
                }
            }
        }
    }

    fn bounds(&self, place: Place, facts: &[Conjunct]) -> Bounds {
        let near = self.project(place, facts, self.defined);
        if near.is_finite() || near.impossible { near } else { self.project(place, facts, &[]) }
    }

    fn project(&self, place: Place, facts: &[Conjunct], skipped: &[Place]) -> Bounds {
        let (mut all, others) = self.linked(place, facts, skipped);
        let mut rough = std::iter::once_with(|| self.bounds_in(&self.fact_by_fact(place, facts), place));
        for other in others.iter().filter(|&&other| other != place) {
            let is_large = others.len() > MOST_LINKED || all.constraints().len() > MOST_CONSTRAINTS;
            if is_large && let Some(bounds) = rough.find(Bounds::is_finite) {
                return bounds;
            }
            all = all.shadow(other);
        }
        self.bounds_in(&all, place)
    }

    /// What each fact says of `place` when its other unknowns are at their own extremes.
    fn fact_by_fact(&self, place: Place, facts: &[Conjunct]) -> Conjunction<Place> {
        let mut extremes = hashbrown::HashMap::new();
        for fact in facts {
            let mut pending = self.unknowns.pending_in(fact);
            if let (Some(only), None) = (pending.next(), pending.next()) {
                for bound in self.at_most_zero(fact) {
                    extremes.entry((only, bound.coefficient(&only).signum())).or_insert(bound);
                }
            }
        }
        let without = |sum: Sum<Place>, other: Place| {
            let factor = sum.coefficient(&other);
            let Some(bound) = extremes.get(&(other, -factor.signum())).filter(|_| factor != 0) else {
                return (factor == 0).then_some(sum);
            };
            let scale = bound.coefficient(&other).abs();
            if scale == 1 { sum } else { sum.times(scale)? }.plus(factor.abs(), bound)
        };
        let mut all = Conjunction::default();
        for fact in facts.iter().filter(|fact| fact.mentions.contains(&place)) {
            let others = || self.unknowns.pending_in(fact).filter(|&other| other != place);
            let sums = self.at_most_zero(fact).filter_map(|sum| others().try_fold(sum, without));
            all.extend(sums.map(|sum| Constraint::new(sum, Test::AtMostZero)));
        }
        all
    }

    /// The sums that a fact says are at most zero.
    fn at_most_zero(&self, fact: &Conjunct) -> impl Iterator<Item = Sum<Place>> {
        let (sum, opposite) = match self.unknowns.linear(fact).map(|known| (known.test(), known.sum())) {
            Some((Test::Zero, sum)) => (Some(sum.clone()), Some(sum.clone().negated())),
            Some((Test::AtMostZero, sum)) => (Some(sum.clone()), None),
            _ => (None, None),
        };
        sum.into_iter().chain(opposite)
    }

    fn bounds_in(&self, all: &Conjunction<Place>, place: Place) -> Bounds {
        let span = self.unknowns.pending[&place].place.span;
        let rounded_down = |(scale, value): (i64, Sum<Place>)| {
            let value = value.expr(&mut |atom| self.unknowns.atom(atom), span);
            if scale == 1 { value } else { fold(value.binary(Op::Divide, Expr::int(scale, span)), &self.model.symbols) }
        };
        let rounded_up = |(scale, value): (i64, Sum<Place>)| match scale {
            1 => rounded_down((scale, value)),
            _ => fold(Expr::op(Op::Negate, [rounded_down((scale, value.negated()))], span), &self.model.symbols),
        };
        let fixes = |constraint: &Constraint<Place>| constraint.test() == Test::Zero && constraint.mentions(&place);
        Bounds {
            lower: all.lower_bounds(&place).into_iter().map(rounded_up).collect(),
            upper: all.upper_bounds(&place).into_iter().map(rounded_down).collect(),
            by_equation: all.constraints().iter().any(fixes),
            impossible: all.is_false(),
        }
    }

    /// The union of the ranges under the disjuncts of one conjunct, which may be about a linked unknown if `widely`.
    fn by_cases(&mut self, place: Place, facts: &[Conjunct], widely: bool) -> Option<Range> {
        let linked = if widely { self.linked(place, facts, &[]).1 } else { BTreeSet::new() };
        let disjunctions = facts.iter().enumerate().filter(|(_, fact)| fact.mentions.contains(&place));
        let farther = facts.iter().enumerate().filter(|(_, fact)| fact.mentions.iter().any(|at| linked.contains(at)));
        let (index, disjuncts) = disjunctions
            .chain(farther)
            .filter(|(_, fact)| !fact.acts)
            .find_map(|(index, fact)| Some((index, junction(&fact.expr, false)?)))?;
        if self.branches > BRANCH_LIMIT {
            return None;
        }
        self.branches += disjuncts.len();
        let span = facts[index].expr.span;
        let (mut constants, mut sets, mut openness) = (Vec::new(), Vec::new(), Vec::new());
        // Each constant is tested against all the disjuncts, so many keep their guards.
        let are_many = disjuncts.len() > SMALL as usize;
        for disjunct in disjuncts {
            let (guard, range) = self.under(&disjunct, place, [&facts[..index], &facts[index + 1..]].concat());
            openness.push(if guard.as_bool() == Some(true) {
                range.openness
            } else {
                range.openness.min(Openness::Partly)
            });
            let is_guarded = are_many && guard.as_bool().is_none() && !may_fail(&guard);
            match range.set.as_literal().filter(|_| !is_guarded) {
                Some(Value::Set(members)) => constants.extend(members.iter().cloned()),
                _ => sets.push(Expr::conditional(guard, range.set, empty(), span)),
            }
        }
        let constants = (!constants.is_empty() || sets.is_empty()).then(|| Expr::literal(Value::set(constants), span));
        let set = sets.into_iter().chain(constants).reduce(|a, b| Expr::op(Op::Union, [a, b], span))?;
        Some(Range { set, openness: openness.into_iter().max()?, implied: Vec::new() })
    }

    /// The part of `disjunct` that can be tested already, and the range if all of it holds.
    fn under(&mut self, disjunct: &Expr, place: Place, mut facts: Vec<Conjunct>) -> (Expr, Range) {
        let (mut parts, mut inner) = (Vec::new(), Vec::new());
        let mut lift = |local, domain: &Expr| {
            let place = Expr::local(local, domain.span);
            let membership = fold(place.clone().binary(Op::In, domain.clone()), &self.model.symbols);
            let (sort, domain) = (Sort::of(domain), domain.clone());
            inner.push((local, Unknown { place, name: String::new(), sort, domain, open_by_type: false }));
            membership
        };
        split(disjunct, &mut lift, &mut parts);
        inner.iter().for_each(|(_, unknown)| self.unknowns.add(unknown.clone()));
        let (known, unknown): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| self.unknowns.is_known(part));
        facts.extend(unknown.into_iter().map(|part| self.unknowns.conjunct(part, false)));
        let range = self.of(place, &facts);
        for (local, _) in inner {
            self.unknowns.pending.remove(&Place::Local(local));
        }
        (Expr::all(known, disjunct.span), range)
    }
}
