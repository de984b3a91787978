//! Gates that are built once each, and small numbers made of them.

use std::ops::RangeInclusive;
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::sat::{FALSE, Lit, Sat, TRUE};

/// Booleans are the numbers 0 and 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Wire {
    Known(i64),
    Bit(Lit),
    /// The possible values, ascending, each with the literal for "at least this".
    Steps(Rc<[(i64, Lit)]>),
}

type Steps = SmallVec<[(i64, Lit); 8]>;

impl Wire {
    pub fn bit(literal: Lit) -> Wire {
        if literal.abs() == TRUE { Wire::Known((literal == TRUE).into()) } else { Wire::Bit(literal) }
    }

    fn from_steps(mut steps: Steps) -> Wire {
        steps.retain(|step| step.1 != FALSE);
        steps.reverse();
        steps.dedup_by_key(|step| step.1);
        steps.reverse();
        let least = steps.iter().rposition(|step| step.1 == TRUE).unwrap_or(0);
        match steps[least..] {
            [] => Wire::Known(0),
            [(only, _)] => Wire::Known(only),
            [(0, _), (1, literal)] => Wire::Bit(literal),
            ref all => Wire::Steps(all.into()),
        }
    }

    pub fn steps(&self) -> Steps {
        match self {
            &Wire::Known(value) => Steps::from_slice(&[(value, TRUE)]),
            &Wire::Bit(literal) => Steps::from_slice(&[(0, TRUE), (1, literal)]),
            Wire::Steps(steps) => Steps::from_slice(steps),
        }
    }

    pub fn at_least(&self, bound: i64) -> Lit {
        match *self {
            Wire::Known(value) => {
                if value >= bound {
                    TRUE
                } else {
                    FALSE
                }
            }
            Wire::Bit(literal) => [TRUE, literal, FALSE][bound.clamp(0, 2) as usize],
            Wire::Steps(ref steps) => steps.iter().find(|step| step.0 >= bound).map_or(FALSE, |step| step.1),
        }
    }

    pub fn truth(&self) -> Lit {
        self.at_least(1)
    }

    /// The same number, given that it lies in the range.
    pub fn cut(&self, range: &RangeInclusive<i64>) -> Wire {
        let mut steps = self.steps();
        steps.retain(|step| range.contains(&step.0));
        steps.iter_mut().take(1).for_each(|step| step.1 = TRUE);
        Wire::from_steps(steps)
    }

    /// The literals that together say that it lies in the range.
    pub fn within(&self, range: &RangeInclusive<i64>) -> [Lit; 2] {
        [self.at_least(*range.start()), -self.at_least(range.end().saturating_add(1))]
    }
}

#[derive(Default)]
pub struct Circuit {
    pub sat: Sat,
    conjunctions: HashMap<SmallVec<[Lit; 4]>, Lit>,
    choices: HashMap<[Lit; 3], Lit>,
}

impl Circuit {
    pub fn and(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        let mut all: SmallVec<[Lit; 4]> = literals.into_iter().filter(|&literal| literal != TRUE).collect();
        all.sort_unstable_by_key(|literal| (literal.abs(), *literal));
        all.dedup();
        match all[..] {
            [] => TRUE,
            [only] => only,
            _ if all[0] == FALSE || all.windows(2).any(|pair| pair[0] == -pair[1]) => FALSE,
            _ => *self.conjunctions.entry(all).or_insert_with_key(|all| self.sat.and(all.iter().copied())),
        }
    }

    pub fn or(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        -self.and(literals.into_iter().map(|literal| -literal))
    }

    fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (then, otherwise) {
            _ if then == otherwise || condition == TRUE => then,
            _ if condition < 0 => self.ite(-condition, otherwise, then),
            (TRUE, _) => self.or([condition, otherwise]),
            (FALSE, _) => self.and([-condition, otherwise]),
            (_, TRUE) => self.or([-condition, then]),
            (_, FALSE) => self.and([condition, then]),
            _ => *self
                .choices
                .entry([condition, then, otherwise])
                .or_insert_with(|| self.sat.ite(condition, then, otherwise)),
        }
    }

    pub fn fresh(&mut self, values: RangeInclusive<i64>) -> Wire {
        let mut steps = Steps::new();
        for value in values {
            let literal = if steps.is_empty() { TRUE } else { self.sat.fresh() };
            if let [_, .., (_, below)] = steps[..] {
                self.sat.clause([-literal, below]);
            }
            steps.push((value, literal));
        }
        Wire::from_steps(steps)
    }

    pub fn select(&mut self, condition: Lit, a: &Wire, b: &Wire) -> Wire {
        if condition.abs() == TRUE || a == b {
            return if condition == TRUE { a.clone() } else { b.clone() };
        }
        let step = |value| (value, self.ite(condition, a.at_least(value), b.at_least(value)));
        Wire::from_steps(values_of_both(a, b).into_iter().map(step).collect())
    }

    pub fn is(&mut self, wire: &Wire, value: i64) -> Lit {
        self.and(wire.within(&(value..=value)))
    }

    pub fn equal(&mut self, a: &Wire, b: &Wire) -> Lit {
        if let (&Wire::Known(value), other) | (other, &Wire::Known(value)) = (a, b) {
            return self.is(other, value);
        }
        let agree = |value| match (a.at_least(value), b.at_least(value)) {
            (a, b) if a == b => TRUE,
            (a, b) => self.ite(a, b, -b),
        };
        let all: SmallVec<[Lit; 8]> = values_of_both(a, b).into_iter().map(agree).collect();
        self.and(all)
    }

    pub fn less(&mut self, a: &Wire, b: &Wire) -> Lit {
        let cases = b.steps().into_iter().map(|(value, reached)| self.and([reached, -a.at_least(value)]));
        let cases: SmallVec<[Lit; 8]> = cases.collect();
        self.or(cases)
    }

    pub fn add(&mut self, a: &Wire, b: &Wire) -> Wire {
        if let (&Wire::Known(by), other) | (other, &Wire::Known(by)) = (a, b) {
            return Wire::from_steps(
                other.steps().into_iter().map(|(value, it)| (value.saturating_add(by), it)).collect(),
            );
        }
        let mut reasons = Vec::new();
        for (x, first) in a.steps() {
            reasons.extend(b.steps().into_iter().map(|(y, second)| (x.saturating_add(y), self.and([first, second]))));
        }
        self.greatest(reasons)
    }

    /// `operation` on each pair of values.
    pub fn combine(&mut self, a: &Wire, b: &Wire, operation: fn(i64, i64) -> Option<i64>) -> Wire {
        let mut reasons = Vec::new();
        for ((x, _), (y, _)) in a.steps().into_iter().flat_map(|x| b.steps().into_iter().map(move |y| (x, y))) {
            let both = [self.is(a, x), self.is(b, y)];
            reasons.push((operation(x, y).unwrap_or(0), self.and(both)));
        }
        self.greatest(reasons)
    }

    pub fn scale(&mut self, wire: &Wire, factor: i64) -> Wire {
        let mut steps = wire.steps();
        if factor < 0 {
            steps = steps.iter().rev().map(|&(value, _)| (value, -wire.at_least(value.saturating_add(1)))).collect();
        }
        Wire::from_steps(steps.into_iter().map(|(value, literal)| (value.saturating_mul(factor), literal)).collect())
    }

    /// The greatest of the values whose literals hold. One of them does.
    fn greatest(&mut self, mut reasons: Vec<(i64, Lit)>) -> Wire {
        reasons.sort_unstable();
        let (mut steps, mut above) = (Steps::new(), FALSE);
        for group in reasons.chunk_by(|a, b| a.0 == b.0).rev() {
            above = if group[0].0 == reasons[0].0 { TRUE } else { self.or(group.iter().map(|it| it.1).chain([above])) };
            steps.push((group[0].0, above));
        }
        steps.reverse();
        Wire::from_steps(steps)
    }

    /// The value in the model just found.
    pub fn value(&mut self, wire: &Wire) -> i64 {
        let steps = wire.steps();
        steps[1..].iter().take_while(|step| self.sat.value(step.1)).last().unwrap_or(&steps[0]).0
    }
}

fn values_of_both(a: &Wire, b: &Wire) -> SmallVec<[i64; 8]> {
    let mut values: SmallVec<[i64; 8]> = a.steps().iter().chain(&b.steps()).map(|step| step.0).collect();
    values.sort_unstable();
    values.dedup();
    values
}
