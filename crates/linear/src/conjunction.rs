//! Conjunctions of constraints, and their projections.

use crate::{Atom, Constraint, Sum, Test, lcm};

/// How many constraints or alternatives an elimination may produce.
const SIZE_LIMIT: usize = 1000;

/// Constraints that all hold. Of two bounds on one sum it keeps the tighter.
///
/// ```
/// use throng_linear::{Conjunction, Constraint, Sum};
/// use throng_model::Op;
/// let less = |a, b| Constraint::compare(Sum::atom(a), Op::Less, &Sum::atom(b)).unwrap();
/// let cycle: Conjunction<char> = [less('x', 'y'), less('y', 'z'), less('z', 'x')].into_iter().collect();
/// assert!(cycle.shadow(&'y').is_false());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Conjunction<A> {
    constraints: Vec<Constraint<A>>,
    contradictory: bool,
}

impl<A> Default for Conjunction<A> {
    fn default() -> Self {
        Conjunction { constraints: Vec::new(), contradictory: false }
    }
}

impl<A: Atom> Extend<Constraint<A>> for Conjunction<A> {
    fn extend<I: IntoIterator<Item = Constraint<A>>>(&mut self, constraints: I) {
        constraints.into_iter().for_each(|constraint| self.push(constraint));
    }
}

impl<A: Atom> FromIterator<Constraint<A>> for Conjunction<A> {
    fn from_iter<I: IntoIterator<Item = Constraint<A>>>(constraints: I) -> Self {
        let mut all = Self::default();
        all.extend(constraints);
        all
    }
}

impl<A: Atom> Conjunction<A> {
    pub fn constraints(&self) -> &[Constraint<A>] {
        &self.constraints
    }

    /// Whether a contradiction has shown. Its constraints then mean nothing.
    pub fn is_false(&self) -> bool {
        self.contradictory
    }

    pub fn push(&mut self, new: Constraint<A>) {
        if let Some(truth) = new.truth() {
            self.contradictory |= !truth;
            return;
        }
        if self.constraints.contains(&new) {
            return;
        }
        let divides = |constraint: &Constraint<A>| matches!(constraint.test(), Test::MultipleOf(_));
        let opposite = new.sum().clone().negated();
        let parallel = |old: &Constraint<A>| old.sum().terms == new.sum().terms || old.sum().terms == opposite.terms;
        let rivals = self.constraints.iter().filter(|old| !divides(old) && !divides(&new) && parallel(old));
        // All of them bound the same terms, so each is an interval for those terms' value.
        let interval = |constraint: &Constraint<A>| {
            let same = constraint.sum().terms == new.sum().terms;
            let end = if same { -constraint.sum().constant } else { constraint.sum().constant };
            match (constraint.test(), same) {
                (Test::Zero, _) => (Some(end), Some(end)),
                (_, true) => (None, Some(end)),
                (_, false) => (Some(end), None),
            }
        };
        let (lows, highs): (Vec<_>, Vec<_>) = rivals.chain([&new]).map(interval).unzip();
        if lows.len() == 1 {
            return self.constraints.push(new);
        }
        let (low, high) = (lows.into_iter().flatten().max(), highs.into_iter().flatten().min());
        self.constraints.retain(|old| divides(old) || !parallel(old));
        let above = |end: i64| Sum { constant: -end, ..new.sum().clone() };
        match (low, high) {
            (Some(low), Some(high)) if low > high => self.contradictory = true,
            (Some(low), Some(high)) if low == high => self.constraints.push(Constraint::new(above(low), Test::Zero)),
            _ => {
                let bounds = low.map(|low| above(low).negated()).into_iter().chain(high.map(above));
                self.constraints.extend(bounds.map(|sum| Constraint::new(sum, Test::AtMostZero)));
            }
        }
    }

    /// Consequences that do not mention `atom`. They may be weaker than "some value of `atom` fits".
    pub fn shadow(&self, atom: &A) -> Self {
        let (mut rest, with) = self.split(atom);
        match equation(&with, atom) {
            Some((scale, value)) => rest.extend(with.iter().filter_map(|old| old.substitute(scale, atom, &value))),
            None => rest.extend(pairings(&with, atom).flatten().take(SIZE_LIMIT)),
        }
        rest
    }

    /// Alternatives of which one holds exactly when some value of `atom` fits, or `None` if they are too many.
    pub fn eliminate(&self, atom: &A) -> Option<Vec<Self>> {
        let (mut rest, with) = self.split(atom);
        let given = |(scale, value): (i64, Sum<A>), constraints: &[&Constraint<A>]| {
            let mut all = rest.clone();
            for constraint in constraints {
                all.push(constraint.substitute(scale, atom, &value)?);
            }
            all.push(Constraint::new(value, Test::MultipleOf(scale)));
            Some(all)
        };
        let (lower, upper) = (bounds(&with, atom, -1), bounds(&with, atom, 1));
        let unit = |side: &[(i64, Sum<A>)]| side.iter().all(|&(scale, _)| scale == 1);
        let mut alternatives = if let Some(solution) = equation(&with, atom) {
            vec![given(solution, &with)?]
        } else if lower.len() + upper.len() == with.len() && (unit(&lower) || unit(&upper)) {
            // With whole bounds on one side, an integer fits whenever a real number does.
            let paired: Vec<_> = pairings(&with, atom).take(SIZE_LIMIT + 1).collect::<Option<_>>()?;
            (paired.len() <= SIZE_LIMIT).then_some(())?;
            rest.extend(paired);
            vec![rest]
        } else {
            // Cooper's method: the least solution lies within one period of a lower bound.
            let period = with.iter().try_fold(1, |period, constraint| match constraint.test() {
                Test::MultipleOf(divisor) => lcm(period, divisor),
                _ => Some(period),
            })?;
            let (starts, relevant) = if lower.is_empty() {
                (vec![(1, Sum::ZERO)], with.into_iter().filter(|old| old.test() != Test::AtMostZero).collect())
            } else {
                (lower, with)
            };
            let mut alternatives = Vec::new();
            for (scale, start) in starts {
                for distance in 0..scale.checked_mul(period)? {
                    (alternatives.len() < SIZE_LIMIT).then_some(())?;
                    alternatives.push(given((scale, start.clone().offset(distance)?), &relevant)?);
                }
            }
            alternatives
        };
        alternatives.retain(|alternative| !alternative.is_false());
        Some(alternatives)
    }

    fn split(&self, atom: &A) -> (Self, Vec<&Constraint<A>>) {
        let (with, without): (Vec<_>, Vec<_>) = self.constraints.iter().partition(|old| old.mentions(atom));
        (Conjunction { constraints: without.into_iter().cloned().collect(), ..*self }, with)
    }

    /// Each lower bound `value <= scale * atom`, as `(scale, value)`. An equation is one too.
    pub fn lower_bounds(&self, atom: &A) -> Vec<(i64, Sum<A>)> {
        self.bounds_or_equations(atom, -1)
    }

    /// Each upper bound `scale * atom <= value`.
    pub fn upper_bounds(&self, atom: &A) -> Vec<(i64, Sum<A>)> {
        self.bounds_or_equations(atom, 1)
    }

    fn bounds_or_equations(&self, atom: &A, sign: i64) -> Vec<(i64, Sum<A>)> {
        let with = self.split(atom).1;
        let equations = with.iter().filter(|old| old.test() == Test::Zero).map(|old| isolate(old, atom));
        equations.chain(bounds(&with, atom, sign)).collect()
    }
}

/// The positive multiple of `atom` that a constraint compares, and what it is compared with.
fn isolate<A: Atom>(constraint: &Constraint<A>, atom: &A) -> (i64, Sum<A>) {
    let (coefficient, rest) = (constraint.sum().coefficient(atom), constraint.sum().clone().without(atom));
    (coefficient.abs(), if coefficient > 0 { rest.negated() } else { rest })
}

fn equation<A: Atom>(with: &[&Constraint<A>], atom: &A) -> Option<(i64, Sum<A>)> {
    with.iter().filter(|old| old.test() == Test::Zero).map(|old| isolate(old, atom)).min_by_key(|&(scale, _)| scale)
}

fn bounds<A: Atom>(with: &[&Constraint<A>], atom: &A, sign: i64) -> Vec<(i64, Sum<A>)> {
    let on_side =
        |old: &&&Constraint<A>| old.test() == Test::AtMostZero && old.sum().coefficient(atom).signum() == sign;
    with.iter().filter(on_side).map(|old| isolate(old, atom)).collect()
}

/// Fourier and Motzkin's step: each lower bound lies below each upper bound.
fn pairings<A: Atom>(with: &[&Constraint<A>], atom: &A) -> impl Iterator<Item = Option<Constraint<A>>> + use<A> {
    let upper = bounds(with, atom, 1);
    bounds(with, atom, -1).into_iter().flat_map(move |(a, low)| {
        let below = |(b, high): &(i64, Sum<A>)| Some(Constraint::new(low.times(*b)?.plus(-a, high)?, Test::AtMostZero));
        upper.iter().map(below).collect::<Vec<_>>()
    })
}
