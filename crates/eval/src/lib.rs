//! The reference evaluator: plain, complete, and the definition of what a model means.
//!
//! `values` holds the operators on values, `expression` walks expressions and generates steps, and `natives` holds the
//! library operators. An [`Instance`] ties them to one model.

mod error;
mod expression;
mod host;
mod instance;
mod level;
mod natives;
mod relation;
mod values;

pub use error::{Brief, Error, Fault};
pub use expression::MAX_DEPTH;
pub use host::{Finished, Host, Quiet};
pub use instance::{At, Instance, Settings};
pub use level::{Level, Levels};
pub use natives::{Operand, to_binary};
pub use values::{MAX_NESTING, MAX_SET_SIZE, Members, apply, compare, contains, equal, members, set_of, settle};
