//! The graphs in which cycles are sought: the states alone, and their product with an automaton.

use bytemuck::{Pod, Zeroable};

use super::automaton::{Automaton, AutomatonState, Move};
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

/// An eventuality that all these links put off.
#[inline]
pub fn always_postponed(network: &impl Network, links: &[Link]) -> Option<u32> {
    let postponed = |link: &Link| network.postponed(link.postponed);
    postponed(links.first()?).iter().copied().find(|owed| links.iter().all(|link| postponed(link).contains(owed)))
}

/// Visits each step from a state, stuttering first, with its target and with each move that the automaton has for it.
#[inline]
pub fn each_move(
    automaton: &mut Automaton,
    (from, memory): (StateId, u32),
    reader: &mut Reader,
    mut visit: impl FnMut(Step, StateId, Move),
) -> Result<(), Halt> {
    let (graph, mut reads_step) = (reader.labels.graph, false);
    let mut moves = automaton.step(memory, &mut |atom| {
        reads_step |= reader.labels.atoms[atom].meaning.is_of_step();
        reader.truth(atom, Step::stutter(from))
    })?;
    automaton.moves[moves.clone()].iter().for_each(|&chosen| visit(Step::stutter(from), from, chosen));
    if reads_step || !moves.is_empty() {
        for (edge, to) in graph.expanded_edges(from) {
            let step = Step::along(from, edge);
            if reads_step {
                moves = automaton.step(memory, &mut |atom| reader.truth(atom, step))?;
            }
            automaton.moves[moves.clone()].iter().for_each(|&chosen| visit(step, to, chosen));
        }
    }
    reader.tick(1)
}

/// The states that have been expanded.
pub struct States(pub StateId);

impl Network for States {
    fn size(&self) -> usize {
        self.0 as usize
    }

    #[inline]
    fn links(&mut self, node: NodeId, reader: &mut Reader, mut visit: impl FnMut(Link)) -> Result<(), Halt> {
        visit(Link { to: node, step: Step::stutter(node), postponed: 0 });
        for (edge, to) in reader.labels.graph.expanded_edges(node) {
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
    index: Index,
    gauge: Gauge,
}

#[derive(Default)]
struct Index {
    /// For each list and each expanded state, its last node plus one. A list that is not used takes no memory.
    latest: [Pages<NodeId>; LISTS],
    /// For a node of the first list, the one before it there plus one. It ends with the last node that has one.
    siblings: Pages<NodeId>,
}

impl Index {
    /// Adds the node if it is new.
    #[inline]
    fn node(&mut self, nodes: &mut Pages<Node>, Node { state, memory, parent }: Node) -> NodeId {
        let list = if (memory as usize) < LISTS { memory as usize } else { 0 };
        let latest = self.latest[list].get_or_extend(state as usize);
        if list > 0 && *latest != 0 {
            return *latest - 1;
        }
        let mut known = *latest;
        while let Some(id) = known.checked_sub(1) {
            if nodes[id as usize].memory == memory {
                return id;
            }
            known = self.siblings.get(id as usize).copied().unwrap_or(0);
        }
        if *latest != 0 {
            *self.siblings.get_or_extend(nodes.len()) = *latest;
        }
        nodes.push(Node { state, memory, parent });
        *latest = nodes.len() as NodeId;
        *latest - 1
    }
}

impl Product {
    pub fn new(automaton: Automaton, labels: &Labels) -> Result<Product, Halt> {
        let (nodes, index, gauge) = Default::default();
        let mut product = Product { automaton, nodes, index, gauge };
        for state in labels.store.initial() {
            product.index.node(&mut product.nodes, Node { state, memory: 0, parent: NONE });
            product.watch(labels, Gauge::IN_ORDER)?;
        }
        Ok(product)
    }

    #[inline]
    pub fn memory(&self, node: NodeId) -> &AutomatonState {
        &self.automaton.states[self.nodes[node as usize].memory as usize]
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
}

impl Network for Product {
    fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Adds the nodes that it meets for the first time.
    #[inline]
    fn links(&mut self, node: NodeId, reader: &mut Reader, mut visit: impl FnMut(Link)) -> Result<(), Halt> {
        let Node { state, memory, .. } = self.nodes[node as usize];
        each_move(&mut self.automaton, (state, memory), reader, |step, state, Move { to: memory, postponed }| {
            visit(Link { to: self.index.node(&mut self.nodes, Node { state, memory, parent: node }), step, postponed });
        })
    }

    fn postponed(&self, set: u32) -> &[u32] {
        &self.automaton.postponed[set as usize]
    }

    fn arrays(&mut self) -> Vec<&mut dyn Spill> {
        let lists = self.index.latest.iter_mut().chain([&mut self.index.siblings]).map(|list| list as _);
        lists.chain([&mut self.nodes as _]).collect()
    }
}
