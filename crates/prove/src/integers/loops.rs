//! Takes the loops of a graph apart until none is left, or one that looks fair.
//!
//! A component falls if it starves a fairness condition, or if some number goes down along some of its edges and up
//! along none. Each round of that becomes stages of a proof.

use std::collections::BTreeMap;

use super::arithmetic::{comparisons, constraint, total};
use super::cubes::union;
use super::graph::{Edge, Graph};
use super::paths::{Subgraph, components, shortest_path};
use super::question::{Argument, Finding, Run};
use crate::Stop;
use crate::checker::{Fairness, Stage};
use crate::logic::{Logic, Term};

/// Values that a loop overwrites may need a further lap to repeat.
const LAPS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    NoLoop,
    Starves(usize),
    Ranked(Term),
}

impl Graph<'_> {
    /// A fair run, or else, if the graph `is_complete`, an argument that there is none; if either is found.
    pub fn judge_loops(&mut self, is_complete: bool) -> Result<Option<Finding>, Stop> {
        let fairness = self.question.fairness.clone().unwrap_or_default();
        // The edges that a fair run may still take for ever.
        let mut remaining: Subgraph = self.nodes.iter().map(|node| node.edges.clone()).enumerate().collect();
        let (mut level, mut stages, mut ranks) = (vec![0; self.nodes.len()], Vec::new(), Vec::new());
        while !remaining.is_empty() {
            let mut groups: BTreeMap<(usize, usize, Reason), Vec<usize>> = BTreeMap::new();
            let mut survivors = Subgraph::new();
            for (height, members) in components(&remaining, self.nodes.len()) {
                let inside =
                    |node: &usize| remaining[node].iter().filter(|edge| members.binary_search(&edge.target).is_ok());
                let edges: Vec<Edge> = members.iter().flat_map(inside).copied().collect();
                let Some((reason, kept)) = self.weaken(&edges, &fairness)? else {
                    return Ok(self.lasso(&edges, &fairness)?.map(Finding::Run));
                };
                if let Reason::Ranked(distance) = reason
                    && !ranks.contains(&distance)
                {
                    ranks.push(distance);
                }
                for edge in kept {
                    survivors.entry(edge.source).or_default().push(edge);
                    survivors.entry(edge.target).or_default();
                }
                groups.entry((level[members[0]], height, reason)).or_default().extend(members);
            }
            for (number, members) in groups.values().enumerate() {
                members.iter().for_each(|&node| level[node] = number);
            }
            if is_complete {
                stages.extend(self.stages(&groups));
            }
            remaining = survivors;
        }
        Ok(is_complete.then(|| Finding::Argument(Argument { stages, ranks, ..self.argument() })))
    }

    /// Why a fair run cannot go on along all of a component's edges, and those that it still may take.
    fn weaken(&mut self, edges: &[Edge], fairness: &[Fairness]) -> Result<Option<(Reason, Vec<Edge>)>, Stop> {
        if edges.is_empty() {
            return Ok(Some((Reason::NoLoop, Vec::new())));
        }
        for (index, condition) in fairness.iter().enumerate() {
            let wants = |node| self.truth(node, condition.enabled) == Some(true);
            let kept: Vec<Edge> =
                edges.iter().filter(|edge| !wants(edge.source) && !wants(edge.target)).copied().collect();
            let applies =
                if condition.strong { kept.len() < edges.len() } else { edges.iter().all(|edge| wants(edge.source)) };
            if applies && self.taking(edges, condition)?.is_none() {
                return Ok(Some((Reason::Starves(index), kept)));
            }
        }
        'ranks: for distance in self.distances() {
            let logic = self.question.logic();
            let rank = at_least_zero(logic, distance);
            let next = logic.prime(rank);
            let (rises, stays) = (logic.less(rank, next), logic.less_equal(rank, next));
            let mut kept = Vec::new();
            for &edge in edges {
                if self.can(edge, rises)? {
                    continue 'ranks;
                }
                kept.extend(self.can(edge, stays)?.then_some(edge));
            }
            if kept.len() < edges.len() {
                return Ok(Some((Reason::Ranked(distance), kept)));
            }
        }
        Ok(None)
    }

    /// One of the edges that may take the fairness condition.
    fn taking(&mut self, edges: &[Edge], condition: &Fairness) -> Result<Option<Edge>, Stop> {
        for &edge in edges {
            let takes = match self.truth(edge.source, condition.taken) {
                Some(truth) => truth,
                None => self.can(edge, condition.taken)?,
            };
            if takes {
                return Ok(Some(edge));
            }
        }
        Ok(None)
    }

    /// For each comparison in a guard, how far it is from changing its value, in either direction.
    fn distances(&mut self) -> Vec<Term> {
        let question = &mut *self.question;
        let guards = question.system.transitions.iter().map(|transition| transition.guard);
        let enabled = question.fairness.iter().flatten().map(|condition| condition.enabled);
        let logic = &mut question.system.logic;
        let compared = comparisons(logic, guards.chain(enabled)).into_iter().filter_map(|atom| constraint(logic, atom));
        let is_open = |atom: &Term| question.cells.iter().all(|cell| cell.term != *atom || cell.values.is_none());
        let sums = compared.map(|one| one.sum().clone()).filter(|sum| sum.atoms().any(is_open));
        let mut distances: Vec<_> =
            sums.flat_map(|sum| [sum.clone().negated(), sum]).filter_map(|sum| sum.offset(1)).collect();
        distances.sort();
        distances.dedup();
        distances.iter().map(|distance| total(logic, distance)).collect()
    }

    /// A state belongs to the first group that has it. No step leads to a later group.
    fn stages(&mut self, groups: &BTreeMap<(usize, usize, Reason), Vec<usize>>) -> Vec<Stage> {
        let logic = &mut self.question.system.logic;
        let (mut up_to, mut starved, zero) = (vec![Term::FALSE], Vec::new(), logic.int(0));
        let mut rank = zero;
        for (&(.., reason), members) in groups {
            let earlier = up_to[up_to.len() - 1];
            let own = union(logic, members.iter().map(|&node| self.nodes[node].formula));
            let not_earlier = logic.not(earlier);
            let region = logic.and([own, not_earlier]);
            up_to.push(logic.or([earlier, own]));
            match reason {
                Reason::NoLoop => {}
                Reason::Starves(index) => starved.push((region, index)),
                Reason::Ranked(distance) => {
                    let number = at_least_zero(logic, distance);
                    rank = logic.ite(region, number, rank);
                }
            }
        }
        let starved = (!starved.is_empty()).then_some(Stage::Starved(starved));
        [Stage::Persistent(up_to)]
            .into_iter()
            .chain(starved)
            .chain((rank != zero).then_some(Stage::Rank(rank)))
            .collect()
    }

    /// A run into the component and round it, past whatever each fairness condition asks for.
    fn lasso(&mut self, edges: &[Edge], fairness: &[Fairness]) -> Result<Option<Run>, Stop> {
        let entry = edges[0].source;
        let walk = |from: usize, to: usize| {
            let out_of = |node| edges.iter().filter(|edge| edge.source == node).copied().collect();
            shortest_path(vec![from], out_of, |node| node == to).expect("a component is connected")
        };
        let mut lap: Vec<Edge> = Vec::new();
        for condition in fairness {
            let is_disabled = |edge: &&Edge| self.truth(edge.source, condition.enabled) == Some(false);
            let candidates = [&lap, edges].concat();
            let excuse = candidates.iter().find(is_disabled).copied().filter(|_| !condition.strong);
            let wanted = if excuse.is_some() { excuse } else { self.taking(&candidates, condition)? };
            if let Some(edge) = wanted.filter(|edge| !lap.contains(edge)) {
                lap.extend(walk(lap.last().map_or(entry, |last| last.target), edge.source));
                lap.push(edge);
            }
        }
        let last = *lap.last().unwrap_or(&edges[0]);
        lap.extend(lap.is_empty().then_some(last));
        lap.extend(walk(last.target, entry));
        let mut path = self.path_to(entry);
        for _ in 0..LAPS {
            path.extend(&lap);
            if let Some(run) = self.realise(&path, entry)? {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }
}

fn at_least_zero(logic: &mut Logic, number: Term) -> Term {
    let zero = logic.int(0);
    let negative = logic.less(number, zero);
    logic.ite(negative, zero, number)
}
