//! Values in TLA+ syntax, as TLC prints them.

use std::fmt::{Display, Formatter, Result, Write};

use crate::{Function, LazySet, Set, Value};

/// ```
/// use throng_model::Value;
/// let function = Value::function([(Value::Int(0), Value::tuple([Value::Bool(true), Value::set([])]))]);
/// assert_eq!(function.to_string(), "(0 :> <<TRUE, {}>>)");
/// ```
impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Value::Atom(name) => name.fmt(f),
            Value::Bool(truth) => f.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Value::Int(number) => number.fmt(f),
            Value::Real(number) => number.fmt(f),
            Value::Str(text) => quote(f, text.as_str()),
            Value::Set(set) => set.fmt(f),
            Value::Function(function) => function.fmt(f),
            Value::Lazy(set) => set.fmt(f),
        }
    }
}

impl Display for Set {
    fn fmt(&self, f: &mut Formatter) -> Result {
        list(f, ["{", ", ", "}"], self.iter(), |f, member| member.fmt(f))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if self.is_sequence() {
            list(f, ["<<", ", ", ">>"], &self.values, |f, item| item.fmt(f))
        } else if self.domain.iter().all(|key| matches!(key, Value::Str(name) if is_field_name(name.as_str()))) {
            fields(f, self, " |-> ")
        } else {
            list(f, ["(", " @@ ", ")"], self.pairs(), |f, (key, value)| write!(f, "{key} :> {value}"))
        }
    }
}

impl Display for LazySet {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            LazySet::Naturals => f.write_str("Nat"),
            LazySet::Integers => f.write_str("Int"),
            LazySet::Reals => f.write_str("Real"),
            LazySet::Strings => f.write_str("STRING"),
            LazySet::Anything => f.write_str("ANY"),
            LazySet::Interval(low, high) if low > high => f.write_str("{}"),
            LazySet::Interval(low, high) => write!(f, "{low}..{high}"),
            LazySet::Subsets(base) => write!(f, "SUBSET {}", Operand(base)),
            LazySet::Sequences(base) => write!(f, "Seq({base})"),
            LazySet::Functions(domain, range) => write!(f, "[{domain} -> {range}]"),
            LazySet::Product(sets) if sets.is_record() => fields(f, sets, ": "),
            LazySet::Product(sets) => list(f, ["(", " \\X ", ")"], &sets.values, |f, set| Operand(set).fmt(f)),
            LazySet::Union(a, b) => write!(f, "{} \\cup {}", Operand(a), Operand(b)),
            LazySet::Intersection(a, b) => write!(f, "{} \\cap {}", Operand(a), Operand(b)),
            LazySet::Difference(a, b) => write!(f, "{} \\ {}", Operand(a), Operand(b)),
        }
    }
}

/// Whether `name` can stand before `|->`.
pub fn is_field_name(name: &str) -> bool {
    name.chars().all(|c| c == '_' || c.is_alphanumeric())
        && name.chars().any(char::is_alphabetic)
        && !["WF_", "SF_"].iter().any(|prefix| name.len() > prefix.len() && name.starts_with(prefix))
}

/// A set, in parentheses if an operator beside it could take it apart.
struct Operand<'a>(&'a Value);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        use LazySet::{Difference, Intersection, Interval, Subsets, Union};
        match self.0 {
            Value::Lazy(set)
                if matches!(**set, Interval(..) | Subsets(_) | Union(..) | Intersection(..) | Difference(..)) =>
            {
                write!(f, "({set})")
            }
            other => other.fmt(f),
        }
    }
}

fn fields(f: &mut Formatter, record: &Function, arrow: &str) -> Result {
    list(f, ["[", ", ", "]"], record.pairs(), |f, (key, value)| match key {
        Value::Str(name) => write!(f, "{name}{arrow}{value}"),
        other => write!(f, "{other}{arrow}{value}"),
    })
}

fn list<T>(
    f: &mut Formatter,
    [open, separator, close]: [&str; 3],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Formatter, T) -> Result,
) -> Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index == 0 { "" } else { separator })?;
        write(f, item)?;
    }
    f.write_str(close)
}

fn quote(f: &mut Formatter, text: &str) -> Result {
    f.write_char('"')?;
    for character in text.chars() {
        match character {
            '"' => f.write_str("\\\"")?,
            '\\' => f.write_str("\\\\")?,
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            '\x0c' => f.write_str("\\f")?,
            other => f.write_char(other)?,
        }
    }
    f.write_char('"')
}
