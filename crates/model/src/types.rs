//! Declared types, for the languages that have them.

use crate::{Expr, ParameterId, Symbol};

/// A fact about every value that a variable or parameter takes.
#[derive(Clone, Debug)]
pub enum Type {
    Bool,
    Int,
    Real,
    /// The integers between two constant bounds, inclusive.
    Range(Expr, Expr),
    /// These atoms.
    Enumeration(Vec<Symbol>),
    /// The members of a set-valued parameter, such as the processes.
    Member(ParameterId),
    /// A total function; with several index types, its keys are tuples.
    Array(Vec<Type>, Box<Type>),
}
