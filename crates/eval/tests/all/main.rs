//! Tests of the evaluator, on models written in TLA+.

mod errors;
mod explanations;
mod expressions;
mod laws;
mod levels;
mod library;
mod outside;
mod steps;
mod support;
