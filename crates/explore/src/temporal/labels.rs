//! The truth of atoms on states and edges. Each is evaluated when it is first asked for, and only then.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use throng_compile::{Machine, Worker};
use throng_model::Control;

use super::Explored;
use super::formula::{AtomId, Ltl};
use super::translate::{Atom, Meaning};
use crate::incident::{Halt, Place, poll};
use crate::store::{Graph, StateId, Store};

/// The work between two looks at the clock, and what one evaluation counts for.
const TICKS_PER_POLL: u32 = 1 << 14;
const TICKS_PER_EVALUATION: u32 = 1 << 8;

/// An edge of the graph, or a step that changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub from: StateId,
    edge: usize,
}

impl Step {
    #[inline]
    pub fn along(from: StateId, edge: usize) -> Step {
        Step { from, edge }
    }

    #[inline]
    pub fn stutter(from: StateId) -> Step {
        Step { from, edge: usize::MAX }
    }

    #[inline]
    pub fn edge(self) -> Option<usize> {
        (self.edge != usize::MAX).then_some(self.edge)
    }
}

/// Two bits for each state or edge: known, and true. A race between threads can only forget an answer.
#[derive(Default)]
struct Column(OnceLock<Box<[AtomicU8]>>);

impl Column {
    #[inline]
    fn get(&self, index: usize) -> Option<bool> {
        let bits = self.0.get()?[index / 4].load(Relaxed) >> (index % 4 * 2);
        (bits & 2 != 0).then_some(bits & 1 != 0)
    }

    fn set(&self, index: usize, truth: bool, length: usize) {
        let cell = &self.0.get_or_init(|| (0..length.div_ceil(4)).map(|_| AtomicU8::new(0)).collect())[index / 4];
        cell.store(cell.load(Relaxed) | (2 | u8::from(truth)) << (index % 4 * 2), Relaxed);
    }
}

/// What all threads share while they look for a counterexample.
pub struct Labels<'a> {
    pub atoms: &'a [Atom],
    pub space: Explored<'a>,
    pub store: &'a Store,
    pub graph: &'a Graph,
    pub machine: &'a Machine,
    control: &'a Control,
    /// For each atom, its truth on states or stuttering steps, and on edges.
    columns: Vec<[Column; 2]>,
    /// Whether an atom may read the depth of its state.
    pub needs_level: bool,
}

impl<'a> Labels<'a> {
    pub fn new(atoms: &'a [Atom], space: Explored<'a>, control: &'a Control, needs_level: bool) -> Self {
        let Explored { store, graph, machine, .. } = space;
        let columns = atoms.iter().map(|_| Default::default()).collect();
        Labels { atoms, space, store, graph, machine, control, columns, needs_level }
    }

    pub fn target(&self, step: Step) -> StateId {
        step.edge().map_or(step.from, |edge| self.graph.targets()[edge])
    }

    /// The state after `step`.
    pub fn arrival(&self, step: Step) -> &'a [u64] {
        match (step.edge(), &self.graph.arrivals) {
            (Some(edge), Some(arrivals)) => arrivals.get(edge),
            _ => self.store.state(self.target(step)),
        }
    }
}

/// One thread's access to the labels.
#[repr(align(128))]
pub struct Reader<'a> {
    pub labels: &'a Labels<'a>,
    pub worker: &'a mut Worker,
    ticks: u32,
    /// Counts the evaluations that may have read far from their state.
    pub strays: u64,
}

impl<'a> Reader<'a> {
    pub fn new(labels: &'a Labels<'a>, worker: &'a mut Worker) -> Self {
        Reader { labels, worker, ticks: 0, strays: 0 }
    }

    /// Counts work, and fails when the run is to end.
    #[inline]
    pub fn tick(&mut self, ticks: u32) -> Result<(), Halt> {
        self.ticks += ticks;
        if self.ticks < TICKS_PER_POLL {
            return Ok(());
        }
        self.ticks = 0;
        poll(self.labels.control)
    }

    #[inline]
    pub fn satisfies(&mut self, formula: &Ltl, step: Step) -> Result<bool, Halt> {
        formula.truth(&mut |atom| self.truth(atom, step))
    }

    #[inline]
    pub fn truth(&mut self, atom: AtomId, step: Step) -> Result<bool, Halt> {
        let (predicate, edge) = match (self.labels.atoms[atom].meaning, step.edge()) {
            (Meaning::CanChange, _) => return Ok(self.labels.graph.moves(step.from)),
            (Meaning::Changes, edge) => return Ok(edge.is_some()),
            (Meaning::Step { on_stutter: Some(truth), .. }, None) => return Ok(truth),
            (Meaning::Step { predicate, .. }, edge) => (predicate, edge),
            (Meaning::State(predicate), _) => (predicate, None),
        };
        let (column, index) =
            (&self.labels.columns[atom][usize::from(edge.is_some())], edge.unwrap_or(step.from as usize));
        if let Some(truth) = column.get(index) {
            return Ok(truth);
        }
        let truth = self.evaluate(predicate, step, self.labels.atoms[atom].meaning.is_of_step())?;
        let length = if edge.is_some() { self.labels.graph.edge_count() } else { self.labels.store.len() as usize };
        // The columns cannot go to disk, so they are kept only if all would fit in a part of the memory.
        if ((length / 4 * self.labels.atoms.len()) as u64) < self.labels.space.budget.margin() * 2 {
            column.set(index, truth, length);
        }
        Ok(truth)
    }

    fn evaluate(&mut self, predicate: usize, step: Step, of_step: bool) -> Result<bool, Halt> {
        self.tick(TICKS_PER_EVALUATION)?;
        let labels = self.labels;
        if labels.needs_level {
            self.worker.set_level(labels.store.level(step.from));
        }
        self.strays += u64::from(of_step || labels.space.budget.pages_values);
        let next = of_step.then(|| labels.arrival(step));
        self.worker.holds(predicate, labels.store.state(step.from), next).map_err(|error| {
            Halt::of(
                error.into(),
                Place { stored: step.from, then: Vec::from_iter(next.map(|next| labels.machine.decode(next))) },
            )
        })
    }
}
