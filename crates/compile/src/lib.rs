//! Compiles an instance to native code over packed states.
//!
//! `specialise` turns expressions into `terms` over interned `values`. `layout` learns how to pack states, `plan`
//! places the terms on a layout, `code` writes register code for them, and `run` interprets or compiles that.
//!
//! The invariant: compiled code gives the reference evaluator's answer or none. Whenever it meets an error, a value
//! that does not fit, or a construct that it does not cover, the [`Worker`] asks the reference evaluator instead.

mod code;
mod constants;
mod layout;
mod machine;
mod plan;
mod portable;
mod run;
mod sample;
mod specialise;
mod steps;
mod symmetry;
mod terms;
mod values;
mod worker;

pub use constants::true_prefix;
pub use layout::Migration;
pub use machine::{Machine, Options, Tier};
pub use portable::{Exporter, Importer, Malformed, export_state, import_state};
pub use steps::Steps;
pub use values::Disk;
pub use worker::{Stop, Worker};

/// Runs one level of a recursion whose depth the model decides.
#[inline]
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, work)
}
