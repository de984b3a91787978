//! The states that one thread has generated lately. Most duplicates are close together, and stopping them here, in the
//! core's own cache, spares a canonical form, a look in the seen set, and a trip to a disk or to another host.

use super::offer::Probe;
use crate::store::{prefetch, same, scaled};

const MOST_WORDS: usize = 1 << 16;
const FIRST_ENTRIES: usize = 1 << 8;
/// How many probes ahead an entry is fetched.
const LEAD: usize = 24;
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

    /// Notes the states of these probes, and keeps those that were not there.
    #[inline(always)]
    pub fn drop_repeats<'a>(&mut self, probes: &mut Vec<Probe>, state_of: impl Fn(u32) -> &'a [u64]) {
        let (words, entries, epoch, mut kept) = (&mut self.words[..], self.entries, self.epoch + 1, 0);
        for index in 0..probes.len() {
            let (probe, state) = (probes[index], state_of(probes[index].step));
            let place = |probe: &Probe| scaled(probe.hash, entries) * (state.len() + 1);
            probes.get(index + LEAD).into_iter().for_each(|later| prefetch(words, place(later)));
            let entry = &mut words[place(&probe)..][..state.len() + 1];
            probes[kept] = probe;
            kept += usize::from((entry[0] != epoch) | !same(state, &entry[1..]));
            entry[0] = epoch;
            entry[1..].copy_from_slice(state);
        }
        self.repeats += probes.len() - kept;
        probes.truncate(kept);
    }
}
