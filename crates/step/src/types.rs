//! Types. That of an expression is the set of values that it can be seen to have, so many range checks fall away.

use std::fmt;

use throng_model::{Expr, Op, Span, Symbol, Type, Value};

/// How many values a type may have if they are to be listed.
pub const LISTING_LIMIT: i64 = 10_000;

#[derive(Clone, PartialEq)]
pub enum Ty {
    Bool,
    Int,
    Range(i64, i64),
    Enumeration(Vec<Symbol>),
    Array(Box<Ty>, Box<Ty>),
    /// After an error. It fits everything.
    Unknown,
}

impl Ty {
    pub fn of(value: &Value) -> Ty {
        match value {
            Value::Int(number) => Ty::Range(*number, *number),
            Value::Atom(name) => Ty::Enumeration(vec![name.clone()]),
            _ => Ty::Bool,
        }
    }

    /// Whether values of the two can be compared.
    pub fn fits(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Unknown, _) | (_, Ty::Unknown) | (Ty::Bool, Ty::Bool) => true,
            (Ty::Int | Ty::Range(..), Ty::Int | Ty::Range(..)) => true,
            (Ty::Enumeration(a), Ty::Enumeration(b)) => a.iter().any(|name| b.contains(name)),
            (Ty::Array(i, a), Ty::Array(j, b)) => i.includes(j) && j.includes(i) && a.fits(b),
            _ => false,
        }
    }

    /// Whether every value of `other`, which fits, is one of these.
    pub fn includes(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Range(low, high), Ty::Range(from, to)) => low <= from && to <= high,
            (Ty::Range(..), Ty::Int) => false,
            (Ty::Enumeration(all), Ty::Enumeration(some)) => some.iter().all(|name| all.contains(name)),
            (Ty::Array(_, a), Ty::Array(_, b)) => a.includes(b),
            _ => self.fits(other),
        }
    }

    /// Its values, if it is no array and they are few enough.
    pub fn values(&self) -> Option<Vec<Value>> {
        match self {
            Ty::Bool => Some([false, true].map(Value::Bool).into()),
            Ty::Range(low, high) if high.saturating_sub(*low) < LISTING_LIMIT => {
                Some((*low..=*high).map(Value::Int).collect())
            }
            Ty::Enumeration(names) => Some(names.iter().cloned().map(Value::Atom).collect()),
            Ty::Unknown => Some(Vec::new()),
            _ => None,
        }
    }

    /// How many scalars a value holds.
    pub fn cells(&self) -> usize {
        match self {
            Ty::Array(index, cell) => index.values().map_or(usize::MAX, |keys| keys.len()).saturating_mul(cell.cells()),
            _ => 1,
        }
    }

    pub fn is_unbounded(&self) -> bool {
        if let Ty::Array(_, cell) = self { cell.is_unbounded() } else { *self == Ty::Int }
    }

    pub fn declared(&self, span: Span) -> Type {
        match self {
            Ty::Bool => Type::Bool,
            Ty::Int | Ty::Unknown => Type::Int,
            Ty::Range(low, high) => Type::Range(Expr::int(*low, span), Expr::int(*high, span)),
            Ty::Enumeration(names) => Type::Enumeration(names.clone()),
            Ty::Array(index, cell) => Type::Array(vec![index.declared(span)], cell.declared(span).into()),
        }
    }

    /// The type of an arithmetic result. It has one value only if the operation cannot fail.
    pub fn arithmetic(op: Op, left: &Ty, right: &Ty) -> Ty {
        let corners = |apply: fn(i64, i64) -> Option<i64>| {
            let (&Ty::Range(a, b), &Ty::Range(c, d)) = (left, right) else { return None };
            let all = [apply(a, c)?, apply(a, d)?, apply(b, c)?, apply(b, d)?];
            Some(Ty::Range(all.into_iter().min()?, all.into_iter().max()?))
        };
        let range = match (op, left, right) {
            (_, Ty::Unknown, _) | (_, _, Ty::Unknown) => Some(Ty::Unknown),
            (Op::Add, ..) => corners(i64::checked_add),
            (Op::Subtract, ..) => corners(i64::checked_sub),
            (Op::Multiply, ..) => corners(i64::checked_mul),
            (Op::Divide, _, Ty::Range(1.., _)) => corners(i64::checked_div_euclid),
            (Op::Modulo, Ty::Range(a, b), Ty::Range(c @ 1.., d)) if a == b && c == d => {
                corners(i64::checked_rem_euclid)
            }
            (Op::Modulo, _, Ty::Range(1.., most)) => Some(Ty::Range(0, most - 1)),
            _ => None,
        };
        range.unwrap_or(Ty::Int)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Bool => f.write_str("bool"),
            Ty::Int => f.write_str("int"),
            Ty::Range(low, high) => write!(f, "[{low}..{high}]"),
            Ty::Enumeration(names) => {
                write!(f, "{{{}}}", names.iter().map(Symbol::as_str).collect::<Vec<_>>().join(", "))
            }
            Ty::Array(index, cell) => write!(f, "array {index} of {cell}"),
            Ty::Unknown => f.write_str("?"),
        }
    }
}
