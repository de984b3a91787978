//! The simplest facts about finite sets that a solver's model breaks.

use hashbrown::HashSet;

use super::fact::{Fact, Group};
use crate::logic::{Logic, Sort};

/// How many facts one model yields.
const BATCH: usize = 10;
/// The most distinct members that a fact counts one by one.
const DISTINCT: i128 = 3;

/// The sets of one sort in a model: each with its alleged size, and which of the members are in it.
pub struct Observed {
    pub sort: Sort,
    pub size: i64,
    pub members: usize,
    /// The sets of one member come last.
    pub sets: Vec<(Group, i64, Vec<bool>)>,
}

/// Facts about up to three sets that are not `known`. Only `fine` ones count members one by one.
pub fn violations(logic: &Logic, observed: &Observed, fine: bool, known: &HashSet<Fact>) -> Vec<Fact> {
    let distinct = if fine { DISTINCT } else { 1 };
    let mut search = Search { logic, observed, known, distinct, single: false, chosen: Vec::new(), found: Vec::new() };
    for (groups, single) in (0..=3).flat_map(|groups| [(groups, false), (groups, true)]) {
        search.single = single;
        if search.found.is_empty() && (fine && groups > 0 || !single) {
            search.extend(observed.sets.len(), groups);
        }
    }
    search.found
}

struct Search<'a> {
    logic: &'a Logic,
    observed: &'a Observed,
    known: &'a HashSet<Fact>,
    distinct: i128,
    /// Whether one of the sets is to have one member.
    single: bool,
    chosen: Vec<(i64, usize)>,
    found: Vec<Fact>,
}

impl Search<'_> {
    /// Adds `more` of the sets before `end` in every way.
    fn extend(&mut self, end: usize, more: usize) {
        if more == 0 {
            return self.found.extend(self.fact());
        }
        for place in 0..end {
            let single = matches!(self.observed.sets[place].0, Group::Single(_));
            let fits = single == (self.single && self.chosen.is_empty());
            for factor in [1, -1].into_iter().filter(|&factor| fits && (factor == 1 || !single)) {
                if self.found.len() < BATCH {
                    self.chosen.push((factor, place));
                    self.extend(place, more - 1);
                    self.chosen.pop();
                }
            }
        }
    }

    fn fact(&self) -> Option<Fact> {
        let Observed { sort, size, members, ref sets } = *self.observed;
        let weight = |member: usize| {
            self.chosen.iter().map(|&(factor, set)| factor * i64::from(sets[set].2[member])).sum::<i64>()
        };
        // With no set, the fact is that the sort has at least its visible members.
        let base = if self.chosen.is_empty() { 1 } else { -(0..members).map(weight).min()? };
        let sizes = self.chosen.iter().map(|&(factor, set)| i128::from(factor) * i128::from(sets[set].1));
        let total = sizes.sum::<i128>() + i128::from(base) * i128::from(size);
        if total >= ((0..members).filter(|&member| weight(member) + base > 0).count() as i128).min(self.distinct) {
            return None;
        }
        let groups = Vec::from_iter(self.chosen.iter().map(|&(factor, set)| (factor, sets[set].0)));
        let open = groups.iter().any(|(_, group)| !self.logic.free_vars(group.term()).is_empty());
        let fact = Fact { sort, groups, base, distinct: total.max(0) as usize + 1, uniform: false };
        let uniform = (open && !self.single).then(|| Fact { uniform: true, ..fact.clone() });
        uniform.into_iter().chain([fact]).find(|fact| !self.known.contains(fact))
    }
}
