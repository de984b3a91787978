//! Remembering what a name evaluated to, for as long as the states that it read stay the same.

use std::cell::{Cell, OnceCell, RefCell};

use hashbrown::HashMap;
use smallvec::SmallVec;
use throng_model::Value;

use super::Evaluator;
use super::states::Stamp;
use crate::error::{Brief, Cause, Fault, Result};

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
    points: RefCell<HashMap<Value, Point>>,
}

enum Point {
    Known(Entry),
    /// It is being evaluated, in these two states.
    Pending(Stamp, Stamp),
}

impl Cache {
    pub fn many(count: usize) -> SmallVec<[Cache; 4]> {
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
        let (current, next) = (self.current.stamp(), self.next.stamp());
        match points.borrow().get(key) {
            Some(Point::Known(entry)) => {
                if let Some(value) = self.reuse(entry) {
                    return Ok(value);
                }
            }
            // If the value is itself a function, its points may still be found one at a time.
            Some(&Point::Pending(then, after)) if (then, after) == (current, next) => {
                let text = format!("the value of this function at {} depends on itself", Brief(key));
                return Err(Fault::because(Cause::Unbounded, text));
            }
            _ => {}
        }
        points.borrow_mut().insert(key.clone(), Point::Pending(current, next));
        let entry = self.enter(compute).inspect_err(|_| drop(points.borrow_mut().remove(key)))?;
        let value = entry.value.clone();
        points.borrow_mut().insert(key.clone(), Point::Known(entry));
        self.run.round(value)
    }

    /// The result of `compute`, unless it fails or would go through a lazy set of more than `patience` members.
    pub(super) fn attempt(&self, patience: u64, compute: impl FnOnce() -> Result<Value>) -> Result<Option<Value>> {
        let (outer, failures) = (self.run.patience.replace(Some(patience)), self.run.failures.get());
        let result = compute();
        self.run.patience.set(outer);
        let Err(fault) = result else { return Ok(result.ok()) };
        self.run.failures.set(self.run.failures.get() + 1);
        // A recursion that tried again at every level would take exponential time to fail.
        let leave_to_outer = outer.is_some() && self.run.failures.get() - failures > 8;
        if leave_to_outer || fault.cause == Cause::GivenUp { Err(fault) } else { Ok(None) }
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
