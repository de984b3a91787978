//! Comparisons of numbers and of ordered values as sums, so that variables can be eliminated from them.

use throng_linear::Sum;
use throng_model::Rational64;

use super::ground::Ground;
use crate::logic::{Node, Sort, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Zero,
    NonZero,
    Negative,
    NonPositive,
}

/// Says what sign a sum has. For reals, its constant counts in the protocol's units.
#[derive(Clone)]
pub struct Comparison {
    pub sum: Sum<Term>,
    pub sign: Sign,
    pub sort: Sort,
}

impl Comparison {
    /// What follows from both without `atom`, if anything does.
    pub fn eliminate(&self, other: &Comparison, atom: Term) -> Option<Comparison> {
        let (mine, theirs) = (self.sum.coefficient(&atom), other.sum.coefficient(&atom));
        let sign = match (self.sign, other.sign) {
            _ if mine == 0 || theirs == 0 => return None,
            (Sign::Zero, sign) => sign,
            (_, Sign::Zero) => return other.eliminate(self, atom),
            (Sign::NonZero, _) | (_, Sign::NonZero) => return None,
            _ if (mine > 0) == (theirs > 0) => return None,
            (Sign::NonPositive, Sign::NonPositive) => Sign::NonPositive,
            _ => Sign::Negative,
        };
        let mut sum = other.sum.times(mine.abs())?.plus(-mine.signum() * theirs, &self.sum)?;
        if self.sort == Sort::Int && self.sign == Sign::Negative && other.sign == Sign::Negative {
            sum = sum.offset(1)?;
        }
        Some(Comparison { sum, sign, sort: self.sort })
    }

    /// Consequences that keep the sum's variables, the weakest first. One with a plain constant ends a chain of
    /// guesses like `x = y + 1`, `x = y + 2`, and so on.
    pub fn weakenings(&self) -> Vec<Comparison> {
        let halves = match self.sign {
            Sign::NonZero => Vec::new(),
            Sign::Zero => self.halves().to_vec(),
            _ => vec![self.clone()],
        };
        let mut all = Vec::new();
        for half in &halves {
            let (constant, sort) = (half.sum.constant(), self.sort);
            let Some(sum) = half.sum.clone().offset(-constant).filter(|_| constant >= 0) else { continue };
            let signs =
                [(Sign::NonPositive, true), (Sign::Negative, constant > 0)].into_iter().filter(|(_, follows)| *follows);
            all.extend(signs.map(|(sign, _)| Comparison { sum: sum.clone(), sign, sort }));
        }
        if self.sign == Sign::Negative {
            all.retain(|weaker| weaker.sign != self.sign || weaker.sum != self.sum);
            all.push(Comparison { sign: Sign::NonZero, ..self.clone() });
        }
        [all, halves].concat()
    }

    /// The two strict halves of a disequality, or the two weak ones of an equality.
    pub fn halves(&self) -> [Comparison; 2] {
        let sign = if self.sign == Sign::Zero { Sign::NonPositive } else { Sign::Negative };
        [self.sum.clone(), self.sum.clone().negated()].map(|sum| Comparison { sum, sign, sort: self.sort })
    }
}

impl Ground<'_> {
    /// A numeral as a simulation holds it.
    pub fn in_units(&self, value: Rational64, sort: Sort) -> Option<i64> {
        let unit = if sort == Sort::Real { self.protocol.unit } else { 1 };
        (unit % value.denom() == 0).then(|| value.numer().checked_mul(unit / value.denom()))?
    }

    /// Whether only Z3 understands this literal.
    pub fn is_arithmetic(&self, literal: Term) -> bool {
        match self.logic[literal] {
            Node::Not(atom) => self.is_arithmetic(atom),
            Node::Equal([side, _]) | Node::Less([side, _]) => {
                self.protocol.arithmetic && matches!(self.logic.sort(side), Sort::Int | Sort::Real)
            }
            _ => false,
        }
    }

    /// Whether the literal says more than how a number compares with a numeral or with one other number.
    pub fn has_offset(&self, literal: Term) -> bool {
        self.comparison(literal).is_some_and(|Comparison { sum, .. }| {
            let weights = sum.terms().map(|(_, coefficient)| coefficient.unsigned_abs().min(3));
            weights.sum::<u64>() + u64::from(sum.constant() != 0) > 2
        })
    }

    pub fn sum(&self, term: Term) -> Option<Sum<Term>> {
        match &self.logic[term] {
            Node::Add(parts) => parts.iter().try_fold(Sum::ZERO, |sum, &part| sum.plus(1, &self.sum(part)?)),
            &Node::Multiply([factor, rest]) => self.sum(rest)?.times(self.logic.as_number(factor)?.to_integer()),
            _ => match self.logic.as_number(term) {
                Some(value) => Sum::number(self.in_units(value, self.logic.sort(term))?),
                None => Some(Sum::atom(term)),
            },
        }
    }

    /// A literal about an infinite sort as a comparison.
    pub fn comparison(&self, literal: Term) -> Option<Comparison> {
        let (atom, holds) = if let Node::Not(atom) = self.logic[literal] { (atom, false) } else { (literal, true) };
        let (a, b, sign) = match (&self.logic[atom], holds) {
            (&Node::Equal([a, b]), true) => (a, b, Sign::Zero),
            (&Node::Equal([a, b]), false) => (a, b, Sign::NonZero),
            (&Node::Less([a, b]), true) => (a, b, Sign::Negative),
            (&Node::Less([a, b]), false) => (b, a, Sign::NonPositive),
            _ => return None,
        };
        let sort = Some(self.logic.sort(a)).filter(|sort| !matches!(sort, Sort::Bool | Sort::Enum(_)))?;
        Some(Comparison { sum: self.sum(a)?.plus(-1, &self.sum(b)?)?, sign, sort })
    }

    pub fn normal_comparison(&mut self, atom: Term) -> Option<Term> {
        Some(self.literal(&self.comparison(atom)?))
    }

    pub fn literal(&mut self, Comparison { sum, sign, sort }: &Comparison) -> Term {
        let (mut left, mut right) = sum.sides();
        // `x + 1 = 0` is `x = -1`.
        if let (1, Some(number)) = (sum.atoms().count(), Sum::number(sum.constant())) {
            let rest = sum.clone().offset(-sum.constant()).unwrap_or(Sum::ZERO);
            let positive = sum.terms().all(|(_, coefficient)| coefficient > 0);
            (left, right) = if positive { (rest, number.negated()) } else { (number, rest.negated()) };
        }
        let [left, right] = match sort {
            // The two atoms of a free sort have cancelled.
            Sort::Free(_) if sum.as_number().is_some() => [self.logic.int(0); 2],
            _ => [left, right].map(|side| self.side(&side, *sort)),
        };
        match sign {
            Sign::Zero => self.logic.equal(left, right),
            Sign::NonZero => self.logic.differ(left, right),
            Sign::Negative => self.logic.less(left, right),
            Sign::NonPositive => self.logic.less_equal(left, right),
        }
    }

    fn side(&mut self, sum: &Sum<Term>, sort: Sort) -> Term {
        if let (Sort::Free(_), Some(&only)) = (sort, sum.atoms().next()) {
            return only;
        }
        let unit = if sort == Sort::Real { self.protocol.unit } else { 1 };
        let mut parts = vec![self.logic.number(sort, Rational64::new(sum.constant(), unit))];
        for (&atom, coefficient) in sum.terms() {
            let factor = self.logic.number(sort, coefficient.into());
            parts.push(self.logic.multiply(factor, atom));
        }
        self.logic.add(parts)
    }
}
