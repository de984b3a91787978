//! The simplest facts about finite sets that a solver's model breaks.

use super::fact::{Fact, Group};
use crate::logic::{Logic, Sort};

/// How many facts one model yields.
const BATCH: usize = 12;
/// The most distinct members that a fact counts one by one.
const DISTINCT: i64 = 3;

/// The sets of one sort in a model: each with its alleged size, and which of the named members are in it.
pub struct Observed {
    pub sort: Sort,
    pub size: i64,
    pub sets: Vec<(Group, i64, Vec<bool>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The total is too small for the named members.
    Broken,
    /// The same, with a set of one member among the groups.
    BrokenWithSingle,
    /// The total is 0, which a member without a name may contradict.
    Tight,
}

/// Facts that are not `known`. Only a `thorough` search returns those that may not be broken.
pub fn violations(logic: &Logic, observed: &Observed, thorough: bool, known: &dyn Fn(&Fact) -> bool) -> Vec<Fact> {
    let broken = [Kind::Broken, Kind::BrokenWithSingle].into_iter().flat_map(|kind| [1, 2, 3].map(|it| (kind, it)));
    let tight = [1, 2, 3].map(|groups| (Kind::Tight, groups)).into_iter().filter(|&(_, groups)| thorough || groups < 3);
    let found = broken.chain(tight).map(|(kind, groups)| {
        let mut search = Search { logic, observed, known, kind, chosen: Vec::new(), found: Vec::new() };
        search.extend(observed.sets.len(), groups);
        search.found
    });
    found.into_iter().find(|facts| !facts.is_empty()).unwrap_or_default()
}

struct Search<'a> {
    logic: &'a Logic,
    observed: &'a Observed,
    known: &'a dyn Fn(&Fact) -> bool,
    kind: Kind,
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
            let wants_single = self.kind == Kind::BrokenWithSingle && self.chosen.is_empty();
            for factor in [1, -1].into_iter().filter(|&factor| single == wants_single && (factor == 1 || !single)) {
                if self.found.len() < BATCH {
                    self.chosen.push((factor, place));
                    self.extend(place, more - 1);
                    self.chosen.pop();
                }
            }
        }
    }

    fn fact(&self) -> Option<Fact> {
        let sets = &self.observed.sets;
        let weight = |member: usize| {
            self.chosen.iter().map(|&(factor, set)| factor * i64::from(sets[set].2[member])).sum::<i64>()
        };
        let members = 0..sets[self.chosen[0].1].2.len();
        let base = -members.clone().map(weight).min()?;
        let sizes = self.chosen.iter().map(|&(factor, set)| i128::from(factor) * i128::from(sets[set].1));
        let total = sizes.sum::<i128>() + i128::from(base) * i128::from(self.observed.size);
        let positive = (members.filter(|&member| weight(member) + base > 0).count() as i64).min(DISTINCT);
        if if self.kind == Kind::Tight { total != 0 } else { total >= positive.into() } {
            return None;
        }
        let groups = Vec::from_iter(self.chosen.iter().map(|&(factor, set)| (factor, sets[set].0)));
        let closed =
            groups.iter().all(|(_, group)| matches!(*group, Group::Counted(it) if self.logic.free_vars(it).is_empty()));
        let distinct = total.clamp(0, DISTINCT.into()) as usize + 1;
        let fact = Fact { sort: self.observed.sort, groups, base, distinct, uniform: false, reusable: closed };
        let uniform = Fact { uniform: true, reusable: true, ..fact.clone() };
        let general = !closed && self.kind != Kind::BrokenWithSingle;
        general.then_some(uniform).into_iter().chain([fact]).find(|fact| !(self.known)(fact))
    }
}
