//! Text to syntax trees. Nothing here knows what a name means.

pub mod ast;
mod brackets;
mod expression;
pub mod lexer;
pub mod operators;
mod parser;
mod proof;
mod reference;
mod unit;

pub use parser::{Parsed, Parser};
