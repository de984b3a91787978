//! Tests of the binary, as a user runs it.

mod check;
mod checkpoints;
mod chromium;
mod cluster;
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
