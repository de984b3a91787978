//! The values that a relation has to choose, and what its conjuncts say about them.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use throng_linear::{Constraint, Sum};
use throng_model::{Binder, Expr, Kind, LocalId, Op, Pattern, VariableId};

/// Where a value is kept; also an atom of a linear constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Place {
    Variable(VariableId),
    Next(VariableId),
    Local(LocalId),
    /// Any other term, by its number in `Unknowns::terms`.
    Term(usize),
}

impl Place {
    pub fn of(expr: &Expr) -> Option<Place> {
        match &expr.kind {
            Kind::Variable(id) => Some(Place::Variable(*id)),
            Kind::Local(id, _) => Some(Place::Local(*id)),
            Kind::Prime(inner) => match inner.kind {
                Kind::Variable(id) => Some(Place::Next(id)),
                _ => None,
            },
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Integer,
    Real,
    Other,
}

impl Sort {
    pub fn of(domain: &Expr) -> Sort {
        match domain.kind {
            Kind::Op(Op::Integers | Op::Naturals | Op::Interval, _) => Sort::Integer,
            Kind::Op(Op::Reals, _) => Sort::Real,
            _ => Sort::Other,
        }
    }
}

#[derive(Clone)]
pub(super) struct Unknown {
    pub place: Expr,
    pub name: String,
    pub sort: Sort,
    pub domain: Expr,
    /// An initial `int`: unless an equation fixes it, it counts as open even where it is bounded.
    pub open_by_type: bool,
}

#[derive(Clone)]
pub(super) struct Conjunct {
    pub expr: Expr,
    /// The unknowns that it mentions, chosen or not.
    pub mentions: Vec<Place>,
    /// Its meaning, if its atoms are integers.
    pub linear: Option<Constraint<Place>>,
    /// Whether it marks the step, or assigns a variable that is not listed. Then it says nothing about the unknowns.
    pub acts: bool,
    /// Whether it may fail or acts, so that it must wait for the conjuncts before it.
    pub keeps_order: bool,
    pub is_type: bool,
}

#[derive(Default)]
pub(super) struct Unknowns {
    /// Those that are not yet chosen.
    pub pending: HashMap<Place, Unknown>,
    /// The variables and cells that the relation lists.
    listed: HashSet<Place>,
    atoms: BTreeMap<Place, Expr>,
    terms: usize,
}

impl Unknowns {
    pub fn new(listed: &[Unknown]) -> Unknowns {
        Unknowns {
            listed: listed.iter().filter_map(|unknown| Place::of(&unknown.place)).collect(),
            ..Unknowns::default()
        }
    }

    pub fn add(&mut self, unknown: Unknown) {
        self.pending.insert(Place::of(&unknown.place).expect("an unknown is a variable or a local"), unknown);
    }

    pub fn pending_in<'a>(&'a self, conjunct: &'a Conjunct) -> impl Iterator<Item = Place> + 'a {
        conjunct.mentions.iter().copied().filter(|place| self.pending.contains_key(place))
    }

    pub fn is_known(&self, expr: &Expr) -> bool {
        self.mentioned(expr).is_empty()
    }

    fn mentioned(&self, expr: &Expr) -> Vec<Place> {
        let (mut found, mut rest) = (Vec::new(), vec![expr]);
        while let Some(expr) = rest.pop() {
            match Place::of(expr) {
                Some(place) if self.pending.contains_key(&place) && !found.contains(&place) => found.push(place),
                Some(_) => {}
                None => rest.extend(expr.children().into_iter().rev()),
            }
        }
        found
    }

    pub fn atom(&self, place: &Place) -> Expr {
        self.atoms[place].clone()
    }

    pub fn conjunct(&mut self, expr: Expr, is_type: bool) -> Conjunct {
        let acts = expr.contains(&mut |inner| match Place::of(inner) {
            Some(place @ Place::Next(_)) => !self.listed.contains(&place),
            _ => matches!(inner.kind, Kind::Action(..) | Kind::Unchanged(_)),
        });
        let linear = if acts { None } else { self.constraint(&expr) };
        Conjunct { mentions: self.mentioned(&expr), linear, acts, keeps_order: acts || may_fail(&expr), is_type, expr }
    }

    /// The conjunct as a constraint on pending integers, each of which occurs as an atom only.
    pub fn linear<'a>(&self, conjunct: &'a Conjunct) -> Option<&'a Constraint<Place>> {
        let constraint = conjunct.linear.as_ref()?;
        let integers = self.pending_in(conjunct).all(|place| self.pending[&place].sort == Sort::Integer);
        let hides = |place: &Place| matches!(place, Place::Term(_)) && !self.is_known(&self.atoms[place]);
        (integers && !constraint.sum().atoms().any(hides)).then_some(constraint)
    }

    fn constraint(&mut self, expr: &Expr) -> Option<Constraint<Place>> {
        let Kind::Op(op, operands) = &expr.kind else { return None };
        match (op, &operands[..]) {
            (Op::Not, [inner]) => match &self.constraint(inner)?.complement()?[..] {
                [only] => Some(only.clone()),
                _ => None,
            },
            (_, [left, right]) => Constraint::compare(self.sum(left), *op, &self.sum(right)),
            _ => None,
        }
    }

    fn sum(&mut self, expr: &Expr) -> Sum<Place> {
        let sum = match &expr.kind {
            Kind::Op(Op::Add, operands) => self.sum(&operands[0]).plus(1, &self.sum(&operands[1])),
            Kind::Op(Op::Subtract, operands) => self.sum(&operands[0]).plus(-1, &self.sum(&operands[1])),
            Kind::Op(Op::Multiply, operands) => self.sum(&operands[0]).product(&self.sum(&operands[1])),
            Kind::Op(Op::Negate, operands) => Some(self.sum(&operands[0]).negated()),
            _ => expr.as_int().and_then(Sum::number),
        };
        sum.unwrap_or_else(|| {
            self.terms += 1;
            let place = Place::of(expr).unwrap_or(Place::Term(self.terms));
            self.atoms.insert(place, expr.clone());
            Sum::atom(place)
        })
    }

    /// The value that an equation gives to `place`, if the rest of it is known.
    pub fn solution(&self, conjunct: &Conjunct, place: Place) -> Option<Expr> {
        let is_it = |expr: &Expr| Place::of(expr) == Some(place);
        let span = conjunct.expr.span;
        match &conjunct.expr.kind {
            _ if conjunct.acts => return None,
            _ if is_it(&conjunct.expr) => return Some(Expr::bool(true, span)),
            Kind::Op(Op::Not, inner) if is_it(&inner[0]) => return Some(Expr::bool(false, span)),
            Kind::Op(Op::Equal | Op::Equivalent, sides) => {
                if let Some(side) = (0..2).find(|&side| is_it(&sides[side]) && self.is_known(&sides[1 - side])) {
                    return Some(sides[1 - side].clone());
                }
            }
            _ => return None,
        }
        let sum = self.linear(conjunct).filter(|_| self.pending_in(conjunct).eq([place]))?.sum();
        let coefficient = Some(sum.coefficient(&place)).filter(|coefficient| coefficient.abs() == 1)?;
        Some(sum.clone().without(&place).times(-coefficient)?.expr(&mut |atom| self.atom(atom), span))
    }
}

pub(super) fn may_fail(expr: &Expr) -> bool {
    expr.contains(&mut |inner| match &inner.kind {
        Kind::Op(Op::Divide | Op::Modulo, operands) => operands[1].as_int().is_none_or(|divisor| divisor <= 0),
        kind => matches!(kind, Kind::Op(Op::Apply, _) | Kind::Native(..) | Kind::Case(..)),
    })
}

/// Splits a formula at its conjunctions, and hands over the names and domains of the existentials on the way.
pub(super) fn split(expr: &Expr, exists: &mut impl FnMut(LocalId, &Expr) -> Expr, out: &mut Vec<Expr>) {
    let mut rest = vec![expr.clone()];
    while let Some(expr) = rest.pop() {
        if let Some(parts) = junction(&expr, true) {
            rest.extend(parts.into_iter().rev());
        } else if let Some((bounds, body)) = existential(&expr) {
            let memberships: Vec<_> = bounds.into_iter().map(|(local, domain)| exists(local, domain)).collect();
            rest.push(body.clone());
            rest.extend(memberships.into_iter().rev());
        } else if expr.as_bool() != Some(true) {
            out.push(expr);
        }
    }
}

pub(super) fn existential(expr: &Expr) -> Option<(Vec<(LocalId, &Expr)>, &Expr)> {
    let Kind::Bind(Binder::Exists, bounds, body) = &expr.kind else { return None };
    let named = bounds.iter().map(|bound| match bound.pattern {
        Pattern::Name(local) => Some((local, bound.domain.as_ref()?)),
        Pattern::Tuple(_) => None,
    });
    Some((named.collect::<Option<_>>()?, body))
}

/// The operands of a conjunction or of a disjunction, also where it is written as the negation of the other.
pub(super) fn junction(expr: &Expr, conjunction: bool) -> Option<Vec<Expr>> {
    match (&expr.kind, conjunction) {
        (Kind::And(parts), true) | (Kind::Or(parts), false) => Some(parts.clone()),
        (Kind::Op(Op::Not, inner), _) => {
            Some(junction(&inner[0], !conjunction)?.into_iter().map(Expr::negated).collect())
        }
        (Kind::If(condition, then, otherwise), false) => {
            let branch = |condition: Expr, body: &Expr| Expr::all([condition, body.clone()], expr.span);
            Some(vec![branch(condition.clone(), then), branch(condition.clone().negated(), otherwise)])
        }
        _ => None,
    }
}
