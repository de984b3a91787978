//! Sums of multiples of atoms.

use std::collections::BTreeMap;

use throng_model::{Expr, Op, Span};

use crate::Atom;

/// `constant + c1 * atom1 + ...`. No coefficient is zero, and every number can be negated.
///
/// ```
/// use throng_linear::Sum;
/// let sum = Sum::atom('x').plus(2, &Sum::atom('y')).unwrap().plus(-1, &Sum::atom('x')).unwrap();
/// assert_eq!((sum.coefficient(&'x'), sum.coefficient(&'y')), (0, 2));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sum<A> {
    pub(crate) terms: BTreeMap<A, i64>,
    pub(crate) constant: i64,
}

fn add_multiple(base: i64, factor: i64, other: i64) -> Option<i64> {
    base.checked_add(factor.checked_mul(other)?).filter(|&sum| sum != i64::MIN)
}

impl<A: Atom> Sum<A> {
    pub const ZERO: Self = Sum { terms: BTreeMap::new(), constant: 0 };

    pub fn number(constant: i64) -> Option<Self> {
        Self::ZERO.offset(constant)
    }

    pub fn atom(atom: A) -> Self {
        Sum { terms: BTreeMap::from([(atom, 1)]), constant: 0 }
    }

    pub fn constant(&self) -> i64 {
        self.constant
    }

    pub fn as_number(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Its value, if each of its atoms has one.
    pub fn value_at(&self, value: impl Fn(&A) -> Option<i64>) -> Option<i128> {
        let add = |sum: i128, (atom, factor)| sum.checked_add(i128::from(factor) * i128::from(value(atom)?));
        self.terms().try_fold(self.constant.into(), add)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&A, i64)> {
        self.terms.iter().map(|(atom, &coefficient)| (atom, coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = &A> {
        self.terms.keys()
    }

    pub fn coefficient(&self, atom: &A) -> i64 {
        self.terms.get(atom).copied().unwrap_or(0)
    }

    pub fn without(mut self, atom: &A) -> Self {
        self.terms.remove(atom);
        self
    }

    pub fn offset(self, by: i64) -> Option<Self> {
        Some(Sum { constant: add_multiple(self.constant, 1, by)?, ..self })
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: i64, other: &Self) -> Option<Self> {
        for (atom, coefficient) in other.terms() {
            match add_multiple(self.coefficient(atom), factor, coefficient)? {
                0 => self.terms.remove(atom),
                sum => self.terms.insert(atom.clone(), sum),
            };
        }
        self.constant = add_multiple(self.constant, factor, other.constant)?;
        Some(self)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        Self::ZERO.plus(factor, self)
    }

    /// The product, if one side is a number.
    pub fn product(&self, other: &Self) -> Option<Self> {
        match self.as_number() {
            Some(factor) => other.times(factor),
            None => self.times(other.as_number()?),
        }
    }

    pub fn negated(mut self) -> Self {
        self.terms.values_mut().for_each(|coefficient| *coefficient = -*coefficient);
        Sum { constant: -self.constant, ..self }
    }

    /// Replaces each atom by a sum.
    pub fn expand<B: Atom>(&self, mut value: impl FnMut(&A) -> Sum<B>) -> Option<Sum<B>> {
        self.terms().try_fold(Sum::number(self.constant)?, |sum, (atom, factor)| sum.plus(factor, &value(atom)))
    }

    /// Two sums without negative numbers, whose difference is this one.
    pub fn sides(&self) -> (Self, Self) {
        let positive = |sum: Self| Sum {
            terms: sum.terms.into_iter().filter(|&(_, coefficient)| coefficient > 0).collect(),
            constant: sum.constant.max(0),
        };
        (positive(self.clone()), positive(self.clone().negated()))
    }

    pub fn expr(&self, atom: &mut impl FnMut(&A) -> Expr, span: Span) -> Expr {
        if let Some(number) = self.as_number() {
            return Expr::int(number, span);
        }
        let mut total = |side: Self| {
            let multiple = |(name, factor): (&A, i64)| match factor {
                1 => atom(name),
                _ => Expr::op(Op::Multiply, [Expr::int(factor, span), atom(name)], span),
            };
            let constant = (side.constant != 0).then(|| Expr::int(side.constant, span));
            side.terms().map(multiple).chain(constant).reduce(|a, b| Expr::op(Op::Add, [a, b], span))
        };
        let (added, subtracted) = self.sides();
        match (total(added), total(subtracted)) {
            (Some(added), Some(subtracted)) => Expr::op(Op::Subtract, [added, subtracted], span),
            (None, Some(subtracted)) => Expr::op(Op::Negate, [subtracted], span),
            (added, None) => added.unwrap_or_else(|| Expr::int(0, span)),
        }
    }
}
