//! Linear constraints over the integers, and the elimination of their unknowns.
//!
//! The atoms are of any ordered type. An operation whose coefficients would overflow gives `None`.

mod conjunction;
mod constraint;
mod sum;

pub use conjunction::Conjunction;
pub use constraint::{Constraint, Test};
pub use sum::Sum;

/// What a sum adds up.
pub trait Atom: Clone + Ord {}

impl<A: Clone + Ord> Atom for A {}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

fn lcm(a: i64, b: i64) -> Option<i64> {
    (a / gcd(a, b)).checked_mul(b)?.checked_abs()
}
