//! Numbers the few values that a slot takes. All workers share it, and reading takes no lock.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use parking_lot::Mutex;

use crate::values::Handle;

pub struct Dictionary {
    /// By code; zero where there is none yet.
    values: Box<[AtomicU32]>,
    /// Open addressing, at most a quarter full; an entry is a code above a handle.
    codes: Box<[AtomicU64]>,
    count: Mutex<u32>,
    overflowed: AtomicBool,
}

impl Dictionary {
    /// `known` must have at most `2^bits` values.
    pub fn new(bits: u32, known: &[Handle]) -> Dictionary {
        let values = std::iter::repeat_with(AtomicU32::default).take(1 << bits).collect();
        let codes = std::iter::repeat_with(AtomicU64::default).take(4 << bits).collect();
        let dictionary = Dictionary { values, codes, count: Mutex::new(0), overflowed: AtomicBool::new(false) };
        known.iter().for_each(|&value| assert!(dictionary.code(value).is_some()));
        dictionary
    }

    pub fn bits(&self) -> u32 {
        self.values.len().ilog2()
    }

    pub fn len(&self) -> usize {
        *self.count.lock() as usize
    }

    /// Whether it has had to refuse a value.
    pub fn has_overflowed(&self) -> bool {
        self.overflowed.load(Acquire)
    }

    /// For generated code, which reads the handles by code.
    pub fn table(&self) -> *const AtomicU32 {
        self.values.as_ptr()
    }

    #[inline]
    pub fn value(&self, code: u32) -> Option<Handle> {
        Handle::from_bits(self.values[code as usize].load(Acquire))
    }

    pub fn values(&self) -> impl Iterator<Item = Handle> {
        self.values_from(0)
    }

    pub fn values_from(&self, first: usize) -> impl Iterator<Item = Handle> {
        (first as u32..self.len() as u32).filter_map(|code| self.value(code))
    }

    /// A new value gets the next code; `None` if there is none left.
    #[inline]
    pub fn code(&self, value: Handle) -> Option<u32> {
        self.find(value).ok().or_else(|| self.add(value))
    }

    #[inline]
    fn find(&self, value: Handle) -> Result<u32, usize> {
        let mask = self.codes.len() - 1;
        let mut at = (u64::from(value.bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & mask;
        loop {
            match self.codes[at].load(Acquire) {
                entry if entry as u32 == value.bits() => return Ok((entry >> 32) as u32),
                0 => return Err(at),
                _ => at = (at + 1) & mask,
            }
        }
    }

    #[cold]
    fn add(&self, value: Handle) -> Option<u32> {
        let mut count = self.count.lock();
        let vacant = match self.find(value) {
            Ok(code) => return Some(code),
            Err(vacant) => vacant,
        };
        let Some(place) = self.values.get(*count as usize) else {
            self.overflowed.store(true, Release);
            return None;
        };
        place.store(value.bits(), Release);
        self.codes[vacant].store(u64::from(*count) << 32 | u64::from(value.bits()), Release);
        *count += 1;
        Some(*count - 1)
    }
}
