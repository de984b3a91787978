//! SMT-LIB: printing terms, and talking to Z3.

mod locate;
mod printer;
mod process;
mod sexp;
mod solver;

pub use printer::{Printer, comment, identifier};
pub use process::Process;
#[cfg(target_os = "linux")]
pub use process::die_with_parent;
pub use sexp::Sexp;
pub use solver::{Answer, Solver};
