//! Every state found so far, numbered in breadth-first order, with the way to it.

mod graph;
mod pages;
mod rows;
mod table;

use std::ops::Range;

pub use graph::Graph;
pub use pages::{Pages, prefetch};
use rayon::prelude::*;
pub(crate) use rows::by_width;
pub use rows::{Rows, fixed, hash, same};
pub use table::{Lookup, Table, shard_of};

pub type StateId = u32;

/// No state: the parent of an initial state, or the target of a step that leaves the constraints.
pub const NONE: StateId = StateId::MAX;

pub struct Store {
    /// Of the states that count as one, the first found. Each is a real successor of its parent.
    pub states: Rows,
    /// What tells states apart, if that is not the state itself.
    pub keys: Option<Rows>,
    /// How many states each one stands for, under a symmetry that was found.
    pub orbits: Option<Pages<u64>>,
    pub parents: Pages<StateId>,
    /// The seen set, split by [`shard_of`].
    pub tables: Vec<Table>,
    /// Where each complete level ends.
    pub level_ends: Vec<StateId>,
}

impl Store {
    pub fn new(width: usize, key_width: Option<usize>, shards: usize) -> Store {
        Store {
            states: Rows::new(width),
            keys: key_width.map(Rows::new),
            orbits: None,
            parents: Pages::default(),
            tables: (0..shards).map(|_| Table::default()).collect(),
            level_ends: Vec::new(),
        }
    }

    #[inline]
    pub fn len(&self) -> StateId {
        self.parents.len() as StateId
    }

    #[inline]
    pub fn state(&self, id: StateId) -> &[u64] {
        self.states.get(id as usize)
    }

    #[inline]
    pub fn orbit(&self, id: StateId) -> u64 {
        self.orbits.as_ref().and_then(|orbits| orbits.get(id as usize)).map_or(1, |&size| size)
    }

    /// How many states these stand for.
    #[inline]
    pub fn count(&self, ids: Range<StateId>) -> u64 {
        let sum = |sizes: &[u64]| sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size));
        self.orbits.as_ref().map_or(ids.len() as u64, |orbits| sum(&orbits[ids.start as usize..ids.end as usize]))
    }

    pub fn initial(&self) -> Range<StateId> {
        0..self.level_ends.first().copied().unwrap_or(self.len())
    }

    /// The number of states on a shortest run to `id`.
    pub fn level(&self, id: StateId) -> u64 {
        self.level_ends.partition_point(|&end| end <= id) as u64 + 1
    }

    /// A shortest run to `id`; empty for [`NONE`].
    pub fn path(&self, id: StateId) -> Vec<StateId> {
        let known = |id: StateId| (id != NONE).then_some(id);
        let mut path: Vec<_> = std::iter::successors(known(id), |&id| known(self.parents[id as usize])).collect();
        path.reverse();
        path
    }

    /// Builds the seen set anew, after the bits of the states or keys have changed.
    pub fn reindex(&mut self) {
        const BLOCK: usize = 4096;
        const LEAD: usize = 32;

        let (identities, shards) = (self.keys.as_ref().unwrap_or(&self.states), self.tables.len());
        self.tables.par_iter_mut().enumerate().for_each(|(shard, table)| {
            table.clear();
            let mut own = vec![(0, 0); BLOCK];
            for (block, first) in identities.words().chunks(BLOCK * identities.width()).zip((0..).step_by(BLOCK)) {
                let mut count = 0;
                for (hash, id) in block.chunks(identities.width()).map(hash).zip(first..) {
                    own[count] = (hash, id);
                    count += usize::from(shard_of(hash, shards) == shard);
                }
                table.reserve(count);
                for (index, &(hash, id)) in own[..count].iter().enumerate() {
                    table.prefetch(own[(index + LEAD) % BLOCK].0);
                    table.add(hash, id);
                }
            }
        });
    }

    /// The most memory in use while `more` states are offered.
    pub fn peak_bytes(&self, more: usize) -> u64 {
        let tables: u64 = self.tables.iter().map(|table| table.peak_bytes(more / self.tables.len())).sum();
        let extras = self.keys.as_ref().map_or(0, Rows::bytes) + self.orbits.as_ref().map_or(0, Pages::bytes);
        tables + self.states.bytes() + self.parents.bytes() + extras
    }
}
