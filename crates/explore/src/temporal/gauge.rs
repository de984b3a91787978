//! Keeps the search for cycles within the memory cap.
//!
//! What is on disk is paged in as it is touched. A gauge counts what that can come to, and looks at the memory in use
//! before the room that was left can be gone.

use super::Explored;
use crate::incident::Halt;
use crate::store::{Scratch, Spill};

/// The bytes that may be touched before the next look.
pub struct Gauge(u64);

impl Default for Gauge {
    /// A small graph needs no look at all.
    fn default() -> Gauge {
        Gauge(128 * Gauge::SCATTERED)
    }
}

impl Gauge {
    /// What a piece of work may touch, by the order in which it reads.
    pub const IN_ORDER: u64 = 1 << 6;
    pub const NEARBY: u64 = 1 << 10;
    pub const SCATTERED: u64 = 1 << 16;

    #[inline]
    pub fn is_due(&mut self, weight: u64) -> bool {
        self.0 = self.0.saturating_sub(weight);
        self.0 == 0
    }

    /// Whether each thread can have a few arrays of so many bytes that cannot go to disk.
    pub fn has_room_for_each_thread(explored: Explored, bytes: u64) -> bool {
        4 * bytes * rayon::current_num_threads() as u64 <= explored.budget.room().saturating_sub(explored.bytes())
    }

    /// Frees memory if it is short: first what is on disk anyway, then the largest of the caller's arrays.
    #[cold]
    pub fn relieve(explored: Explored, own: &mut [&mut dyn Spill]) -> Result<Gauge, Halt> {
        let (Explored { machine, budget, .. }, stored) = (explored, explored.bytes());
        let free = |own: &[&mut dyn Spill]| budget.free(stored + own.iter().map(|array| array.bytes()).sum::<u64>());
        let mut room = free(own);
        if room == 0 {
            explored.arrays().for_each(Spill::release);
            machine.release();
            own.iter().for_each(|array| array.release());
            own.sort_by_key(|array| std::cmp::Reverse(array.bytes()));
            room = free(own);
            for at in 0..own.len() {
                if room < budget.margin() {
                    budget.on_disk(|scratch| own[at].spill(scratch))?;
                    room = free(own);
                }
            }
        }
        let pieces = budget.scratch.as_ref().map_or(1, |scratch| scratch.piece / Scratch::SMALLEST_PIECE);
        Ok(Gauge((room + budget.margin()) / (2 * pieces * rayon::current_num_threads()) as u64))
    }
}
