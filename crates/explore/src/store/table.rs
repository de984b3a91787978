//! One shard of the seen set: an open-addressing table from hashes to state ids.
//!
//! A slot holds the hash and the id, and the caller compares the states themselves, so the set is exact. A slot's home
//! rises with its hash, so growth is one pass from left to right that reads no state.

use super::{Pages, StateId, prefetch};

const FIRST_SIZE: usize = 1 << 9;
/// Up to here, the cost of growing matters more than the memory.
const QUADRUPLE_BELOW: usize = 1 << 20;
/// Larger tables are not expected to stay in a core's own cache.
const CACHED_SIZE: usize = 1 << 16;

/// Aligned so that two threads' tables share no cache line.
#[repr(align(128))]
pub struct Table {
    /// The hash above the id plus one; zero if empty. The length is a power of two.
    slots: Pages<u64>,
    used: usize,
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

impl Default for Table {
    fn default() -> Table {
        Table { slots: Pages::zeroed(FIRST_SIZE), used: 0 }
    }
}

impl Table {
    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 32) as usize
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, mut is_it: impl FnMut(StateId) -> bool) -> Lookup {
        let slots = &*self.slots;
        let mut at = self.home(hash);
        loop {
            let slot = slots[at];
            if slot == 0 {
                return Lookup::Vacant(at);
            }
            if (slot >> 32) as u32 == hash && is_it(slot as u32 - 1) {
                return Lookup::Found(slot as u32 - 1);
            }
            at = (at + 1) & (slots.len() - 1);
        }
    }

    pub fn clear(&mut self) {
        self.slots.fill(0);
        self.used = 0;
    }

    /// Fills a vacant slot. Room must have been reserved.
    #[inline(always)]
    pub fn fill(&mut self, slot: usize, hash: u32, id: StateId) {
        self.slots[slot] = u64::from(hash) << 32 | u64::from(id + 1);
        self.used += 1;
    }

    /// Adds an id that the table lacks. Room must have been reserved.
    #[inline]
    pub fn add(&mut self, hash: u32, id: StateId) {
        if let Lookup::Vacant(slot) = self.find(hash, |_| false) {
            self.fill(slot, hash, id);
        }
    }

    #[inline]
    pub fn renumber(&mut self, slot: usize, id: StateId) {
        let slot = &mut self.slots[slot];
        *slot = *slot >> 32 << 32 | u64::from(id + 1);
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        prefetch(&self.slots, self.home(hash));
    }

    /// An id that `find` is likely to ask about, found without a branch that the processor could mispredict.
    #[inline(always)]
    pub fn guess(&self, hash: u32) -> StateId {
        let (slots, home) = (&*self.slots, self.home(hash));
        let id_at = |at: usize| {
            let slot = slots[at & (slots.len() - 1)];
            std::hint::select_unpredictable((slot >> 32) as u32 == hash, slot as u32, 0)
        };
        (id_at(home) | id_at(home + 1) | id_at(home + 2)).saturating_sub(1)
    }

    pub fn is_cached(&self) -> bool {
        self.slots.len() <= CACHED_SIZE
    }

    fn size_for(&self, more: usize) -> usize {
        let mut size = self.slots.len();
        while self.used + more > size / 4 * 3 {
            size *= if size < QUADRUPLE_BELOW { 4 } else { 2 };
        }
        size
    }

    /// Makes room, so that no slot moves during the next `more` additions.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        if self.used + more > self.slots.len() / 4 * 3 {
            self.grow(self.size_for(more));
        }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        let old = std::mem::replace(self, Table { slots: Pages::zeroed(size), used: 0 });
        for &slot in old.slots.iter().filter(|&&slot| slot != 0) {
            self.add((slot >> 32) as u32, slot as u32 - 1);
        }
    }

    /// The most memory in use while `more` ids are added.
    pub fn peak_bytes(&self, more: usize) -> u64 {
        let size = self.size_for(more);
        self.slots.bytes() + if size > self.slots.len() { size as u64 * 8 } else { 0 }
    }
}
