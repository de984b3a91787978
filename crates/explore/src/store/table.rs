//! One shard of the seen set: an open-addressing table from hashes to state ids.
//!
//! A slot holds the hash and the id, and the caller compares the states themselves, so the set is exact. A slot's home
//! rises with its hash, so the table grows in place and reads no state for it, and is sorted at little cost.

use super::{Pages, StateId, prefetch};

const FIRST_SIZE: usize = 1 << 9;
/// Up to this many slots in all shards, the cost of growing matters more than the memory.
const QUADRUPLE_BELOW: usize = 1 << 19;
/// From here on, the memory matters more than the cost of growing.
const DOUBLE_BELOW: usize = 1 << 22;
/// Larger tables are not expected to stay in a core's own cache.
const CACHED_SIZE: usize = 1 << 16;
/// The slots that [`Table::guess`] reads.
const GUESSED: usize = 3;

/// Aligned so that two threads' tables share no cache line.
#[repr(align(128))]
pub struct Table {
    /// See [`entry`]; zero if empty. Probing does not wrap around: more slots follow the homes, and the last is empty.
    slots: Pages<u64>,
    homes: usize,
    used: usize,
    /// How many tables make up the seen set.
    shards: usize,
}

pub enum Lookup {
    Found(StateId),
    Vacant(usize),
}

/// Uses the low bits of the hash, and a table uses the high ones.
#[inline(always)]
pub fn shard_of(hash: u32, shards: usize) -> usize {
    ((hash & 0xff) as usize * shards) >> 8
}

/// A place among `count` that rises with the hash.
#[inline(always)]
pub fn scaled(hash: u32, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 32) as usize
}

#[inline(always)]
fn entry(hash: u32, id: StateId) -> u64 {
    u64::from(hash) << 32 | u64::from(id + 1)
}

/// The hash and the id of an entry.
#[inline(always)]
pub fn parts(entry: u64) -> (u32, StateId) {
    ((entry >> 32) as u32, (entry as u32).wrapping_sub(1))
}

impl Table {
    /// The memory for each id that a full table holds.
    pub const BYTES_PER_ID: usize = 11;

    /// One of so many shards, with room for `ids` ids of its own.
    pub fn new(shards: usize, ids: usize) -> Table {
        let homes = (ids.div_ceil(3) * 4).max(FIRST_SIZE / shards);
        Table { slots: Pages::zeroed(homes + GUESSED), homes, used: 0, shards }
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, mut is_it: impl FnMut(StateId) -> bool) -> Lookup {
        let slots = &*self.slots;
        let mut at = scaled(hash, self.homes);
        loop {
            if slots[at] == 0 {
                return Lookup::Vacant(at);
            }
            let (known, id) = parts(slots[at]);
            if known == hash && is_it(id) {
                return Lookup::Found(id);
            }
            at += 1;
        }
    }

    pub fn clear(&mut self) {
        self.slots.fill(0);
        self.used = 0;
    }

    /// Fills a vacant slot. Room must have been reserved.
    #[inline(always)]
    pub fn fill(&mut self, slot: usize, hash: u32, id: StateId) {
        self.slots[slot] = entry(hash, id);
        self.used += 1;
        if slot + 1 == self.slots.len() {
            self.slots.push(0);
        }
    }

    /// Adds an id that the table lacks. Room must have been reserved.
    #[inline]
    pub fn add(&mut self, hash: u32, id: StateId) {
        if let Lookup::Vacant(slot) = self.find(hash, |_| false) {
            self.fill(slot, hash, id);
        }
    }

    /// Gives each of these slots another id.
    pub fn renumber(&mut self, slots: &[usize], ids: &[StateId]) {
        const LEAD: usize = 48;
        for (index, (&slot, &id)) in slots.iter().zip(ids).enumerate() {
            slots.get(index + LEAD).into_iter().for_each(|&later| prefetch(&self.slots, later));
            self.slots[slot] = entry(parts(self.slots[slot]).0, id);
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        // A search often runs on into the next cache line.
        let home = scaled(hash, self.homes);
        prefetch(&self.slots, home);
        prefetch(&self.slots, home + 7);
    }

    /// An id that `find` is likely to ask about, found without a branch that the processor could mispredict.
    #[inline(always)]
    pub fn guess(&self, hash: u32) -> StateId {
        let slots = &self.slots[scaled(hash, self.homes)..][..GUESSED];
        let id_in = |&slot: &u64| std::hint::select_unpredictable(parts(slot).0 == hash, slot as u32, 0);
        slots.iter().map(id_in).fold(0, |ids, id| ids | id).saturating_sub(1)
    }

    pub fn len(&self) -> usize {
        self.used
    }

    pub fn is_cached(&self) -> bool {
        self.homes <= CACHED_SIZE
    }

    fn size_for(&self, more: usize) -> usize {
        let mut size = self.homes;
        while self.used + more > size / 4 * 3 {
            size = match size * self.shards {
                ..QUADRUPLE_BELOW => size * 4,
                QUADRUPLE_BELOW..DOUBLE_BELOW => size * 2,
                _ => size + size / 2,
            };
        }
        size
    }

    /// Makes room, so that no slot moves during the next `more` additions.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        if self.used + more > self.homes / 4 * 3 {
            self.grow(self.size_for(more));
        }
    }

    /// Moves the entries from the last to the first, so that each lands among those that have moved already.
    #[cold]
    fn grow(&mut self, homes: usize) {
        const BLOCK: usize = 256;
        let (old_length, mut leftovers) = (self.slots.len(), Vec::new());
        self.slots.extend(homes - self.homes);
        let slots = &mut *self.slots;
        for start in (0..old_length).step_by(BLOCK).rev() {
            // Gathering the entries first saves a branch that the processor could not predict.
            let (mut block, mut count) = ([0; BLOCK], 0);
            for slot in &mut slots[start..old_length.min(start + BLOCK)] {
                block[count] = std::mem::take(slot);
                count += usize::from(block[count] != 0);
            }
            for (index, &entry) in block[..count].iter().enumerate() {
                let mut at = scaled(parts(entry).0, homes);
                prefetch(slots, at.wrapping_sub(4 * BLOCK));
                prefetch(slots, (start + 2 * index).wrapping_sub(2 * BLOCK));
                let is_placed = at >= start;
                (0..2).for_each(|_| at += usize::from(slots[at] != 0));
                while slots[at] != 0 {
                    at += 1;
                }
                if is_placed && at + 1 < slots.len() { slots[at] = entry } else { leftovers.push(parts(entry)) }
            }
        }
        (self.homes, self.used) = (homes, self.used - leftovers.len());
        leftovers.into_iter().for_each(|(hash, id)| self.add(hash, id));
    }

    /// The memory in use once `more` ids have been added.
    pub fn bytes(&self, more: usize) -> u64 {
        self.size_for(more) as u64 * 8
    }

    /// Takes out the entries, by hash, and gives up the room.
    pub fn take_sorted(&mut self) -> Pages<u64> {
        let mut taken = std::mem::replace(self, Table::new(self.shards, 0)).slots;
        let (slots, mut count) = (&mut *taken, 0);
        for at in 0..slots.len() {
            let (slot, mut place) = (slots[at], count);
            if slot != 0 {
                while place > 0 && slots[place - 1] > slot {
                    slots[place] = slots[place - 1];
                    place -= 1;
                }
                slots[place] = slot;
                count += 1;
            }
        }
        taken.truncate(count);
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_ends_survive_growth() {
        let mut random = fastrand::Rng::with_seed(1);
        let hashes: Vec<_> = (0..9000).map(|at| [random.u32(..), random.u32(..9), !random.u32(..9)][at % 3]).collect();
        let mut table = Table::new(1, 0);
        for (&hash, id) in hashes.iter().zip(0..) {
            table.reserve(1);
            table.add(hash, id);
        }
        assert!(
            hashes.iter().zip(0..).all(|(&hash, id)| matches!(table.find(hash, |met| met == id), Lookup::Found(_)))
        );
        let sorted = table.take_sorted();
        assert!(sorted.len() == hashes.len() && sorted.is_sorted());
    }

    #[test]
    fn the_memory_does_not_depend_on_the_number_of_shards() {
        for ids in [1 << 14, 3_000_000, 40_000_000] {
            let bytes = |shards| Table::new(shards, 0).bytes(ids / shards) * shards as u64;
            assert_eq!([bytes(2), bytes(8), bytes(64)], [bytes(1); 3]);
        }
    }
}
