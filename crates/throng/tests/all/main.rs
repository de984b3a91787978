//! Tests of the binary, as a user runs it.

mod check;
mod chromium;
mod cubicle;
mod docs;
mod eval;
mod exports;
mod inputs;
mod page;
mod process;
mod sandbox;
mod solvers;
mod tlc;
mod tlc_runs;
