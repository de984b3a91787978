//! A shared set of non-zero words, with open addressing on huge pages.
//!
//! The one `unsafe` block views mapped memory as atomics.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::sync::RwLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use memmap2::{MmapMut, MmapRaw};

pub struct Seen {
    table: RwLock<Table>,
    count: AtomicUsize,
}

struct Table {
    memory: MmapRaw,
    bits: u32,
}

impl Seen {
    pub fn new() -> Seen {
        Seen { table: RwLock::new(Table::new(18)), count: AtomicUsize::new(0) }
    }

    /// Appends to `fresh` the words that were not in the set.
    pub fn insert(&self, words: &[u64], fresh: &mut Vec<u64>) {
        let table = self.table.read().expect("no holder panics");
        // Loads that do not depend on each other wait for memory together.
        black_box(words.iter().fold(0, |all, &word| all ^ table.slots()[table.home(word)].load(Relaxed)));
        let before = fresh.len();
        fresh.extend(words.iter().filter(|&&word| table.insert(word)));
        let (added, bits) = (fresh.len() - before, table.bits);
        drop(table);
        if added > 0 && self.count.fetch_add(added, Relaxed) + added > 1 << (bits - 1) {
            self.grow(bits);
        }
    }

    fn grow(&self, crowded_bits: u32) {
        let mut table = self.table.write().expect("no holder panics");
        if table.bits == crowded_bits {
            let larger = Table::new(crowded_bits + 2);
            for word in table.slots().iter().map(|slot| slot.load(Relaxed)).filter(|&word| word != 0) {
                larger.insert(word);
            }
            *table = larger;
        }
    }
}

impl Table {
    fn new(bits: u32) -> Table {
        let memory = MmapMut::map_anon(size_of::<u64>() << bits).expect("out of memory");
        // Without huge pages the search is only slower.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Table { memory: memory.into(), bits }
    }

    fn slots(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is writable, page-aligned, zeroed and this long. It lives as long as `self`, and is
        // only ever reached through these atomics.
        unsafe { std::slice::from_raw_parts(self.memory.as_mut_ptr().cast(), 1 << self.bits) }
    }

    fn home(&self, word: u64) -> usize {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mixed = word.wrapping_mul(ODD);
        ((mixed ^ (mixed >> 32)).wrapping_mul(ODD) >> (64 - self.bits)) as usize
    }

    fn insert(&self, word: u64) -> bool {
        let slots = self.slots();
        let mut at = self.home(word);
        loop {
            match slots[at].load(Relaxed) {
                0 if slots[at].compare_exchange(0, word, Relaxed, Relaxed).is_ok() => return true,
                0 => {}
                held if held == word => return false,
                _ => at = (at + 1) & (slots.len() - 1),
            }
        }
    }
}
