//! The reference evaluator is the oracle: every tier must agree with it.

mod agreement;
mod constructs;
mod generate;
mod generated;
