//! The steps between stored states, kept for temporal properties.

use std::ops::Range;

use super::{Pages, Rows, Spill, StateId};

/// The steps that change the state and stay inside the constraints, by source. Stuttering is left implicit.
pub struct Graph {
    /// Where the edges of each expanded state start, and where the last ones end.
    starts: Pages<u64>,
    targets: Pages<StateId>,
    /// Whether the state has a successor other than itself, be it outside the constraints.
    moves: Pages<u8>,
    /// The successor itself for each edge, where the target only stands for it.
    pub arrivals: Option<Rows>,
}

/// The part of a graph that some consecutive states give. There is a count and a `moves` for each.
#[derive(Default)]
pub struct Edges {
    pub counts: Vec<u32>,
    pub moves: Vec<u8>,
    pub targets: Vec<StateId>,
    pub arrivals: Vec<u64>,
}

impl Edges {
    #[inline]
    pub fn clear(&mut self) {
        self.counts.clear();
        self.moves.clear();
        self.targets.clear();
        self.arrivals.clear();
    }
}

impl Graph {
    pub fn new(arrivals: Option<Rows>) -> Graph {
        Graph { starts: Pages::zeroed(1), targets: Pages::default(), moves: Pages::default(), arrivals }
    }

    /// The states below this one have all their edges, and the others have none yet.
    #[inline]
    pub fn expanded(&self) -> StateId {
        self.moves.len() as StateId
    }

    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    #[inline]
    pub fn edges(&self, from: StateId) -> Range<usize> {
        self.starts[from as usize] as usize..self.starts[from as usize + 1] as usize
    }

    /// The edges to states that have been expanded, with those states.
    #[inline]
    pub fn expanded_edges(&self, from: StateId) -> impl Iterator<Item = (usize, StateId)> {
        let (edges, expanded) = (self.edges(from), self.expanded());
        edges.clone().zip(self.targets[edges].iter().copied()).filter(move |&(_, to)| to < expanded)
    }

    #[inline]
    pub fn targets(&self) -> &[StateId] {
        &self.targets
    }

    #[inline]
    pub fn moves(&self, from: StateId) -> bool {
        self.moves[from as usize] != 0
    }

    /// Adds the edges of the next states to be expanded.
    #[inline]
    pub fn append(&mut self, Edges { counts, moves, targets, arrivals }: &Edges) {
        let mut end = self.targets.len() as u64;
        for (start, &count) in self.starts.extend(counts.len()).iter_mut().zip(counts) {
            end += u64::from(count);
            *start = end;
        }
        self.moves.extend(moves.len()).copy_from_slice(moves);
        self.targets.extend(targets.len()).copy_from_slice(targets);
        self.arrivals.iter_mut().for_each(|rows| rows.extend(targets.len()).copy_from_slice(arrivals));
    }

    pub fn arrays(&self) -> impl Iterator<Item = &dyn Spill> {
        let arrivals = self.arrivals.as_ref().map(|rows| &rows.words as _);
        [&self.starts as _, &self.targets as _, &self.moves as _].into_iter().chain(arrivals)
    }

    pub fn arrays_mut(&mut self) -> impl Iterator<Item = &mut dyn Spill> {
        let arrivals = self.arrivals.as_mut().map(|rows| &mut rows.words as _);
        [&mut self.starts as _, &mut self.targets as _, &mut self.moves as _].into_iter().chain(arrivals)
    }
}
