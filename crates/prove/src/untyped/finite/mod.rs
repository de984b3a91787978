//! Finite instances of a typed system, in a SAT solver: each sort gets a size, and the integers a window.
//!
//! Nothing here is trusted. It finds states to learn from, and runs that the reference evaluator then replays.

mod circuit;
mod ground;
mod instance;
mod runs;
mod universe;
mod world;

pub use ground::Ground;
pub use instance::{Instance, Verdict};
pub use runs::Runs;
pub use universe::{Universe, size_lists};
pub use world::{Evaluator, Structure, World};
