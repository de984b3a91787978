//! The core operators on values.

mod access;
mod arithmetic;
mod compare;
mod culprit;
mod enumerate;
mod functions;
mod nesting;
mod sets;
mod size;

use throng_model::{LazySet, Op, Symbols, Value};

pub(crate) use access::Access;
pub(crate) use arithmetic::overflow;
pub use compare::{compare, equal};
pub(crate) use culprit::culprit;
pub(crate) use enumerate::{Combinations, check_size};
pub use enumerate::{MAX_SET_SIZE, Members, members, settle};
pub(crate) use functions::{function_on, index, outside_domain};
pub use nesting::MAX_NESTING;
pub(crate) use nesting::check_nesting;
pub use sets::{contains, set_of};
pub(crate) use sets::{is_function_of, is_sequence_of, is_subset_of, lazy, product, select};
pub(crate) use size::{Size, size};

use crate::error::{Fault, Result};

/// Applies a core operator. The result may be a lazy set.
///
/// ```
/// use throng_model::{Op, Symbols, Value};
/// let apply = |op, operands: &[Value]| throng_eval::apply(op, operands, &Symbols::default());
/// assert_eq!(apply(Op::Divide, &[Value::Int(-7), Value::Int(2)]).unwrap(), Value::Int(-4));
/// assert!(apply(Op::Add, &[Value::Int(i64::MAX), Value::Int(1)]).is_err());
/// ```
pub fn apply(op: Op, operands: &[Value], symbols: &Symbols) -> Result<Value> {
    let settled = || operands.iter().cloned().map(settle).collect::<Result<Vec<_>>>();
    Ok(match (op, operands) {
        (Op::Not, [a]) => Value::Bool(!a.bool()?),
        (Op::Equivalent, [a, b]) => Value::Bool(a.bool()? == b.bool()?),
        (Op::Equal, [a, b]) => Value::Bool(equal(a, b)?),

        (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo | Op::Power, [a, b]) => {
            arithmetic::calculate(op, a, b)?
        }
        (Op::Negate, [a]) => arithmetic::calculate(Op::Subtract, &Value::Int(0), a)?,
        (Op::Less, [a, b]) => Value::Bool(arithmetic::order(a, b)?.is_lt()),
        (Op::LessEqual, [a, b]) => Value::Bool(arithmetic::order(a, b)?.is_le()),
        (Op::Greater, [a, b]) => Value::Bool(arithmetic::order(a, b)?.is_gt()),
        (Op::GreaterEqual, [a, b]) => Value::Bool(arithmetic::order(a, b)?.is_ge()),

        (Op::SetOf, _) => Value::Set(set_of(settled()?)?),
        (Op::In, [value, set]) => Value::Bool(contains(set, value)?),
        (Op::SubsetEq, [a, b]) => Value::Bool(sets::is_subset(a, b)?),
        (Op::Union, [a, b]) => sets::union(a, b)?,
        (Op::Intersection, [a, b]) => sets::intersection(a, b)?,
        (Op::Difference, [a, b]) => sets::difference(a, b)?,
        (Op::BigUnion, [sets]) => sets::big_union(sets)?,
        (Op::Cardinality, [set]) => Value::Int(size::cardinality(set)?),
        (Op::IsFiniteSet, [set]) => Value::Bool(size::is_finite(set)?),
        (Op::Interval, [low, high]) => lazy(LazySet::Interval(low.int()?, high.int()?)),
        (Op::Subsets, [set]) => lazy(LazySet::Subsets(set.any_set()?.clone())),
        (Op::Functions, [domain, range]) => {
            lazy(LazySet::Functions(settle(domain.any_set()?.clone())?, range.any_set()?.clone()))
        }
        (Op::Records, _) => product(&functions::record(operands))?,
        (Op::Product, _) => product(&Value::tuple(operands.iter().cloned()))?,
        (Op::Sequences, [set]) => sets::sequences(set)?,
        (Op::Naturals, []) => lazy(LazySet::Naturals),
        (Op::Integers, []) => lazy(LazySet::Integers),
        (Op::Reals, []) => lazy(LazySet::Reals),
        (Op::Strings, []) => lazy(LazySet::Strings),

        (Op::Tuple, _) => Value::tuple(settled()?),
        (Op::Record, _) => functions::record(&settled()?),
        (Op::Apply, [function, key]) => index(function, key)?.clone(),
        (Op::Domain, [function]) => Value::Set(function.function()?.domain.clone()),
        (Op::Maplet, [key, value]) => Value::function([(settle(key.clone())?, settle(value.clone())?)]),
        (Op::Merge, [first, second]) => functions::merge(first, second)?,

        (Op::Length, [sequence]) => functions::length(sequence)?,
        (Op::Head, [sequence]) => functions::head(sequence)?,
        (Op::Tail, [sequence]) => functions::tail(sequence, symbols)?,
        (Op::Append, [sequence, item]) => functions::join(sequence.sequence()?, &[settle(item.clone())?])?,
        (Op::Concatenate, [a, b]) => functions::concatenate(a, b, symbols)?,
        (Op::SubSequence, [sequence, from, to]) => functions::subsequence(sequence, from.int()?, to.int()?, symbols)?,

        _ => return Err(Fault::new(format!("{op:?} cannot take {} operands", operands.len()))),
    })
}
