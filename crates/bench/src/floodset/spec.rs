//! The states and steps of `floodset.tla`.
//!
//! A state is one word: the round and phase, six sets of processes, and the receivers of each crashing process.
//! `msgs` follows from these, so it is not stored.

use crate::Result;

#[derive(Clone, Copy, clap::Args)]
pub struct Instance {
    /// The number of processes
    pub n: u32,
    /// The crashes tolerated: there are T + 1 rounds
    pub t: u32,
    /// The crashes that may happen
    pub f: u32,
}

/// The low bits count half rounds; they are odd while messages are in flight.
const CLOCK_BITS: u32 = 5;
const KNOWS_0: u32 = 0;
const KNOWS_1: u32 = 1;
const DECIDED_0: u32 = 2;
const DECIDED_1: u32 = 3;
const FAILED: u32 = 4;
const CRASHING: u32 = 5;
const RECEIVERS: u32 = 6;

impl Instance {
    pub fn check_fits(self) -> Result<()> {
        let fits =
            (1..=9).contains(&self.n) && self.f <= self.n && self.t < 15 && self.offset(RECEIVERS + self.f) <= 64;
        if fits { Ok(()) } else { Err("a state must fit one word: N > 0, F <= N, T < 15 and N * (6 + F) <= 59".into()) }
    }

    fn offset(self, field: u32) -> u32 {
        CLOCK_BITS + field * self.n
    }

    fn everyone(self) -> u64 {
        (1 << self.n) - 1
    }

    fn get(self, state: u64, field: u32) -> u64 {
        (state >> self.offset(field)) & self.everyone()
    }

    /// The initial states, less the choice of who crashes first.
    pub fn inputs(self) -> impl Iterator<Item = u64> {
        (0..=self.everyone())
            .map(move |ones| ((self.everyone() & !ones) << self.offset(KNOWS_0)) | (ones << self.offset(KNOWS_1)))
    }

    pub fn agreement(self, state: u64) -> bool {
        self.get(state, DECIDED_0) == 0 || self.get(state, DECIDED_1) == 0
    }

    pub fn successors(self, state: u64, emit: &mut impl FnMut(u64)) {
        let clock = state % (1 << CLOCK_BITS);
        let last = 2 * u64::from(self.t + 1);
        match clock {
            _ if clock == last => emit(state),
            _ if clock.is_multiple_of(2) => emit(state + 1),
            _ => self.choose_crashes(self.receive(state, clock + 1 == last) | (clock + 1), emit),
        }
    }

    /// The processes' sets after a round.
    fn receive(self, state: u64, is_last: bool) -> u64 {
        let crashing = self.get(state, CRASHING);
        let alive = self.everyone() & !(self.get(state, FAILED) | crashing);
        let [zeros, ones] = [KNOWS_0, KNOWS_1].map(|field| {
            let senders = self.get(state, field);
            let mut reached = if senders & alive == 0 { 0 } else { alive };
            for (slot, process) in (RECEIVERS..).zip((0..self.n).filter(|process| (crashing >> process) & 1 == 1)) {
                reached |= self.get(state, slot) * ((senders >> process) & 1);
            }
            senders | (reached & alive)
        });
        let deciding = if is_last { alive } else { 0 };
        let sets = [zeros, ones, deciding & zeros, deciding & !zeros, self.everyone() & !alive];
        (KNOWS_0..).zip(sets).fold(0, |next, (field, set)| next | (set << self.offset(field)))
    }

    /// Completes a state with each choice of who crashes next and whom they still reach.
    pub fn choose_crashes(self, state: u64, emit: &mut impl FnMut(u64)) {
        let failed = self.get(state, FAILED);
        let budget = self.f - failed.count_ones();
        let candidates = if budget == 0 { 0 } else { self.everyone() & !failed };
        let subsets = std::iter::successors(Some(candidates), |&set| (set != 0).then(|| (set - 1) & candidates));
        for crashing in subsets.filter(|set| set.count_ones() <= budget) {
            for receivers in 0..1u64 << (self.n * crashing.count_ones()) {
                emit(state | (crashing << self.offset(CRASHING)) | (receivers << self.offset(RECEIVERS)));
            }
        }
    }
}
