//! Exact arithmetic on 64-bit integers and on fractions of them.

use std::cmp::Ordering;
use std::sync::Arc;

use num_traits::{CheckedAdd, CheckedMul, CheckedSub};
use throng_model::{Op, Rational64, Value};

use super::Access;
use crate::error::{Fault, Result};

pub fn calculate(op: Op, a: &Value, b: &Value) -> Result<Value> {
    let result = match (op, a, b) {
        (_, Value::Int(a), Value::Int(b)) => on_integers(op, *a, *b)?.map(Value::Int),
        (Op::Add, ..) => real(a)?.checked_add(&real(b)?).map(from_real),
        (Op::Subtract, ..) => real(a)?.checked_sub(&real(b)?).map(from_real),
        (Op::Multiply, ..) => real(a)?.checked_mul(&real(b)?).map(from_real),
        _ => on_integers(op, a.int()?, b.int()?)?.map(Value::Int),
    };
    result.ok_or_else(|| overflow(format_args!("{a} {} {b}", spelling(op))))
}

pub fn order(a: &Value, b: &Value) -> Result<Ordering> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        _ => Ok(real(a)?.cmp(&real(b)?)),
    }
}

#[cold]
pub fn overflow(what: impl std::fmt::Display) -> Fault {
    Fault::new(format!("overflow: {what} does not fit in 64 bits"))
}

/// `None` is an overflow.
fn on_integers(op: Op, a: i64, b: i64) -> Result<Option<i64>> {
    let undefined = |why| Err(Fault::new(format!("{a} {} {b} is undefined: {why}", spelling(op))));
    Ok(match op {
        Op::Add => a.checked_add(b),
        Op::Subtract => a.checked_sub(b),
        Op::Multiply => a.checked_mul(b),
        Op::Divide if b == 0 => return undefined("division by zero"),
        Op::Divide => a.checked_div(b).map(|quotient| quotient - i64::from(a % b != 0 && (a < 0) != (b < 0))),
        Op::Modulo if b <= 0 => return undefined("the divisor must be positive"),
        Op::Modulo => Some(a.rem_euclid(b)),
        _ if b < 0 => return undefined("the exponent must be a natural number"),
        _ if a == 0 && b == 0 => return undefined("base and exponent are both zero"),
        // Past 64, only the exponent's parity matters to a power that fits.
        _ => a.checked_pow(b.min(64 + b % 2) as u32),
    })
}

fn spelling(op: Op) -> &'static str {
    match op {
        Op::Add => "+",
        Op::Subtract => "-",
        Op::Multiply => "*",
        Op::Divide => "\\div",
        Op::Modulo => "%",
        _ => "^",
    }
}

fn real(value: &Value) -> Result<Rational64> {
    match value {
        Value::Real(number) => Ok(**number),
        Value::Int(number) => Ok(Rational64::from_integer(*number)),
        _ => Err(Fault::expected("a number", value)),
    }
}

fn from_real(number: Rational64) -> Value {
    Value::Real(Arc::new(number))
}
