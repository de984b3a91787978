//! One evaluation, and what all its parts share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering;

use hashbrown::HashMap;
use throng_model::{Expr, Model, Value, VariableId};

use super::Env;
use super::cache::{Cache, Reads};
use super::ranges::Range;
use super::states::{Stamp, View};
use crate::error::{Cause, Fault, Result};
use crate::values::check_nesting;
use crate::{At, Instance};

/// How deep evaluation may nest. One recursive call takes a few levels.
pub const MAX_DEPTH: u32 = 500_000;

/// Runs `job` with stack to spare.
pub fn with_stack<T>(job: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 8 << 20, job)
}

pub struct Run<'a> {
    pub instance: &'a Instance,
    pub at: At<'a>,
    /// Whether this repeats an earlier evaluation, whose effects must not happen again.
    pub(super) repeating: Cell<bool>,
    depth: Cell<u32>,
    clock: Cell<Stamp>,
    /// The states that the innermost value to be cached has read so far.
    pub(super) reads: Cell<Reads>,
    /// During an attempt that may be given up, the largest lazy set worth going through.
    pub(super) patience: Cell<Option<u64>>,
    /// How many results have been handed on by a loop.
    rounds: Cell<u32>,
    /// How many attempts have failed.
    pub(super) failures: Cell<u64>,
    pub(super) ranges: RefCell<HashMap<usize, Range>>,
    /// The caches of definitions without parameters, by the address of their bodies.
    pub(super) definitions: RefCell<HashMap<usize, Rc<Cache>>>,
}

/// Evaluates expressions with unprimed variables in `current` and primed ones in `next`.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) current: View<'a>,
    pub(super) next: View<'a>,
    /// Whether `current` is the next state, because of a prime further out.
    pub(super) primed: bool,
}

impl<'a> Run<'a> {
    pub fn new(instance: &'a Instance, at: At<'a>) -> Run<'a> {
        Run {
            instance,
            at,
            repeating: Cell::new(false),
            depth: Cell::new(0),
            clock: Cell::new(0),
            reads: Cell::default(),
            patience: Cell::new(None),
            rounds: Cell::new(0),
            failures: Cell::new(0),
            ranges: RefCell::default(),
            definitions: RefCell::default(),
        }
    }

    pub fn evaluator(&'a self) -> Evaluator<'a> {
        let view = |state: Option<_>| state.map_or(View::Absent, |state| View::Whole(state, self.stamp()));
        Evaluator { run: self, current: view(self.at.state), next: view(self.at.next), primed: false }
    }

    pub(super) fn stamp(&self) -> Stamp {
        self.clock.set(self.clock.get() + 1);
        self.clock.get()
    }

    /// Takes a result that a loop may build on. Unlike recursion, a loop could nest values without bound.
    pub(super) fn round(&self, result: Value) -> Result<Value> {
        let rounds = self.rounds.get().wrapping_add(1);
        self.rounds.set(rounds);
        // A round may add many levels, so the first looks come early.
        if rounds.is_multiple_of(1 << 16) || rounds >= 1 << 10 && rounds.is_power_of_two() {
            check_nesting(&result)?;
        }
        Ok(result)
    }

    pub(super) fn note(&self, reads: Reads) {
        self.reads.set(self.reads.get().and(reads));
    }

    /// Runs `job`, and says what it read without noting that.
    pub(super) fn watch<T>(&self, job: impl FnOnce() -> T) -> (T, Reads) {
        let before = self.reads.take();
        let result = job();
        (result, self.reads.replace(before))
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn model(&self) -> &'a Model {
        self.run.instance.model()
    }

    /// Does work on `expr` one level deeper, and gives its faults that place.
    #[inline]
    pub(super) fn within<T>(&self, expr: &Expr, env: &Env, job: impl FnOnce() -> Result<T>) -> Result<T> {
        self.deeper(job).map_err(|fault| self.place(fault, expr, env))
    }

    /// All recursion passes through here.
    #[inline]
    pub(super) fn deeper<T>(&self, job: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.run.instance.cancelled.load(Ordering::Relaxed) {
            return Err(Fault::because(Cause::GivenUp, "the evaluation was cancelled"));
        }
        let depth = self.run.depth.get();
        self.run.depth.set(depth + 1);
        let result = if depth.is_multiple_of(8) { checked(depth, job) } else { job() };
        self.run.depth.set(depth);
        result
    }

    /// The variable's value, unless its state is still being built.
    pub(super) fn stored(&self, variable: VariableId) -> Option<&'a Value> {
        self.run.note(Reads { current: true, next: false });
        self.current.whole()?.get(variable.index())
    }

    pub(super) fn variable(&self, variable: VariableId) -> Result<Value> {
        self.run.note(Reads { current: true, next: false });
        self.current.get(variable).ok_or_else(|| self.unreadable(variable))
    }

    #[cold]
    fn unreadable(&self, variable: VariableId) -> Fault {
        let name = format!("{}{}", self.model()[variable].name, if self.primed { "'" } else { "" });
        match self.current {
            View::Partial(_) => Fault::because(Cause::Unassigned, format!("`{name}` is used before it has a value"))
                .help(format!(
                    "conjuncts are evaluated in order, so `{name} = ...` or `{name} \\in ...` must come first"
                )),
            _ if self.primed => Fault::new(format!("`{name}` has no value here, where there is no next state")),
            _ => Fault::new(format!("the variable `{name}` has no value here, where a constant is needed")),
        }
    }

    /// Runs `job` under a prime.
    pub(super) fn in_next<T>(&self, job: impl FnOnce(&Evaluator) -> T) -> T {
        let primed = Evaluator { run: self.run, current: self.next, next: View::Absent, primed: true };
        let (result, reads) = self.run.watch(|| job(&primed));
        self.run.note(Reads { current: false, next: reads.current });
        result
    }
}

#[inline(never)]
fn checked<T>(depth: u32, job: impl FnOnce() -> Result<T>) -> Result<T> {
    if depth >= MAX_DEPTH {
        let text = format!("evaluation is nested more than {MAX_DEPTH} levels deep");
        return Err(Fault::because(Cause::GivenUp, text).help("does this recursion reach its base case?"));
    }
    // A deep recursion can build deep values, and comparing or dropping those takes stack too. It is only reserved.
    if depth < 1024 { with_stack(job) } else { stacker::maybe_grow(64 << 20, 256 << 20, job) }
}
