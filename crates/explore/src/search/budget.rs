//! How the memory cap is shared out.

use std::io;

use throng_model::{Control, Unfinished};

use super::batch::STEPS_PER_ROUND;
use crate::incident::Halt;
use crate::store::{Scratch, Store, Table};

pub struct Budget {
    cap: u64,
    in_use: fn() -> Option<u64>,
    give_back: fn(),
    pub scratch: Option<Scratch>,
    /// All but the store: interned values, caches, code and the program itself.
    fixed: u64,
    /// What the largest round has taken. Its batches keep their memory.
    buffers: u64,
    /// Whether interned values have gone to disk. A part of the memory is then left for those that are read back.
    pub pages_values: bool,
    /// What interned values took at the last look.
    values: u64,
}

/// The parts of the room, once the seen set is on disk.
pub struct Shares {
    /// In bytes, for all archives.
    pub filters: usize,
    /// The states that the tables take before they go to disk too.
    pub states: usize,
}

/// What a step takes in the buffers of a round, with their slack.
fn bytes_per_step(store: &Store) -> u64 {
    (64 + 16 * (store.states.width() + store.key_width().unwrap_or(0)) + 12 * store.identities().width()) as u64
}

impl Budget {
    pub fn new(control: &Control) -> Budget {
        let cap = control.memory.unwrap_or(u64::MAX / 2);
        Budget {
            cap,
            in_use: control.memory_in_use,
            give_back: control.give_back_memory,
            scratch: None,
            fixed: 0,
            buffers: 0,
            pages_values: false,
            values: 0,
        }
    }

    /// Left free, for what grows between two looks.
    pub fn margin(&self) -> u64 {
        self.cap / 8 + (self.cap / 16).min(32 << 20)
    }

    /// For the store and the buffers.
    pub fn room(&self) -> u64 {
        self.cap.saturating_sub(self.margin() + self.fixed + if self.pages_values { self.cap / 8 } else { 0 })
    }

    #[inline]
    pub fn allows(&self, stored: u64) -> bool {
        stored + self.buffers <= self.room()
    }

    /// Whether what has been read back from disk must be released.
    #[inline]
    pub fn is_tight(&self) -> bool {
        self.pages_values && self.free(0) == 0
    }

    /// What is free below the margin: by the system's count, or else by the `known` bytes of the store.
    pub fn free(&self, known: u64) -> u64 {
        (self.cap - self.margin()).saturating_sub((self.in_use)().unwrap_or(known + self.fixed + self.buffers))
    }

    /// Learns what is in use besides the store. Pages of the store that are yet untouched make that seem less than it
    /// is, so it only rises, unless `is_exact`.
    pub fn measure(&mut self, values: u64, stored: u64, is_exact: bool) {
        if is_exact {
            rayon::broadcast(|_| (self.give_back)());
        }
        if self.pages_values && !is_exact {
            (self.fixed, self.values) = (self.fixed + self.growth(values), values);
            return;
        }
        self.values = values;
        let measured = (self.in_use)().map_or(0, |used| used.saturating_sub(stored + self.buffers));
        self.fixed = measured.max(values).max(if is_exact { 0 } else { self.fixed });
    }

    /// What interned values have gained since the last look.
    pub fn growth(&self, values: u64) -> u64 {
        values.saturating_sub(self.values)
    }

    #[inline]
    pub fn note_round(&mut self, steps: usize, store: &Store) {
        self.buffers = self.buffers.max(steps as u64 * bytes_per_step(store));
    }

    pub fn forget_buffers(&mut self) {
        self.buffers = 0;
    }

    /// Whether the buffers were made for more room than is left.
    pub fn has_outsized_buffers(&self) -> bool {
        self.buffers > self.room() / 2
    }

    /// A round costs one pass over the archives, so with those it is as long as memory allows.
    pub fn steps_in_a_round(&self, usual: usize, store: &Store) -> usize {
        let most = (self.room() / 10 * 3 / bytes_per_step(store)).min(1 << 28) as usize;
        if store.archives.is_empty() { usual.min(most) } else { most }
    }

    /// The tables must have room for all steps that are admitted at once, new or not.
    #[inline]
    pub fn steps_to_admit(&self, threads: usize, store: &Store) -> usize {
        if store.archives.is_empty() {
            usize::MAX
        } else {
            (STEPS_PER_ROUND * threads).min(self.room() as usize >> 10) + 1
        }
    }

    pub fn shares(&self, store: &Store) -> Result<Shares, Halt> {
        // With less, the search would do little but copy its files.
        if self.room() < self.cap / 16 {
            return Err(Unfinished::OutOfMemory.into());
        }
        let filters = (self.room() / 4).min(u64::from(store.len()) * 17 / 8);
        let rest = self.room().saturating_sub(filters + self.buffers.max(self.room() / 10 * 3));
        Ok(Shares {
            filters: filters as usize,
            states: rest as usize / (Table::BYTES_PER_ID + store.bytes_per_state()),
        })
    }

    /// Does a job in the scratch folder. Without one, memory has run out.
    pub fn on_disk<T>(&self, job: impl FnOnce(&Scratch) -> io::Result<T>) -> Result<T, Halt> {
        job(self.scratch.as_ref().ok_or(Unfinished::OutOfMemory)?).map_err(|error| self.failure(error))
    }

    pub fn failure(&self, error: io::Error) -> Halt {
        self.scratch.as_ref().map_or(Unfinished::OutOfMemory.into(), |scratch| scratch.failure(error))
    }
}
