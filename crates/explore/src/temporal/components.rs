//! Finds where a behaviour can stay for ever: strongly connected components that meet every condition.
//!
//! If a component never answers a condition, a fair cycle in it avoids the condition's trigger. So those steps are
//! banned, and what is left is split again.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashMap;

use super::formula::{FALSE, Ltl, TRUE};
use super::gauge::Gauge;
use super::goal::Condition;
use super::labels::Reader;
use super::network::{Link, Network, NodeId};
use crate::incident::Halt;
use crate::store::{NONE, Pages, Spill};

/// Not in the region being split, or already in a finished component.
const OUTSIDE: u32 = 0;
const UNVISITED: u32 = u32::MAX;

/// The fair components of a network.
pub struct Fair {
    /// For each node, a name of its fair component, or zero. It ends with the last node that is in one.
    components: Pages<u32>,
    first: Option<NodeId>,
    /// The conditions whose triggers are avoided in every component, and in some.
    common_bans: Vec<usize>,
    bans: HashMap<NodeId, Vec<usize>>,
}

impl Fair {
    #[inline]
    pub fn component(&self, node: NodeId) -> u32 {
        self.components.get(node as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.component(node) != 0
    }

    pub fn first(&self) -> Option<NodeId> {
        self.first
    }

    pub fn bans(&self, node: NodeId) -> &[usize] {
        self.bans.get(&self.component(node)).unwrap_or(&self.common_bans)
    }

    pub fn release(&self) {
        self.components.release();
    }
}

/// The links from `node` to nodes that `is_inside` accepts, less those that meet a banned trigger.
#[inline]
pub fn allowed_links(
    (network, reader): (&mut impl Network, &mut Reader),
    node: NodeId,
    is_inside: impl Fn(NodeId) -> bool,
    (conditions, bans): (&[Condition], &[usize]),
    links: &mut Vec<Link>,
) -> Result<(), Halt> {
    links.clear();
    network.links(node, reader, |link| {
        if is_inside(link.to) {
            links.push(link);
        }
    })?;
    for &ban in bans {
        let mut kept = 0;
        for index in 0..links.len() {
            links[kept] = links[index];
            kept += usize::from(!reader.satisfies(&conditions[ban].trigger, links[index].step)?);
        }
        links.truncate(kept);
    }
    Ok(())
}

/// The conditions that nothing answers, so that every fair cycle avoids their triggers.
pub fn common_bans(conditions: &[Condition]) -> Vec<usize> {
    (0..conditions.len()).filter(|&index| conditions[index].response == FALSE).collect()
}

/// How many components are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quest {
    All,
    Any,
}

/// The fair components among the nodes that `is_wanted` accepts.
pub fn fair_components<N: Network>(
    network: &mut N,
    reader: &mut Reader,
    conditions: &[Condition],
    quest: Quest,
    mut is_wanted: impl FnMut(&N, NodeId, &mut Reader) -> Result<bool, Halt>,
) -> Result<Fair, Halt> {
    let common_bans = common_bans(conditions);
    let mut splitter = Splitter {
        bans: common_bans.clone(),
        fair: Fair { components: Pages::default(), first: None, common_bans, bans: HashMap::new() },
        network,
        reader,
        conditions,
        quest,
        pending: Vec::new(),
        regions: Pages::default(),
        ranks: Pages::default(),
        links: Vec::new(),
        loaded: NONE,
        frames: Pages::default(),
        targets: Pages::default(),
        open: Pages::default(),
        gauge: Gauge::default(),
    };
    let size = splitter.network.size();
    for node in 0..size as NodeId {
        splitter.ranks.push(if is_wanted(splitter.network, node, splitter.reader)? { UNVISITED } else { OUTSIDE });
        splitter.watch(Gauge::NEARBY)?;
    }
    splitter.split(0..size, |_, node| node as NodeId)?;
    while let Some((region, bans)) = splitter.pending.pop().filter(|_| !splitter.has_enough()) {
        splitter.bans = bans;
        for at in region.clone() {
            splitter.ranks[splitter.regions[at] as usize] = UNVISITED;
            splitter.watch(Gauge::NEARBY)?;
        }
        splitter.split(region, |splitter, at| splitter.regions[at])?;
    }
    Ok(splitter.fair)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    node: NodeId,
    /// Where the node is in `open`.
    position: u32,
    /// Where its unvisited links start in `targets`.
    targets: usize,
}

/// Tarjan's algorithm without recursion.
struct Splitter<'a, 'r, N> {
    network: &'a mut N,
    reader: &'a mut Reader<'r>,
    conditions: &'a [Condition],
    quest: Quest,
    /// The parts of `regions` that must be split again, with their bans.
    pending: Vec<(Range<usize>, Vec<usize>)>,
    regions: Pages<NodeId>,
    fair: Fair,
    bans: Vec<usize>,
    /// For a node in `open`, one more than the lowest position there that it is known to reach.
    ranks: Pages<u32>,
    /// The allowed links of the node `loaded`.
    links: Vec<Link>,
    loaded: NodeId,
    frames: Pages<Frame>,
    targets: Pages<NodeId>,
    open: Pages<NodeId>,
    gauge: Gauge,
}

impl<N: Network> Splitter<'_, '_, N> {
    #[inline]
    fn watch(&mut self, weight: u64) -> Result<(), Halt> {
        if self.gauge.is_due(weight) {
            let Splitter { regions, fair, ranks, frames, targets, open, .. } = self;
            let mut arrays = self.network.arrays();
            arrays.extend([regions as &mut dyn Spill, &mut fair.components, ranks, frames, targets, open]);
            self.gauge = Gauge::relieve(self.reader.labels.space, &mut arrays)?;
        }
        Ok(())
    }

    #[inline]
    fn has_enough(&self) -> bool {
        self.quest == Quest::Any && self.fair.first.is_some()
    }

    fn split(&mut self, region: Range<usize>, node_at: impl Fn(&Self, usize) -> NodeId) -> Result<(), Halt> {
        // Most edges lead to later states. From the back, those are finished, so an acyclic graph takes one plain pass.
        for at in region.rev() {
            let root = node_at(self, at);
            if self.ranks[root as usize] == UNVISITED {
                self.search_from(root)?;
                if self.has_enough() {
                    break;
                }
            }
            self.watch(Gauge::IN_ORDER)?;
        }
        Ok(())
    }

    fn search_from(&mut self, root: NodeId) -> Result<(), Halt> {
        self.enter(root)?;
        while let Some(&Frame { node, position, targets }) = self.frames.last() {
            if let Some(&target) = self.targets[targets..].last() {
                match self.ranks[target as usize] {
                    UNVISITED => self.enter(target)?,
                    OUTSIDE => _ = self.targets.pop(),
                    rank => {
                        self.ranks[node as usize] = self.ranks[node as usize].min(rank);
                        self.targets.pop();
                    }
                }
                continue;
            }
            self.frames.pop();
            if self.ranks[node as usize] == position + 1 {
                self.judge(position as usize)?;
                if self.has_enough() {
                    break;
                }
                while self.open.len() > position as usize {
                    self.open.pop().into_iter().for_each(|member| self.ranks[member as usize] = OUTSIDE);
                    self.watch(Gauge::NEARBY)?;
                }
                self.loaded = NONE;
            }
            self.watch(Gauge::NEARBY)?;
        }
        Ok(())
    }

    fn enter(&mut self, node: NodeId) -> Result<(), Halt> {
        self.frames.push(Frame { node, position: self.open.len() as u32, targets: self.targets.len() });
        self.open.push(node);
        self.ranks[node as usize] = self.open.len() as u32;
        self.load(node)?;
        self.links.iter().filter(|link| link.to != node).for_each(|link| self.targets.push(link.to));
        Ok(())
    }

    #[inline]
    fn load(&mut self, node: NodeId) -> Result<(), Halt> {
        if std::mem::replace(&mut self.loaded, node) == node {
            return Ok(());
        }
        self.watch(Gauge::SCATTERED)?;
        let is_inside = |to: NodeId| self.ranks[to as usize] != OUTSIDE;
        allowed_links((self.network, self.reader), node, is_inside, (self.conditions, &self.bans), &mut self.links)
    }

    /// Judges the component `open[start..]`. Its links lead only into it or to finished nodes.
    fn judge(&mut self, start: usize) -> Result<(), Halt> {
        if !self.fulfils_eventualities(start)? {
            return Ok(());
        }
        let mut more_bans = Vec::new();
        for (index, condition) in self.conditions.iter().enumerate() {
            if self.bans.contains(&index) || self.has_step(start, &condition.response)? {
                continue;
            }
            if condition.trigger == TRUE {
                return Ok(());
            }
            if self.has_step(start, &condition.trigger)? {
                more_bans.push(index);
            }
        }
        let (name, first_member) = (self.open[start] + 1, self.regions.len());
        for position in start..self.open.len() {
            let member = self.open[position];
            if more_bans.is_empty() {
                *self.fair.components.get_or_extend(member as usize) = name;
                self.fair.first = Some(self.fair.first.map_or(member, |first| first.min(member)));
            } else {
                self.regions.push(member);
            }
            self.watch(Gauge::NEARBY)?;
        }
        if !more_bans.is_empty() {
            self.pending.push((first_member..self.regions.len(), [&self.bans[..], &more_bans].concat()));
        } else if self.bans.len() > self.fair.common_bans.len() {
            self.fair.bans.insert(name, self.bans.clone());
        }
        Ok(())
    }

    /// Whether the component has a link, and no eventuality that all its links put off.
    fn fulfils_eventualities(&mut self, start: usize) -> Result<bool, Halt> {
        let mut always_postponed: Option<Vec<u32>> = None;
        for position in start..self.open.len() {
            self.load(self.open[position])?;
            for link in &self.links {
                let postponed = self.network.postponed(link.postponed);
                if postponed.is_empty() {
                    return Ok(true);
                }
                let left = always_postponed.get_or_insert_with(|| postponed.to_vec());
                left.retain(|eventuality| postponed.contains(eventuality));
                if left.is_empty() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn has_step(&mut self, start: usize, formula: &Ltl) -> Result<bool, Halt> {
        for position in start..self.open.len() {
            self.load(self.open[position])?;
            for link in &self.links {
                if self.reader.satisfies(formula, link.step)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
