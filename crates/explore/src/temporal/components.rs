//! Finds where a behaviour can stay for ever: strongly connected components that meet every condition.
//!
//! If a component never answers a condition, a fair cycle in it avoids the condition's trigger. So those steps are
//! banned, and what is left is split again.

use hashbrown::HashMap;

use super::formula::{FALSE, Ltl, TRUE};
use super::goal::Condition;
use super::labels::Reader;
use super::network::{Link, Network, NodeId};
use crate::incident::Halt;
use crate::store::NONE;

const UNVISITED: u32 = 0;
/// Not in the region being split, or already in a finished component.
const OUTSIDE: u32 = u32::MAX;

/// The fair components of a network.
pub struct Fair {
    /// For each node, a node that names its fair component, or [`NONE`].
    pub component: Vec<NodeId>,
    /// The conditions whose triggers are avoided in every component, and in some.
    common_bans: Vec<usize>,
    bans: HashMap<NodeId, Vec<usize>>,
}

impl Fair {
    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.component[node as usize] != NONE
    }

    pub fn first(&self) -> Option<NodeId> {
        self.component.iter().position(|&name| name != NONE).map(|node| node as NodeId)
    }

    pub fn bans(&self, node: NodeId) -> &[usize] {
        self.bans.get(&self.component[node as usize]).unwrap_or(&self.common_bans)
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

pub fn fair_components<N: Network>(
    network: &mut N,
    reader: &mut Reader,
    conditions: &[Condition],
    region: Vec<NodeId>,
) -> Result<Fair, Halt> {
    let common_bans: Vec<_> = (0..conditions.len()).filter(|&index| conditions[index].response == FALSE).collect();
    let mut splitter = Splitter {
        ranks: vec![OUTSIDE; network.size()],
        pending: vec![(region, common_bans.clone())],
        fair: Fair { component: vec![NONE; network.size()], common_bans, bans: HashMap::new() },
        network,
        reader,
        conditions,
        bans: Vec::new(),
        links: Vec::new(),
        loaded: NONE,
        frames: Vec::new(),
        targets: Vec::new(),
        open: Vec::new(),
    };
    while let Some((region, bans)) = splitter.pending.pop() {
        splitter.bans = bans;
        splitter.split(&region)?;
    }
    Ok(splitter.fair)
}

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
    pending: Vec<(Vec<NodeId>, Vec<usize>)>,
    fair: Fair,
    bans: Vec<usize>,
    /// For a node in `open`, one more than the lowest position there that it is known to reach.
    ranks: Vec<u32>,
    /// The allowed links of the node `loaded`.
    links: Vec<Link>,
    loaded: NodeId,
    frames: Vec<Frame>,
    targets: Vec<NodeId>,
    open: Vec<NodeId>,
}

impl<N: Network> Splitter<'_, '_, N> {
    fn split(&mut self, region: &[NodeId]) -> Result<(), Halt> {
        region.iter().for_each(|&node| self.ranks[node as usize] = UNVISITED);
        // Most edges lead to later states. From the back, those are finished, so an acyclic graph takes one plain pass.
        for &root in region.iter().rev() {
            if self.ranks[root as usize] == UNVISITED {
                self.search_from(root)?;
            }
        }
        Ok(())
    }

    fn search_from(&mut self, root: NodeId) -> Result<(), Halt> {
        self.enter(root)?;
        while let Some(&Frame { node, position, targets }) = self.frames.last() {
            if let Some(&target) = self.targets[targets..].last() {
                match self.ranks[target as usize] {
                    UNVISITED => self.enter(target)?,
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
                self.open.drain(position as usize..).for_each(|member| self.ranks[member as usize] = OUTSIDE);
                self.loaded = NONE;
            }
        }
        Ok(())
    }

    fn enter(&mut self, node: NodeId) -> Result<(), Halt> {
        self.frames.push(Frame { node, position: self.open.len() as u32, targets: self.targets.len() });
        self.open.push(node);
        self.ranks[node as usize] = self.open.len() as u32;
        self.load(node)?;
        self.targets.extend(self.links.iter().map(|link| link.to).filter(|&to| to != node));
        Ok(())
    }

    #[inline]
    fn load(&mut self, node: NodeId) -> Result<(), Halt> {
        if std::mem::replace(&mut self.loaded, node) == node {
            return Ok(());
        }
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
        let members = &self.open[start..];
        if !more_bans.is_empty() {
            self.pending.push((members.to_vec(), [&self.bans[..], &more_bans].concat()));
            return Ok(());
        }
        members.iter().for_each(|&member| self.fair.component[member as usize] = members[0]);
        if self.bans.len() > self.fair.common_bans.len() {
            self.fair.bans.insert(members[0], self.bans.clone());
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
