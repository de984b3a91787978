//! The core operators. Each is a pure function of its operands' values, which are evaluated left to right.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    Not,
    Equivalent,
    /// `a # b` is `Not(Equal(a, b))`.
    Equal,

    Add,
    Subtract,
    Multiply,
    /// Rounds down.
    Divide,
    /// Lies in `0..divisor - 1`.
    Modulo,
    Power,
    Negate,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,

    /// `{a, b, ...}`.
    SetOf,
    /// `a \notin s` is `Not(In(a, s))`.
    In,
    SubsetEq,
    Union,
    Intersection,
    Difference,
    /// `UNION s`.
    BigUnion,
    Cardinality,
    IsFiniteSet,
    Interval,
    /// `SUBSET s`.
    Subsets,
    /// `[domain -> range]`.
    Functions,
    /// `[a : S, b : T]`; the operands alternate between field names (strings) and sets.
    Records,
    /// `S \X T \X ...`.
    Product,
    Sequences,
    Naturals,
    Integers,
    Reals,
    Strings,

    /// `<<a, b, ...>>`.
    Tuple,
    /// `[a |-> x, b |-> y]`; the operands alternate between field names (strings) and values.
    Record,
    /// `f[x]`. `r.a` applies `r` to a string, and `f[x, y]` applies `f` to a tuple.
    Apply,
    Domain,
    /// `key :> value`.
    Maplet,
    /// `f @@ g`, where `f` wins.
    Merge,

    Length,
    Head,
    Tail,
    Append,
    Concatenate,
    SubSequence,
}
