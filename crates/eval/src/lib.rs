//! The reference evaluator, which defines what a model means.
