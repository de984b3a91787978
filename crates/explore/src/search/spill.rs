//! Keeps a [`Space`] within its budget.
//!
//! First go the arrays that a search only appends to. If that is not enough, the seen set's tables are merged into
//! archives, and the states follow. From then on, memory holds the recent states, a filter, and one long round.
//! Interned values can go too, but not the index that finds them.

use rayon::prelude::*;

use super::Space;
use super::budget::Shares;
use crate::incident::Halt;
use crate::store::{Archive, Graph, Spill, Store, Table};

/// For each state, in the usual case.
const BYTES_TO_FIND_CYCLES: u64 = 64;

impl Space {
    pub fn arrays(&self) -> impl Iterator<Item = &dyn Spill> {
        self.store.arrays().chain(self.graph.iter().flat_map(Graph::arrays))
    }

    /// The memory of the store once `more` steps have been offered to it.
    pub fn bytes(&self, more: usize) -> u64 {
        let edge = self.graph.as_ref().map_or(0, |_| 4 + self.arrivals().map_or(0, |rows| 8 * rows.width()));
        let growth = more * (self.store.bytes_per_state() + edge);
        self.arrays().map(Spill::bytes).sum::<u64>() + self.store.seen_bytes(more) + growth as u64
    }

    pub fn fits(&self, more_bytes: u64) -> bool {
        self.budget.allows(self.bytes(0) + more_bytes)
    }

    /// Gives back the pages that have been read from disk.
    pub fn release(&self) {
        self.arrays().for_each(Spill::release);
        self.relieve();
    }

    /// Gives back the interned values that have been read from disk, if memory is short. Any thread may do so.
    #[inline]
    pub fn relieve(&self) {
        if self.budget.is_tight() {
            self.machine.release();
        }
    }

    pub fn measure(&mut self, is_exact: bool) {
        self.release();
        if is_exact {
            self.machine.release();
        }
        self.budget.measure(self.machine.bytes(), self.bytes(0), is_exact);
    }

    /// Sees to it that `more` steps can be offered to the store, and says whether the tables have gone to disk.
    pub fn make_room(&mut self, more: usize) -> Result<bool, Halt> {
        if !self.store.archives.is_empty() {
            self.release();
        }
        if self.budget.allows(self.bytes(more) + self.budget.growth(self.machine.bytes())) {
            return Ok(false);
        }
        self.measure(true);
        let cold = self.arrays().skip(1).map(Spill::bytes).sum::<u64>();
        if cold > self.budget.room() / 8 {
            self.spill_cold_arrays()?;
        }
        // Values that are read back cost a page fault each, so they go only if they outweigh the seen set.
        let least = if self.budget.pages_values { 0 } else { self.bytes(0) };
        if !self.budget.allows(self.bytes(more) + self.budget.margin() / 4)
            && self.machine.pageable_bytes() > least.max(self.budget.margin() / 2)
        {
            self.budget.on_disk(|scratch| self.machine.page_out(scratch))?;
            self.budget.pages_values = true;
            self.measure(true);
        }
        if self.budget.allows(self.bytes(more) + self.budget.margin() / 4) {
            Ok(false)
        } else {
            self.archive().map(|()| true)
        }
    }

    /// Sends all arrays to disk but the one that the tables compare with.
    fn spill_cold_arrays(&mut self) -> Result<(), Halt> {
        self.spill_arrays_from(1)
    }

    fn spill_arrays_from(&mut self, first: usize) -> Result<(), Halt> {
        let arrays = self.store.arrays_mut().chain(self.graph.iter_mut().flat_map(Graph::arrays_mut));
        self.budget.on_disk(|scratch| arrays.skip(first).try_for_each(|array| array.spill(scratch)))
    }

    /// Sends all arrays to disk. The tables can then no longer be used.
    pub fn spill_arrays(&mut self) -> Result<(), Halt> {
        self.spill_arrays_from(0)
    }

    /// Sends all that is stored to disk.
    pub fn archive(&mut self) -> Result<(), Halt> {
        self.merge_tables(self.budget.shares(&self.store)?.filters)?;
        self.spill_arrays()?;
        self.make_tables()
    }

    fn merge_tables(&mut self, filters: usize) -> Result<(), Halt> {
        let Store { tables, archives, keys, states, .. } = &mut self.store;
        archives.resize_with(tables.len(), Archive::default);
        let (identities, bytes) = (keys.as_ref().unwrap_or(states), filters / tables.len());
        let shards = archives.par_iter_mut().zip(tables);
        self.budget.on_disk(|scratch| {
            shards.try_for_each(|(archive, table)| archive.absorb(table, identities, bytes, scratch))
        })
    }

    /// Gives the tables what memory is left, while the store has next to none.
    fn make_tables(&mut self) -> Result<(), Halt> {
        self.measure(true);
        self.store.renew_tables(self.budget.shares(&self.store)?.states);
        Ok(())
    }

    /// Enters all stored states into an empty seen set.
    pub fn rebuild_seen_set(&mut self) -> Result<(), Halt> {
        let (count, shards) = (self.store.len() as usize, self.store.tables.len());
        let was_archived = !std::mem::take(&mut self.store.archives).is_empty();
        if shards == 0 {
            return Ok(());
        }
        if !was_archived && !self.store.identities().is_spilled() {
            self.store.tables.iter_mut().for_each(Table::clear);
            if self.fits(self.store.seen_bytes(count) - self.store.seen_bytes(0)) {
                self.store.index(0..count);
                return Ok(());
            }
        }
        self.store.renew_tables(0);
        self.spill_arrays()?;
        let Shares { filters, states } = self.budget.shares(&self.store)?;
        let window = states.max(1);
        for start in (0..count.max(1)).step_by(window) {
            self.store.renew_tables(window * 21 / 20);
            self.store.index(start..count.min(start + window));
            self.merge_tables(filters)?;
            self.release();
        }
        self.make_tables()
    }

    /// Frees memory for a search for cycles, which then keeps itself within the budget.
    pub fn make_way(&mut self, is_finished: bool) -> Result<(), Halt> {
        if is_finished {
            (self.store.tables, self.store.archives) = Default::default();
        }
        let wanted = u64::from(self.store.len()) * BYTES_TO_FIND_CYCLES;
        if !self.fits(wanted) {
            self.spill_cold_arrays()?;
        }
        match is_finished {
            true if !self.fits(wanted) => self.spill_arrays(),
            false if !self.fits(wanted.min(self.budget.room() / 3)) => self.archive(),
            _ => Ok(()),
        }
    }
}
