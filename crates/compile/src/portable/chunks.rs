//! Neighbouring bit fields, taken together: one look in a table does the work for all of them.

use crate::layout::Slot;

/// A chunk grows to this many bits, so that its table stays in the cache.
const WIDEST: u32 = 11;

/// `T` is what each of its slots needs to fill in the table.
pub struct Chunk<T> {
    word: usize,
    shift: u32,
    bits: u32,
    /// Only slots of one group share a chunk.
    pub group: usize,
    slots: Vec<(Slot, T)>,
    /// The complement of each known sum, so that zero means unknown.
    table: Vec<u64>,
}

/// Each slot must have a dictionary.
pub fn chunks<T>(mut slots: Vec<(Slot, usize, T)>) -> Vec<Chunk<T>> {
    slots.sort_by_key(|(slot, ..)| (slot.word, slot.shift));
    let mut chunks: Vec<Chunk<T>> = Vec::new();
    for (slot, group, detail) in slots {
        let follows = |last: &Chunk<T>| {
            (last.word, last.shift + last.bits, last.group) == (slot.word, slot.shift, group)
                && last.bits + slot.bits <= WIDEST
        };
        if !chunks.last().is_some_and(follows) {
            chunks.push(Chunk { word: slot.word, shift: slot.shift, bits: 0, group, slots: vec![], table: vec![] });
        }
        let last = chunks.last_mut().expect("one was just added");
        last.bits += slot.bits;
        last.slots.push((slot, detail));
    }
    chunks.iter_mut().for_each(|chunk| chunk.table = vec![0; 1 << chunk.bits]);
    chunks
}

impl<T> Chunk<T> {
    /// The sum of `term` over its slots. A term may depend only on the slot's code in `row`.
    #[inline(always)]
    pub fn sum(&mut self, row: &[u64], term: impl FnMut(&Slot, &T) -> Option<u64>) -> Option<u64> {
        let at = (row[self.word] >> self.shift) as usize & (self.table.len() - 1);
        if self.table[at] != 0 { Some(!self.table[at]) } else { self.learn(at, term) }
    }

    #[cold]
    fn learn(&mut self, at: usize, mut term: impl FnMut(&Slot, &T) -> Option<u64>) -> Option<u64> {
        let sum =
            self.slots.iter().try_fold(0u64, |sum, (slot, detail)| Some(sum.wrapping_add(term(slot, detail)?)))?;
        self.table[at] = !sum;
        Some(sum)
    }
}
