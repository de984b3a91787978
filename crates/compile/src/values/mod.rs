//! Interned values, and the operators on them.
//!
//! An operator here answers `None` whenever it is not sure of the result; the reference evaluator then decides.

mod convert;
mod enumerate;
mod functions;
mod handle;
mod heap;
mod nesting;
mod operations;
mod sets;
mod skeleton;

pub use convert::Universe;
pub use handle::Handle;
pub use heap::{Disk, Form, Heap, Node, map_over};
pub use operations::{Binary, Operations, Primitive};
pub use sets::Lazy;

/// The items of a value under construction.
pub type Items = smallvec::SmallVec<[Handle; 32]>;
