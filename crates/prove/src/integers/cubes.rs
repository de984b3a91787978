//! Disjunctions of many similar conjunctions, factored so that a solver can refute them in groups.

use std::collections::BTreeMap;

use crate::logic::{Logic, Term, Terms};

pub fn union(logic: &mut Logic, conjunctions: impl IntoIterator<Item = Term>) -> Term {
    let cubes = conjunctions.into_iter().map(|conjunction| logic.conjuncts(conjunction)).collect();
    factor(logic, cubes)
}

/// Takes the commonest conjunct out of the cubes that have it, again and again.
fn factor(logic: &mut Logic, mut cubes: Vec<Terms>) -> Term {
    let mut alternatives = Vec::new();
    while !cubes.is_empty() {
        let mut counts: BTreeMap<Term, usize> = BTreeMap::new();
        cubes.iter().flatten().for_each(|&conjunct| *counts.entry(conjunct).or_default() += 1);
        let Some((&commonest, _)) = counts.iter().max_by_key(|(_, count)| **count) else { return Term::TRUE };
        let mut with: Vec<Terms> = cubes.extract_if(.., |cube| cube.contains(&commonest)).collect();
        let mut shared = with[0].clone();
        shared.retain(|conjunct| with.iter().all(|cube| cube.contains(conjunct)));
        with.iter_mut().for_each(|cube| cube.retain(|conjunct| !shared.contains(conjunct)));
        shared.push(factor(logic, with));
        alternatives.push(logic.and(shared));
    }
    logic.or(alternatives)
}
