//! The modules Bitwise, Combinatorics, DyadicRationals and Statistics, and `atoi`.

use throng_model::{Native, Rational64, Value};

use super::Call;
use crate::error::Result;
use crate::values::{Access, overflow};

pub fn bitwise(call: &Call) -> Result<Value> {
    let first = call.int(0)?;
    Ok(Value::Int(match call.native {
        Native::BitAnd => first & call.int(1)?,
        Native::BitOr => first | call.int(1)?,
        Native::BitXor => first ^ call.int(1)?,
        _ if first < 0 => return Err(call.misused(0, "a natural number")),
        // Flips the bits up to the highest that is set.
        Native::BitNot => first ^ (i64::MAX >> (first.leading_zeros() - 1)),
        _ => first >> call.operand(1)?.natural()?.min(63),
    }))
}

pub fn parse(call: &Call) -> Result<Value> {
    call.operand(0)?.text()?.parse().map(Value::Int).map_err(|_| call.misused(0, "a string that spells an integer"))
}

pub fn factorial(call: &Call) -> Result<Value> {
    let count = call.operand(0)?.natural()? as i64;
    (1..=count)
        .try_fold(1, i64::checked_mul)
        .map(Value::Int)
        .ok_or_else(|| overflow(format_args!("factorial[{count}]")))
}

pub fn binomial(call: &Call) -> Result<Value> {
    let (all, chosen) = (call.operand(0)?.natural()? as i128, call.operand(1)?.natural()? as i128);
    let widen = |ways: i64, step: i128| i64::try_from(i128::from(ways) * (all - step) / (step + 1)).ok();
    let ways = (0..chosen.min(all - chosen)).try_fold(i64::from(chosen <= all), widen);
    ways.map(Value::Int).ok_or_else(|| overflow(format_args!("choose({all}, {chosen})")))
}

pub fn reduce(call: &Call) -> Result<Value> {
    let fraction = call.operand(0)?;
    let (numerator, denominator) = (call.field(&fraction, "num")?.int()?, call.field(&fraction, "den")?.int()?);
    if denominator <= 0 {
        return Err(call.misused(0, "a fraction with a positive denominator"));
    }
    let (numerator, denominator) = Rational64::new(numerator, denominator).into_raw();
    Ok(call.record([("num", Value::Int(numerator)), ("den", Value::Int(denominator))]))
}

/// Whether Pearson's test, at the given significance, accepts that the observed counts follow the expected ones.
pub fn chi_square(call: &Call) -> Result<Value> {
    let counts = |index| -> Result<Vec<f64>> {
        call.operand(index)?.function()?.values.iter().map(|count| Ok(count.natural()? as f64)).collect()
    };
    let (expected, observed) = (counts(0)?, counts(1)?);
    let significance: f64 = call.operand(2)?.text()?.parse().map_err(|_| call.misused(2, "a number in a string"))?;
    if expected.len() < 2 || expected.len() != observed.len() || expected.contains(&0.0) {
        return Err(call.misused(0, "two or more positive counts, one for each observed count"));
    }
    let scale = observed.iter().sum::<f64>() / expected.iter().sum::<f64>();
    let terms = expected.iter().zip(&observed).map(|(due, seen)| (seen - due * scale).powi(2) / (due * scale));
    Ok(Value::Bool(chi_square_tail(expected.len() - 1, terms.sum()) >= significance))
}

/// The chance of a statistic this large or larger, by the series of the incomplete gamma function.
fn chi_square_tail(freedom: usize, statistic: f64) -> f64 {
    let (shape, x) = (freedom as f64 / 2.0, statistic / 2.0);
    if x > 10.0 * shape + 1000.0 {
        return 0.0;
    }
    let half_factorial = if freedom % 2 == 1 { std::f64::consts::PI.sqrt().ln() } else { 0.0 };
    let log_factorial =
        half_factorial + (1..=freedom).rev().step_by(2).map(|twice| (twice as f64 / 2.0).ln()).sum::<f64>();
    let mut log_term = shape * x.ln() - x - log_factorial;
    let mut below = 0.0;
    for step in 1..2 * x as u64 + 200 {
        below += log_term.exp();
        log_term += (x / (shape + step as f64)).ln();
    }
    1.0 - below
}
