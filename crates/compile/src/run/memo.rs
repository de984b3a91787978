//! One worker's table of a function's results. It is direct-mapped, and its size follows how well it does.

use crate::code::Key;
use crate::values::Handle;

pub const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
pub const ROTATION: u32 = 26;

const SMALLEST: usize = 16;
/// Up to this many entries, a table grows without having proved its worth.
const UNPROVEN: usize = 1 << 12;
const LARGEST: usize = 1 << 18;
/// A table that did not pay is left alone for this many calls.
const SLEEP: u32 = 1 << 20;

/// Where the memos without a table point: two entries that match nothing.
static NO_ENTRIES: [u64; 2 * (Key::LONGEST + 1)] = [0; 2 * (Key::LONGEST + 1)];

/// The words of one call's key, read from where they lie.
#[derive(Clone, Copy)]
pub struct KeyWords<'a> {
    pub key: &'a Key,
    pub states: &'a [u64],
    pub arguments: &'a [Handle],
}

impl KeyWords<'_> {
    #[inline(always)]
    fn each(self, mut visit: impl FnMut(usize, u64)) {
        for (at, &(word, mask)) in self.key.masks.iter().enumerate() {
            visit(at, self.states[word] & mask);
        }
        for (pair, at) in self.arguments.chunks(2).zip(self.key.masks.len()..) {
            visit(at, u64::from(pair[pair.len() - 1].bits()) << 32 | u64::from(pair[0].bits()));
        }
    }

    #[inline(always)]
    pub fn hash(self) -> u64 {
        let mut hash = 0;
        self.each(|_, word| hash = mixed(hash, word));
        hash
    }
}

#[inline(always)]
fn mixed(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(ROTATION) ^ word).wrapping_mul(MULTIPLIER)
}

/// An entry is a key, then a result that is never zero. Native code uses the first three fields.
#[repr(C)]
pub struct Memo {
    pub address: usize,
    /// An entry's number is its key's hash shifted right by this.
    pub shift: u64,
    pub probes: u64,
    misses: u64,
    entries: Vec<u64>,
    asleep: u32,
    miss_rate_before: Option<f32>,
    /// Each step doubles the misses between reviews.
    reluctance: u64,
    /// How many of the function's instructions this worker has interpreted.
    pub heat: u64,
}

impl Default for Memo {
    fn default() -> Memo {
        let address = NO_ENTRIES.as_ptr().expose_provenance();
        Memo {
            address,
            shift: 63,
            probes: 0,
            misses: 0,
            entries: Vec::new(),
            miss_rate_before: None,
            reluctance: 0,
            asleep: 0,
            heat: 0,
        }
    }
}

impl Memo {
    #[inline]
    pub fn is_awake(&mut self) -> bool {
        if self.asleep > 0 {
            (self.asleep, self.probes) = (self.asleep - 1, 0);
        }
        self.asleep == 0
    }

    pub fn results(&mut self, key: &Key) -> impl Iterator<Item = &mut u64> {
        self.entries.iter_mut().skip(key.length).step_by(key.length + 1).filter(|result| **result != 0)
    }

    #[inline(always)]
    fn entry(&mut self, hash: u64, length: usize) -> Option<&mut [u64]> {
        let start = (hash >> self.shift) as usize * (length + 1);
        self.entries.get_mut(start..start + length + 1)
    }

    #[inline]
    pub fn get(&mut self, words: KeyWords) -> Option<u64> {
        self.probes += 1;
        let (entry, mut difference) = (self.entry(words.hash(), words.key.length)?, 0);
        words.each(|at, word| difference |= entry[at] ^ word);
        Some(entry[words.key.length]).filter(|&result| difference == 0 && result != 0)
    }

    #[inline]
    pub fn count_miss(&mut self, key: &Key) {
        self.misses += 1;
        if self.entries.is_empty() || self.misses >> (64 - self.shift + self.reluctance) != 0 {
            self.review(key.length, key.saving);
        }
    }

    #[inline]
    pub fn put(&mut self, words: KeyWords, result: u64) {
        self.count_miss(words.key);
        if let Some(entry) = self.entry(words.hash(), words.key.length) {
            words.each(|at, word| entry[at] = word);
            entry[words.key.length] = result;
        }
    }

    /// Called once the table has missed as often as it has entries, or more after growing did not help.
    #[cold]
    fn review(&mut self, length: usize, saving: u32) {
        let capacity = self.entries.len() / (length + 1);
        let (hits, misses) = (self.probes.saturating_sub(self.misses), self.misses);
        let miss_rate = misses as f32 / (hits + misses) as f32;
        let before_growing = self.miss_rate_before.take();
        (self.probes, self.misses) = (0, 0);
        if capacity < if saving < 50 { UNPROVEN / 4 } else { UNPROVEN } {
            self.resize((capacity * 4).max(SMALLEST), length);
        } else if hits * u64::from(saving.min(1000)) < misses * 20 {
            *self = Memo { asleep: SLEEP, heat: self.heat, ..Memo::default() };
        } else if before_growing.is_some_and(|before| miss_rate > 0.85 * before) {
            // Its hits come from states close together, so more entries would only miss the processor's cache.
            self.reluctance = (self.reluctance + 3).min(12);
        } else if capacity < (saving as usize * 32).min(LARGEST) && (0.02..0.8).contains(&miss_rate) {
            self.miss_rate_before = Some(miss_rate);
            self.resize(capacity * 2, length);
        }
    }

    fn resize(&mut self, capacity: usize, length: usize) {
        let old = std::mem::replace(&mut self.entries, vec![0; capacity * (length + 1)]);
        (self.address, self.shift) = (self.entries.as_ptr().expose_provenance(), u64::from(64 - capacity.ilog2()));
        for entry in old.chunks_exact(length + 1).filter(|entry| entry[length] != 0) {
            let hash = entry[..length].iter().fold(0, |hash, &word| mixed(hash, word));
            self.entry(hash, length).into_iter().for_each(|place| super::copy(place, entry));
        }
    }
}

/// The result that stands for no successors.
pub const EMPTY_LIST: u64 = 1 << 63;

/// The result that stands for `count` remembered successors from the word `start` on.
pub fn list(start: usize, count: usize) -> u64 {
    if count == 0 { EMPTY_LIST } else { (count as u64) << 32 | start as u64 }
}

pub fn list_parts(list: u64) -> (usize, usize) {
    (list as u32 as usize, ((list & !EMPTY_LIST) >> 32) as usize)
}
