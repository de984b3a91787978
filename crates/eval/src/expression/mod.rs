//! Walking expressions.
//!
//! No value holds an expression, so every environment lives on the stack. What cannot be a value, such as a filter of
//! `Nat` or a function on it, is used through its expression: see `membership` and `points`.

mod binders;
mod cache;
mod constants;
mod context;
mod env;
mod explain;
mod membership;
mod names;
mod points;
mod ranges;
mod run;
mod states;
mod steps;
mod value;

pub(crate) use constants::Constants;
pub(crate) use env::Env;
pub use run::MAX_DEPTH;
pub(crate) use run::{Evaluator, Run, with_stack};
