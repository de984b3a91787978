//! The model that every front end builds and every engine reads.
//!
//! This crate knows no input language and no engine, and does no I/O.

mod build;
mod control;
mod diagnostic;
mod display;
mod expr;
mod level;
mod mesh;
mod model;
mod native;
mod notation;
mod op;
mod outcome;
mod reflect;
mod source;
mod symbol;
mod types;
mod value;

pub use control::*;
pub use diagnostic::*;
pub use display::is_field_name;
pub use expr::*;
pub use level::*;
pub use mesh::*;
pub use model::*;
pub use native::*;
pub use notation::*;
pub use op::*;
pub use outcome::*;
pub use source::*;
pub use symbol::*;
pub use types::*;
pub use value::*;
