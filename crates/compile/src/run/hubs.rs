//! Fan-outs that many states share.
//!
//! Where an action overwrites most of a state, a long list of changes is laid over the same remainder again and again.
//! The successors are then the same each time, and need only be counted.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::memo;
use crate::Steps;

/// A shorter list is laid sooner than looked up.
pub const SHORTEST: usize = 16;
const MOST_WORDS: usize = 1 << 18;

#[derive(Default)]
pub struct Hubs {
    /// Each list that has been laid lately, followed by the bits that it left as they were; and the turn of that.
    laid: HashMap<SmallVec<[u64; 4]>, u32>,
    /// For a list and the weight of the draft, the list that stands for it.
    digests: HashMap<(u64, u64), u64>,
}

impl Hubs {
    #[inline]
    pub fn forget_from(&mut self, turn: u32) {
        if !self.laid.is_empty() {
            self.laid.retain(|_, laid| *laid < turn);
        }
    }

    /// `list`, or if it has been laid over such a draft, a few of its changes that weigh as much for each action.
    pub fn abridge(
        &mut self,
        (list, turn): (u64, u32),
        draft: &[u64],
        writes: &[u64],
        remembered: &mut Vec<u64>,
    ) -> u64 {
        let width = writes.len();
        if self.laid.len() * (width + 1) > MOST_WORDS {
            self.laid.clear();
        }
        let kept = draft.iter().zip(writes).map(|(word, mask)| word & !mask);
        if self.laid.try_insert(std::iter::once(list).chain(kept).collect(), turn).is_ok() {
            return list;
        }
        let weight = draft[width] & Steps::WEIGHT;
        *self.digests.entry((list, weight)).or_insert_with(|| digest(list, width, weight, remembered))
    }
}

/// Merges neighbouring changes of one action, as long as their weight times `weight` fits in a note.
fn digest(list: u64, width: usize, weight: u64, remembered: &mut Vec<u64>) -> u64 {
    let ((start, count), mut merged) = (memo::list_parts(list), Vec::<u64>::new());
    for change in remembered[start..].chunks_exact(width + 1).take(count) {
        let (note, more) = (change[width], change[width] & Steps::WEIGHT);
        let has_room = |last: u64| ((last & Steps::WEIGHT) + more).saturating_mul(weight.max(1)) <= Steps::WEIGHT;
        match merged.last_mut() {
            Some(last) if (*last ^ note) <= Steps::WEIGHT && has_room(*last) => *last += more,
            _ => merged.extend_from_slice(change),
        }
    }
    let digest = memo::list(remembered.len(), merged.len() / (width + 1));
    remembered.append(&mut merged);
    digest
}
