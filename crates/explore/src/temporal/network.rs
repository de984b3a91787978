//! The two graphs in which cycles are sought: the states alone, and their product with an automaton.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::automaton::{Automaton, AutomatonState};
use super::formula::AtomId;
use super::gauge::Gauge;
use super::labels::{Labels, Reader, Step};
use crate::incident::Halt;
use crate::store::{NONE, Pages, Spill, StateId};

pub type NodeId = u32;

/// Most automata have few states besides the initial one. The first few each get a list of their own, of one node, which
/// is then found without a look at it. The others share the first list.
const LISTS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub to: NodeId,
    pub step: Step,
    /// For [`Network::postponed`].
    pub postponed: u32,
}

pub trait Network {
    fn size(&self) -> usize;

    /// Visits the links from `node`, stuttering first.
    fn links(&mut self, node: NodeId, reader: &mut Reader, visit: impl FnMut(Link)) -> Result<(), Halt>;

    /// The eventualities that a link puts off, sorted.
    fn postponed(&self, set: u32) -> &[u32];

    /// The arrays that it has of its own.
    fn arrays(&mut self) -> Vec<&mut dyn Spill> {
        Vec::new()
    }
}

/// The states that have been expanded.
pub struct States(pub StateId);

impl Network for States {
    fn size(&self) -> usize {
        self.0 as usize
    }

    #[inline]
    fn links(&mut self, node: NodeId, reader: &mut Reader, mut visit: impl FnMut(Link)) -> Result<(), Halt> {
        let graph = reader.labels.graph;
        visit(Link { to: node, step: Step::stutter(node), postponed: 0 });
        let edges = graph.edges(node);
        for (edge, &to) in edges.clone().zip(&graph.targets()[edges]).filter(|&(_, &to)| to < self.0) {
            visit(Link { to, step: Step::along(node, edge), postponed: 0 });
        }
        reader.tick(1)
    }

    fn postponed(&self, _: u32) -> &[u32] {
        &[]
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub state: StateId,
    memory: u32,
    pub parent: NodeId,
}

/// Pairs of a state and a state of the automaton, in the order found. Its edges are not stored.
pub struct Product {
    automaton: Automaton,
    pub nodes: Pages<Node>,
    /// For each list and each expanded state, its last node plus one. A list that is not used takes no memory.
    latest: [Pages<NodeId>; LISTS],
    /// For a node of the first list, the one before it there plus one. It ends with the last node that has one.
    siblings: Pages<NodeId>,
    gauge: Gauge,
}

impl Product {
    pub fn new(automaton: Automaton, labels: &Labels) -> Result<Product, Halt> {
        let (nodes, latest, siblings, gauge) = Default::default();
        let mut product = Product { automaton, nodes, latest, siblings, gauge };
        for state in labels.store.initial() {
            product.node(state, 0, NONE);
            product.watch(labels, Gauge::IN_ORDER)?;
        }
        Ok(product)
    }

    #[inline]
    pub fn memory(&self, node: NodeId) -> &AutomatonState {
        &self.automaton.states[self.nodes[node as usize].memory as usize]
    }

    #[inline]
    fn node(&mut self, state: StateId, memory: u32, parent: NodeId) -> NodeId {
        let list = if (memory as usize) < LISTS { memory as usize } else { 0 };
        let latest = self.latest[list].get_or_extend(state as usize);
        if list > 0 && *latest != 0 {
            return *latest - 1;
        }
        let mut known = *latest;
        while let Some(id) = known.checked_sub(1) {
            if self.nodes[id as usize].memory == memory {
                return id;
            }
            known = self.siblings.get(id as usize).copied().unwrap_or(0);
        }
        if *latest != 0 {
            *self.siblings.get_or_extend(self.nodes.len()) = *latest;
        }
        self.nodes.push(Node { state, memory, parent });
        *latest = self.nodes.len() as NodeId;
        *latest - 1
    }

    /// Keeps it within the memory cap, after work of the given weight.
    #[inline]
    pub fn watch(&mut self, labels: &Labels, weight: u64) -> Result<(), Halt> {
        if self.gauge.is_due(weight) {
            self.gauge = Gauge::relieve(labels.space, &mut self.arrays())?;
        }
        Ok(())
    }

    /// The atoms that the automaton asks for on `step`.
    pub fn questions(&mut self, node: NodeId, step: Step, reader: &mut Reader) -> Result<Vec<AtomId>, Halt> {
        let mut atoms = Vec::new();
        self.automaton.step(self.nodes[node as usize].memory, &mut |atom| {
            atoms.push(atom);
            reader.truth(atom, step)
        })?;
        Ok(atoms)
    }

    /// The automaton's moves on `step`, and whether they depend on more than the state that it leaves.
    #[inline]
    fn moves(&mut self, node: NodeId, step: Step, reader: &mut Reader) -> Result<(Range<usize>, bool), Halt> {
        let mut reads_step = false;
        let moves = self.automaton.step(self.nodes[node as usize].memory, &mut |atom| {
            reads_step |= reader.labels.atoms[atom].meaning.is_of_step();
            reader.truth(atom, step)
        })?;
        Ok((moves, reads_step))
    }

    #[inline]
    fn follow(&mut self, from: NodeId, step: Step, to: StateId, moves: Range<usize>, visit: &mut impl FnMut(Link)) {
        for index in moves {
            let chosen = self.automaton.moves[index];
            visit(Link { to: self.node(to, chosen.to, from), step, postponed: chosen.postponed });
        }
    }
}

impl Network for Product {
    fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Adds the nodes that it meets for the first time.
    #[inline]
    fn links(&mut self, node: NodeId, reader: &mut Reader, mut visit: impl FnMut(Link)) -> Result<(), Halt> {
        let (graph, from) = (reader.labels.graph, self.nodes[node as usize].state);
        let (mut moves, reads_step) = self.moves(node, Step::stutter(from), reader)?;
        self.follow(node, Step::stutter(from), from, moves.clone(), &mut visit);
        if reads_step || !moves.is_empty() {
            let edges = graph.edges(from);
            for (edge, &to) in edges.clone().zip(&graph.targets()[edges]).filter(|&(_, &to)| to < graph.expanded()) {
                if reads_step {
                    moves = self.moves(node, Step::along(from, edge), reader)?.0;
                }
                self.follow(node, Step::along(from, edge), to, moves.clone(), &mut visit);
            }
        }
        reader.tick(1)
    }

    fn postponed(&self, set: u32) -> &[u32] {
        &self.automaton.postponed[set as usize]
    }

    fn arrays(&mut self) -> Vec<&mut dyn Spill> {
        let lists = self.latest.iter_mut().chain([&mut self.siblings]).map(|list| list as _);
        lists.chain([&mut self.nodes as _]).collect()
    }
}
