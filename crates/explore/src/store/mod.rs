//! Every state found so far, numbered in breadth-first order, with the way to it.

mod archive;
mod graph;
mod pages;
mod rows;
pub mod scratch;
mod table;

use std::ops::Range;

pub use archive::Archive;
pub use graph::{Edges, Graph};
pub use pages::{Pages, Spill, prefetch, prefetch_to_write};
use rayon::prelude::*;
pub(crate) use rows::by_width;
pub use rows::{Rows, fixed, hash, same, wide_hash};
pub use scratch::Scratch;
pub use table::{Lookup, Table, scaled, shard_of};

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
    /// In a cluster, the host of each parent.
    pub origins: Option<Pages<u16>>,
    /// The seen set, split by [`shard_of`]: the recent states, and those that have gone to disk.
    pub tables: Vec<Table>,
    pub archives: Vec<Archive>,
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
            origins: None,
            archives: Vec::new(),
            tables: (0..shards).map(|_| Table::new(shards, 0)).collect(),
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

    #[inline]
    pub fn key_width(&self) -> Option<usize> {
        self.keys.as_ref().map(Rows::width)
    }

    /// What the seen set compares.
    #[inline]
    pub fn identities(&self) -> &Rows {
        self.keys.as_ref().unwrap_or(&self.states)
    }

    /// Replaces the tables by empty ones, with room for so many states in all.
    pub fn renew_tables(&mut self, states: usize) {
        let shards = self.tables.len();
        self.tables.fill_with(|| Table::new(shards, states / shards));
    }

    /// Adds stored states that the seen set lacks.
    pub fn index(&mut self, ids: Range<usize>) {
        const BLOCK: usize = 4096;
        const LEAD: usize = 32;

        let (identities, shards) = (self.keys.as_ref().unwrap_or(&self.states), self.tables.len());
        let words = &identities.words()[ids.start * identities.width()..ids.end * identities.width()];
        self.tables.par_iter_mut().enumerate().for_each(|(shard, table)| {
            let mut own = vec![(0, 0); BLOCK];
            for (block, first) in words.chunks(BLOCK * identities.width()).zip((ids.start as StateId..).step_by(BLOCK))
            {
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

    /// The memory of the seen set once `more` states have been added.
    pub fn seen_bytes(&self, more: usize) -> u64 {
        let tables = self.tables.iter().map(|table| table.bytes(more / self.tables.len()));
        tables.chain(self.archives.iter().map(Archive::bytes)).sum()
    }

    /// What an array holds for each state.
    pub fn bytes_per_state(&self) -> usize {
        let words = self.states.width() + self.keys.as_ref().map_or(0, Rows::width);
        8 * (words + usize::from(self.orbits.is_some())) + 4 + self.origins.as_ref().map_or(0, |_| 2)
    }

    pub fn arrays(&self) -> impl Iterator<Item = &dyn Spill> {
        let Store { states, keys, orbits, parents, origins, .. } = self;
        let rows = keys.iter().chain([states]).map(|rows| &rows.words as _);
        rows.chain([parents as _]).chain(orbits.iter().map(|all| all as _)).chain(origins.iter().map(|all| all as _))
    }

    /// That of the identities comes first.
    pub fn arrays_mut(&mut self) -> impl Iterator<Item = &mut dyn Spill> {
        let Store { states, keys, orbits, parents, origins, .. } = self;
        let rows = keys.iter_mut().chain([states]).map(|rows| &mut rows.words as _).chain([parents as _]);
        rows.chain(orbits.iter_mut().map(|all| all as _)).chain(origins.iter_mut().map(|all| all as _))
    }
}
