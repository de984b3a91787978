//! Tests of the binary, as a user runs it.

mod check;
mod cubicle;
mod docs;
mod eval;
mod exports;
mod inputs;
mod process;
mod sandbox;
mod tlc;
