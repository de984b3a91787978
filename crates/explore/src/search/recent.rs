//! The states that one thread has generated lately. Most duplicates are close together, and stopping them here, in the
//! core's own cache, spares a canonical form, a look in the seen set, and a trip to a disk or to another host.

use crate::store::{same, scaled};

const MOST_WORDS: usize = 1 << 16;
const FIRST_ENTRIES: usize = 1 << 8;
/// Its worth is judged after this many steps, and if it has none, it rests for several times as many.
const TRIAL: usize = 1 << 17;
const TRIALS_OF_REST: usize = 7;

#[derive(Default)]
pub struct Recent {
    /// Direct-mapped: an epoch, then a state.
    words: Vec<u64>,
    entries: usize,
    /// One less than that of the entries that count.
    epoch: u64,
    steps: usize,
    repeats: usize,
    rest: usize,
}

impl Recent {
    /// For when a level begins, and when steps that it has seen were not used after all.
    #[inline]
    pub fn forget(&mut self) {
        self.epoch += 1;
    }

    /// Whether to use it for the next `steps` steps. It pays if one step in `odds` is a repeat.
    #[inline]
    pub fn is_worth_asking(&mut self, steps: usize, width: usize, odds: usize) -> bool {
        if self.rest > 0 {
            self.rest = self.rest.saturating_sub(steps);
            return false;
        }
        let wanted = (self.steps + steps).next_power_of_two().max(FIRST_ENTRIES).min(MOST_WORDS / (width + 1) + 1);
        if wanted > self.entries {
            (self.entries, self.words) = (wanted, vec![0; wanted * (width + 1)]);
        }
        if self.steps >= TRIAL {
            self.rest = if self.repeats * odds < self.steps { TRIALS_OF_REST * TRIAL } else { 0 };
            (self.steps, self.repeats) = (0, 0);
        }
        self.steps += steps;
        true
    }

    /// Notes a state, and says whether it was there.
    #[inline(always)]
    pub fn is_repeat(&mut self, state: &[u64], hash: u32) -> bool {
        let entry = &mut self.words[scaled(hash, self.entries) * (state.len() + 1)..][..state.len() + 1];
        let is_repeat = (entry[0] == self.epoch + 1) & same(state, &entry[1..]);
        entry[0] = self.epoch + 1;
        entry[1..].copy_from_slice(state);
        self.repeats += usize::from(is_repeat);
        is_repeat
    }
}
