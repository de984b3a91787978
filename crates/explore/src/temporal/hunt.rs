//! Looks for a behaviour of the specification that meets one goal.

use std::collections::VecDeque;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::Liveness;
use super::components::{Fair, Quest, allowed_links, fair_components};
use super::formula::AtomId;
use super::gauge::Gauge;
use super::goal::{Condition, Goal};
use super::labels::{Reader, Step};
use super::network::{Link, Network, NodeId, Product, States, always_postponed};
use crate::incident::Halt;
use crate::store::NONE;

const NODES_PER_RELEASE: NodeId = 1 << 16;

/// A behaviour of the graph that violates a property.
pub struct Lasso {
    pub steps: Vec<Step>,
    /// The step that follows the last one.
    pub loop_start: usize,
    pub bad_prefix: Option<BadPrefix>,
    /// If not, the loop only stands for a fair continuation that is known to exist.
    pub is_fair: bool,
}

/// The start of a lasso that shows the violation, whatever follows it.
#[derive(Clone, Copy)]
pub struct BadPrefix {
    /// The step at which the violation shows, and whether its target matters.
    pub last_step: usize,
    reads_target: bool,
    /// The atom that settled it.
    pub culprit: Option<AtomId>,
}

impl BadPrefix {
    /// In states.
    pub fn length(self) -> usize {
        self.last_step + 1 + usize::from(self.reads_target)
    }
}

/// The states on cycles that are fair to the specification. All goals share them.
#[derive(Default)]
pub struct FairStates(OnceLock<Result<Option<Fair>, Halt>>);

impl FairStates {
    /// `None` after an error in some state. That counts only if a goal makes the state matter, as it does in a sweep.
    fn get(&self, liveness: &Liveness, reader: &mut Reader) -> Result<Option<&Fair>, Halt> {
        let find = || match fair_states(liveness, Quest::All, reader) {
            Err(Halt::Incident(_)) => Ok(None),
            found => found.map(Some),
        };
        self.0.get_or_init(find).as_ref().map(Option::as_ref).map_err(Halt::clone)
    }
}

pub fn fair_states(liveness: &Liveness, quest: Quest, reader: &mut Reader) -> Result<Fair, Halt> {
    let states = &mut States(reader.labels.graph.expanded());
    fair_components(states, reader, &liveness.assumed.conditions, quest, |_, _, _| Ok(true))
}

pub fn hunt(
    liveness: &Liveness,
    goal: &Goal,
    fair_states: &FairStates,
    reader: &mut Reader,
) -> Result<Option<Lasso>, Halt> {
    let mut hunt = Hunt {
        product: Product::new(liveness.automaton(goal), reader.labels)?,
        reader,
        conditions: liveness.conditions(goal),
        has_prefixes: goal.has_prefixes(),
    };
    if let Some(end) = hunt.explore(liveness.is_machine_closed)? {
        let (mut steps, prefix) = hunt.bad_prefix(end)?;
        steps.push(Step::stutter(hunt.product.nodes[end as usize].state));
        return Ok(Some(Lasso { loop_start: steps.len() - 1, steps, bad_prefix: Some(prefix), is_fair: false }));
    }

    let is_wanted = |product: &Product, node: NodeId, reader: &mut Reader| {
        if product.memory(node).is_transient {
            return Ok(false);
        }
        let Some(fair_states) = fair_states.get(liveness, reader)? else { return Ok(true) };
        if node.is_multiple_of(NODES_PER_RELEASE) {
            fair_states.release();
        }
        Ok(fair_states.contains(product.nodes[node as usize].state))
    };
    let fair = fair_components(&mut hunt.product, hunt.reader, &hunt.conditions, Quest::All, is_wanted)?;
    fair.first().map(|nearest| hunt.lasso(&fair, nearest)).transpose()
}

struct Hunt<'a, 'r> {
    product: Product,
    reader: &'a mut Reader<'r>,
    conditions: Vec<Condition>,
    has_prefixes: bool,
}

/// What a loop must contain.
#[derive(Clone, Copy)]
enum Need {
    Response(usize),
    Fulfilment(u32),
}

/// How each node was first reached: from which node, by which link.
type Trail = HashMap<NodeId, Option<(NodeId, Link)>>;

impl Hunt<'_, '_> {
    fn is_bad_prefix(&self, node: NodeId) -> bool {
        self.has_prefixes && self.product.memory(node).is_discharged
    }

    /// Builds the product breadth first. If every prefix extends to a behaviour, it stops at the first bad one.
    fn explore(&mut self, prefixes_extend: bool) -> Result<Option<NodeId>, Halt> {
        let mut next = 0;
        while next < self.product.size() {
            if prefixes_extend && self.is_bad_prefix(next as NodeId) {
                return Ok(Some(next as NodeId));
            }
            self.product.watch(self.reader.labels, Gauge::SCATTERED)?;
            if self.product.size() > NONE as usize / 2 {
                return Err(throng_model::Unfinished::OutOfMemory.into());
            }
            self.product.links(next as NodeId, self.reader, |_| ())?;
            next += 1;
        }
        Ok(None)
    }

    /// A shortest way from an initial state.
    fn steps_to(&mut self, mut node: NodeId) -> Result<Vec<Step>, Halt> {
        let mut steps = Vec::new();
        while self.product.nodes[node as usize].parent != NONE {
            let (parent, mut first) = (self.product.nodes[node as usize].parent, None);
            self.product.links(parent, self.reader, |link| first = first.or((link.to == node).then_some(link.step)))?;
            steps.extend(first);
            node = parent;
        }
        steps.reverse();
        Ok(steps)
    }

    /// The steps to a discharged node.
    fn bad_prefix(&mut self, end: NodeId) -> Result<(Vec<Step>, BadPrefix), Halt> {
        let steps = self.steps_to(end)?;
        let (parent, last) = (self.product.nodes[end as usize].parent, steps[steps.len() - 1]);
        let asked = self.product.questions(parent, last, self.reader)?;
        let reads_step = asked.iter().any(|&atom| self.reader.labels.atoms[atom].meaning.is_of_step());
        let (last_step, reads_target) = (steps.len() - 1, reads_step && last.edge().is_some());
        Ok((steps, BadPrefix { last_step, reads_target, culprit: asked.last().copied() }))
    }

    /// The shortest bad prefix that extends to a fair behaviour, or else a way to the nearest fair loop.
    fn lasso(&mut self, fair: &Fair, nearest: NodeId) -> Result<Lasso, Halt> {
        let (mut trail, mut found) = (Trail::new(), None);
        for end in 0..self.product.size() as NodeId {
            // The trail is kept: what one failed search has seen leads to no fair loop.
            if self.is_bad_prefix(end)
                && !trail.contains_key(&end)
                && let Some(way) = self.shortest_way(end, None, &mut trail, |_, link| Ok(fair.contains(link.to)))?
            {
                found = Some((end, way));
                break;
            }
        }
        let (mut steps, bad_prefix, entry) = match found {
            Some((end, way)) => {
                let (mut steps, prefix) = self.bad_prefix(end)?;
                steps.extend(way.iter().map(|link| link.step));
                (steps, Some(prefix), way[way.len() - 1].to)
            }
            None => (self.steps_to(nearest)?, None, nearest),
        };
        let loop_start = steps.len();
        steps.extend(self.fair_loop(fair, entry)?.iter().map(|link| link.step));
        Ok(Lasso { steps, loop_start, bad_prefix, is_fair: true })
    }

    /// A loop from `entry` that answers each condition that it triggers, and puts no eventuality off for ever.
    fn fair_loop(&mut self, fair: &Fair, entry: NodeId) -> Result<Vec<Link>, Halt> {
        const FOUND: &str = "a fair component is connected and has a link for each need";
        let (mut links, mut at): (Vec<Link>, _) = (Vec::new(), entry);
        loop {
            let need = self.unmet_need(&links)?;
            if need.is_none() && at == entry && !links.is_empty() {
                return Ok(links);
            }
            let way = self.shortest_way(at, Some(fair), &mut Trail::new(), |hunt, link| match need {
                Some(Need::Response(index)) => hunt.reader.satisfies(&hunt.conditions[index].response, link.step),
                Some(Need::Fulfilment(owed)) => Ok(!hunt.product.postponed(link.postponed).contains(&owed)),
                None => Ok(link.to == entry),
            })?;
            links.extend(way.expect(FOUND));
            at = links[links.len() - 1].to;
        }
    }

    fn unmet_need(&mut self, links: &[Link]) -> Result<Option<Need>, Halt> {
        for (index, condition) in self.conditions.iter().enumerate() {
            let mut somewhere = |formula| {
                let mut truths = links.iter().map(|link| self.reader.satisfies(formula, link.step));
                truths.find(|truth| !matches!(truth, Ok(false))).unwrap_or(Ok(false))
            };
            if somewhere(&condition.trigger)? && !somewhere(&condition.response)? {
                return Ok(Some(Need::Response(index)));
            }
        }
        Ok(always_postponed(&self.product, links).map(Need::Fulfilment))
    }

    /// The fewest links from `start` that end with a wanted one; inside the fair component of `start`, if given.
    fn shortest_way(
        &mut self,
        start: NodeId,
        within: Option<&Fair>,
        trail: &mut Trail,
        mut is_wanted: impl FnMut(&mut Self, Link) -> Result<bool, Halt>,
    ) -> Result<Option<Vec<Link>>, Halt> {
        let is_inside = |node: NodeId| within.is_none_or(|fair| fair.component(node) == fair.component(start));
        let bans = within.map_or(&[][..], |fair| fair.bans(start));
        let (mut queue, mut links) = (VecDeque::from([start]), Vec::new());
        trail.insert(start, None);
        while let Some(node) = queue.pop_front() {
            self.product.watch(self.reader.labels, Gauge::SCATTERED)?;
            allowed_links((&mut self.product, self.reader), node, is_inside, (&self.conditions, bans), &mut links)?;
            for &link in &links {
                if is_wanted(self, link)? {
                    let backwards = std::iter::successors(Some((node, link)), |(from, _)| trail[from]);
                    let mut way: Vec<_> = backwards.map(|(_, link)| link).collect();
                    way.reverse();
                    return Ok(Some(way));
                }
                trail.entry(link.to).or_insert_with(|| {
                    queue.push_back(link.to);
                    Some((node, link))
                });
            }
        }
        Ok(None)
    }
}
