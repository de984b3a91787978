//! The simplest facts about finite sets that a solver's model breaks.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::HashSet;

use super::counts::Counts;
use super::fact::{Fact, Group};
use crate::logic::{Logic, Sort, Symbol, Term, Var};
use crate::untyped::finite::Structure;

/// How many facts one search yields.
const BATCH: usize = 5;
/// The most distinct members that a fact counts one by one.
const DISTINCT: i128 = 3;

#[derive(Clone)]
pub struct Observation {
    pub group: Group,
    /// The size that the model alleges, and which of its members are in the set.
    pub size: i64,
    pub inside: Vec<bool>,
    /// In which of some random structures one fixed member is in the set.
    pub profile: u128,
}

/// The sets of one sort in a model. Those of one member come last.
pub struct Observed {
    pub sort: Sort,
    pub size: i64,
    pub members: usize,
    pub sets: Vec<Observation>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Kind {
    /// The premise seems to hold in every structure, so it will need no witness.
    Evident,
    /// The premise holds in this model.
    Conditional,
    /// It also counts members one by one.
    Fine,
}

/// Facts about up to three sets that are not `known`. The last set of each is at `first` or after it.
pub fn violations(observed: &Observed, first: usize, kind: Kind, known: &HashSet<Fact>) -> Vec<Fact> {
    let mut search = Search { observed, known, kind, first, single: false, chosen: Vec::new(), found: Vec::new() };
    for (groups, single) in (0..=3).flat_map(|groups| [(groups, false), (groups, true)]) {
        search.single = single;
        if search.found.is_empty() && (kind == Kind::Fine && groups > 0 || !single) {
            search.extend(observed.sets.len(), groups);
        }
    }
    search.found
}

struct Search<'a> {
    observed: &'a Observed,
    known: &'a HashSet<Fact>,
    kind: Kind,
    first: usize,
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
        for place in if self.chosen.is_empty() { self.first } else { 0 }..end {
            let single = matches!(self.observed.sets[place].group, Group::Single(_));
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

    /// The least weight in the `structures`, given that the sets before `chosen` add nothing.
    fn least_in_profiles(&self, chosen: &[(i64, usize)], structures: u128) -> Option<i64> {
        let [(factor, set), rest @ ..] = chosen else { return (structures != 0).then_some(0) };
        let profile = self.observed.sets[*set].profile;
        let inside = self.least_in_profiles(rest, structures & profile).map(|least| least + factor);
        inside.into_iter().chain(self.least_in_profiles(rest, structures & !profile)).min()
    }

    fn fact(&self) -> Option<Fact> {
        let Observed { sort, size, members, ref sets } = *self.observed;
        let weight = |member: usize| {
            self.chosen.iter().map(|&(factor, set)| factor * i64::from(sets[set].inside[member])).sum::<i64>()
        };
        let base = match self.kind {
            // With no set, the fact is that the sort has at least its visible members.
            _ if self.chosen.is_empty() => 1,
            Kind::Evident => -self.least_in_profiles(&self.chosen, u128::MAX)?,
            _ => -(0..members).map(weight).min()?,
        };
        let sizes = self.chosen.iter().map(|&(factor, set)| i128::from(factor) * i128::from(sets[set].size));
        let total = sizes.sum::<i128>() + i128::from(base) * i128::from(size);
        let limit = if self.kind == Kind::Fine { DISTINCT } else { 1 };
        if total >= limit || total >= (0..members).filter(|&member| weight(member) + base > 0).count() as i128 {
            return None;
        }
        let groups = Vec::from_iter(self.chosen.iter().map(|&(factor, set)| (factor, sets[set].group)));
        let distinct = (total.max(-1) + 1).max((self.kind != Kind::Evident).into()) as usize;
        Some(Fact { sort, groups, base, distinct }).filter(|fact| !self.known.contains(fact))
    }
}

/// See [`Observation::profile`].
pub fn profile(logic: &Logic, counts: &Counts, count: Term) -> u128 {
    (0..u128::BITS).map(|seed| u128::from(counts.has(logic, &Random { logic, seed }, count, 0)) << seed).sum()
}

struct Random<'a> {
    logic: &'a Logic,
    seed: u32,
}

impl Random<'_> {
    fn values(&self, sort: Sort) -> usize {
        match sort {
            Sort::Bool => 2,
            Sort::Enum(id) => self.logic[id].members.len(),
            _ => 3,
        }
    }

    fn draw(&self, sort: Sort, subject: impl Hash) -> i64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, subject).hash(&mut hasher);
        (hasher.finish() % self.values(sort) as u64) as i64
    }
}

impl Structure for Random<'_> {
    fn member(&self, _: &Logic, sort: Sort, place: usize) -> Option<i64> {
        (place < self.values(sort)).then_some(place as i64)
    }

    fn apply(&self, logic: &Logic, symbol: Symbol, point: &[i64]) -> i64 {
        self.draw(logic[symbol].result, (symbol, point))
    }

    fn unbound(&self, var: Var) -> i64 {
        self.draw(self.logic.var_sort(var), var)
    }
}
