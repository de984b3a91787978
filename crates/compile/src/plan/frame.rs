//! What the variables stand for at one point of a step.

use crate::bits::Bits;
use crate::terms::Term;

/// Terms for some of the variables, in their order. Reading any other variable fails.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Values(Vec<(u32, Term)>);

impl Values {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, variable: u32) -> Term {
        self.0.binary_search_by_key(&variable, |known| known.0).map_or(Term::FAIL, |at| self.0[at].1)
    }

    /// The variable must have no term yet.
    pub fn add(&mut self, variable: u32, term: Term) {
        self.0.insert(self.0.partition_point(|known| known.0 < variable), (variable, term));
    }

    pub fn keep(&mut self, variables: &Bits) {
        self.0.retain(|known| variables.contains(known.0));
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.0.iter().map(|known| known.1)
    }
}

/// It is copied at each point, so its size does not grow with the variables that nothing reads again.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    /// Absent for the packed state that the code is given.
    pub current: Option<Values>,
    /// Of the assigned variables that may be read again.
    pub next: Values,
    pub unassigned: Bits,
    pub stage: u16,
    /// Whether assignments go into the successor.
    pub stores: bool,
    /// Whether the result is the truth of "there is a step", and not the steps.
    pub tests: bool,
}
