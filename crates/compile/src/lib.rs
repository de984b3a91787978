//! Compiles an instance to native code over packed states.
//!
//! `specialise` turns expressions into `terms` over interned `values`. `layout` learns how to pack states, `plan`
//! places the terms on a layout, `code` writes register code for them, and `run` interprets or compiles that.
//!
//! The invariant: compiled code gives the reference evaluator's answer or none. Whenever it meets an error, a value
//! that does not fit, or a construct that it does not cover, the [`Worker`] asks the reference evaluator instead.

mod bits;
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
pub use machine::{Machine, Options, TOO_DEEP, Tier};
pub use portable::{Exporter, Importer, Malformed, export_state, import_state};
pub use steps::Steps;
pub use values::{Disk, map_over};
pub use worker::{Stop, Worker};

/// Adds a word to a hash.
#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// Runs one level of a recursion whose depth the model decides.
#[inline]
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, work)
}
