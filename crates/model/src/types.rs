//! Declared types, for the languages that have them.

use crate::{Expr, Kind, Op, ParameterId, Span, Symbol, Value};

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

impl Type {
    /// The set of its values.
    pub fn members(&self, span: Span) -> Expr {
        match self {
            Type::Bool => Expr::literal(Value::set([false, true].map(Value::Bool)), span),
            Type::Int => Expr::op(Op::Integers, [], span),
            Type::Real => Expr::op(Op::Reals, [], span),
            Type::Range(low, high) => Expr::op(Op::Interval, [low.clone(), high.clone()], span),
            Type::Enumeration(atoms) => Expr::literal(Value::set(atoms.iter().cloned().map(Value::Atom)), span),
            Type::Member(set) => Expr::new(Kind::Parameter(*set), span),
            Type::Array(indices, cell) => {
                Expr::op(Op::Functions, [Type::keys(indices, span), cell.members(span)], span)
            }
        }
    }

    /// The keys of an array with these index types.
    pub fn keys(indices: &[Type], span: Span) -> Expr {
        match indices {
            [only] => only.members(span),
            _ => Expr::op(Op::Product, indices.iter().map(|index| index.members(span)), span),
        }
    }
}
