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

    #[inline]
    pub fn targets(&self) -> &[StateId] {
        &self.targets
    }

    #[inline]
    pub fn moves(&self, from: StateId) -> bool {
        self.moves[from as usize] != 0
    }

    /// Adds an edge from the next state to be expanded.
    #[inline]
    pub fn add(&mut self, to: StateId, arrival: &[u64]) {
        self.targets.push(to);
        if let Some(arrivals) = &mut self.arrivals {
            arrivals.extend(1).copy_from_slice(arrival);
        }
    }

    /// Ends the edges of that state.
    #[inline]
    pub fn close(&mut self, moves: bool) {
        self.starts.push(self.targets.len() as u64);
        self.moves.push(moves.into());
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
