//! Single constraints, in lowest terms.

use throng_model::{Expr, Op, Span};

use crate::{Atom, Sum, gcd};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Test {
    Zero,
    AtMostZero,
    /// The divisor is positive.
    MultipleOf(i64),
}

/// A test of a sum. Equivalent equations and inequalities are equal.
///
/// ```
/// use throng_linear::{Constraint, Sum, Test};
/// let twice_x_minus_one = Sum::atom('x').times(2).unwrap().offset(-1).unwrap();
/// assert_eq!(Constraint::new(twice_x_minus_one.clone(), Test::Zero).truth(), Some(false));
/// assert_eq!(Constraint::new(twice_x_minus_one, Test::AtMostZero).sum(), &Sum::atom('x'));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constraint<A> {
    sum: Sum<A>,
    test: Test,
}

impl<A: Atom> Constraint<A> {
    pub fn new(mut sum: Sum<A>, test: Test) -> Self {
        if let Test::MultipleOf(divisor) = test {
            sum.terms.retain(|_, coefficient| *coefficient % divisor != 0);
            sum.constant = sum.constant.rem_euclid(divisor);
            return Constraint { sum, test };
        }
        let divisor = sum.terms().fold(0, |divisor, (_, coefficient)| gcd(divisor, coefficient));
        if divisor > 1 {
            if test == Test::Zero && sum.constant % divisor != 0 {
                return Constraint { sum: Sum { constant: 1, ..Sum::ZERO }, test };
            }
            sum.terms.values_mut().for_each(|coefficient| *coefficient /= divisor);
            sum.constant = -(-sum.constant).div_euclid(divisor);
        }
        if test == Test::Zero && sum.terms().next().is_some_and(|(_, coefficient)| coefficient < 0) {
            sum = sum.negated();
        }
        Constraint { sum, test }
    }

    /// `left op right`, if `op` is `=`, `<`, `<=`, `>` or `>=`.
    pub fn compare(left: Sum<A>, op: Op, right: &Sum<A>) -> Option<Self> {
        let difference = left.plus(-1, right)?;
        Some(match op {
            Op::Equal => Self::new(difference, Test::Zero),
            Op::LessEqual => Self::new(difference, Test::AtMostZero),
            Op::Less => Self::new(difference.offset(1)?, Test::AtMostZero),
            Op::GreaterEqual => Self::new(difference.negated(), Test::AtMostZero),
            Op::Greater => Self::new(difference.negated().offset(1)?, Test::AtMostZero),
            _ => return None,
        })
    }

    pub fn sum(&self) -> &Sum<A> {
        &self.sum
    }

    pub fn test(&self) -> Test {
        self.test
    }

    pub fn mentions(&self, atom: &A) -> bool {
        self.sum.coefficient(atom) != 0
    }

    /// Its value, if it has no atoms.
    pub fn truth(&self) -> Option<bool> {
        self.truth_at(|_| None)
    }

    /// Its value, if each of its atoms has one.
    pub fn truth_at(&self, value: impl Fn(&A) -> Option<i64>) -> Option<bool> {
        let sum = self.sum.value_at(value)?;
        Some(match self.test {
            Test::Zero => sum == 0,
            Test::AtMostZero => sum <= 0,
            Test::MultipleOf(divisor) => sum % i128::from(divisor) == 0,
        })
    }

    /// Constraints of which one holds exactly when this one fails; `None` for divisibility.
    pub fn complement(&self) -> Option<Vec<Self>> {
        let against_zero = |op| Self::compare(self.sum.clone(), op, &Sum::ZERO);
        match self.test {
            Test::Zero => Some(vec![against_zero(Op::Less)?, against_zero(Op::Greater)?]),
            Test::AtMostZero => Some(vec![against_zero(Op::Greater)?]),
            Test::MultipleOf(_) => None,
        }
    }

    /// Replaces each atom by a sum.
    pub fn expand<B: Atom>(&self, value: impl FnMut(&A) -> Sum<B>) -> Option<Constraint<B>> {
        Some(Constraint::new(self.sum.expand(value)?, self.test))
    }

    /// This constraint where `scale * atom = value`, for a positive scale.
    pub(crate) fn substitute(&self, scale: i64, atom: &A, value: &Sum<A>) -> Option<Self> {
        let coefficient = self.sum.coefficient(atom);
        let common = gcd(scale, coefficient);
        let sum = self.sum.clone().without(atom).times(scale / common)?.plus(coefficient / common, value)?;
        let test = match self.test {
            Test::MultipleOf(divisor) => Test::MultipleOf(divisor.checked_mul(scale / common)?),
            test => test,
        };
        Some(Self::new(sum, test))
    }

    pub fn expr(&self, atom: &mut impl FnMut(&A) -> Expr, span: Span) -> Expr {
        if let Some(truth) = self.truth() {
            return Expr::bool(truth, span);
        }
        let (op, (left, right)) = match self.test {
            Test::MultipleOf(divisor) => {
                let remainder = Expr::op(Op::Modulo, [self.sum.expr(atom, span), Expr::int(divisor, span)], span);
                return Expr::op(Op::Equal, [remainder, Expr::int(0, span)], span);
            }
            Test::Zero => (Op::Equal, self.sum.sides()),
            Test::AtMostZero if self.sum.constant == 1 => (Op::Less, Sum { constant: 0, ..self.sum.clone() }.sides()),
            Test::AtMostZero => (Op::LessEqual, self.sum.sides()),
        };
        let sides = [left.expr(atom, span), right.expr(atom, span)];
        match (op, sides) {
            (Op::Less, [a, b]) if a.as_int().is_some() => Expr::op(Op::Greater, [b, a], span),
            (Op::LessEqual, [a, b]) if a.as_int().is_some() => Expr::op(Op::GreaterEqual, [b, a], span),
            (op, sides) => Expr::op(op, sides, span),
        }
    }
}
