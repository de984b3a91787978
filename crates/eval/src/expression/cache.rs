//! Remembering what a name evaluated to, for as long as the states that it read stay the same.

use std::cell::{Cell, OnceCell, RefCell};

use hashbrown::HashMap;
use smallvec::SmallVec;
use throng_model::Value;

use super::Evaluator;
use super::states::Stamp;
use crate::error::{Cause, Result};

#[derive(Clone, Copy, Default)]
pub struct Reads {
    pub current: bool,
    pub next: bool,
}

impl Reads {
    pub fn and(self, other: Reads) -> Reads {
        Reads { current: self.current || other.current, next: self.next || other.next }
    }
}

/// A value, with the stamps of the states that it depends on; 0 where it does not.
pub struct Entry {
    value: Value,
    current: Stamp,
    next: Stamp,
}

pub type Slot = RefCell<Option<Entry>>;

#[derive(Default)]
pub struct Cache {
    pub whole: Slot,
    /// Whether an attempt at the whole value was given up.
    pub unwieldy: Cell<bool>,
    parts: OnceCell<Box<Parts>>,
}

/// What is known of a function that is evaluated point by point.
#[derive(Default)]
pub struct Parts {
    pub domain: Slot,
    points: RefCell<HashMap<Value, Entry>>,
}

impl Cache {
    pub fn many(count: usize) -> SmallVec<[Cache; 3]> {
        (0..count).map(|_| Cache::default()).collect()
    }

    pub fn parts(&self) -> &Parts {
        self.parts.get_or_init(Box::default)
    }
}

impl Evaluator<'_> {
    pub(super) fn recall(&self, slot: &Slot) -> Option<Value> {
        self.reuse(slot.borrow().as_ref()?)
    }

    #[inline]
    pub(super) fn remember(&self, slot: &Slot, compute: impl FnOnce() -> Result<Value>) -> Result<Value> {
        if let Some(value) = self.recall(slot) {
            return Ok(value);
        }
        let entry = self.enter(compute)?;
        Ok(slot.borrow_mut().insert(entry).value.clone())
    }

    pub(super) fn remember_point(
        &self,
        cache: &Cache,
        key: &Value,
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let points = &cache.parts().points;
        if let Some(value) = points.borrow().get(key).and_then(|entry| self.reuse(entry)) {
            return Ok(value);
        }
        let entry = self.enter(compute)?;
        let value = entry.value.clone();
        points.borrow_mut().insert(key.clone(), entry);
        Ok(value)
    }

    /// The result of `compute`, unless it fails or would go through a lazy set of more than `patience` members.
    pub(super) fn attempt(&self, patience: u64, compute: impl FnOnce() -> Result<Value>) -> Result<Option<Value>> {
        let before = self.run.patience.replace(Some(patience));
        let result = compute();
        self.run.patience.set(before);
        match result {
            // Trying again at each level would take quadratic time.
            Err(fault) if fault.cause == Cause::GivenUp => Err(fault),
            other => Ok(other.ok()),
        }
    }

    fn reuse(&self, entry: &Entry) -> Option<Value> {
        let reads = Reads { current: entry.current != 0, next: entry.next != 0 };
        if (reads.current && entry.current != self.current.stamp()) || (reads.next && entry.next != self.next.stamp()) {
            return None;
        }
        self.run.note(reads);
        Some(entry.value.clone())
    }

    #[inline]
    fn enter(&self, compute: impl FnOnce() -> Result<Value>) -> Result<Entry> {
        let (result, reads) = self.run.watch(compute);
        self.run.note(reads);
        let current = if reads.current { self.current.stamp() } else { 0 };
        Ok(Entry { value: result?, current, next: if reads.next { self.next.stamp() } else { 0 } })
    }
}
