//! Values. Each finite value has exactly one form, so `==` is mathematical equality.

use std::cmp::Ordering;
use std::sync::Arc;

pub use num_rational::Rational64;

use crate::Symbol;

/// One value for each variable, in the order of `Model::variables`.
pub type State = Vec<Value>;

/// A value of any of the input languages. Tuples, sequences, records and arrays are all functions.
///
/// `Ord` is total, and is the order in which sets are enumerated: sets by size first, functions by domain first.
///
/// ```
/// use throng_model::Value;
/// let pairs = [(2, 8), (1, 7)].map(|(key, value)| (Value::Int(key), Value::Int(value)));
/// assert_eq!(Value::function(pairs), Value::tuple([Value::Int(7), Value::Int(8)]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// A model value or a member of an enumeration. It equals itself alone, and unless it has a
    /// [type](Symbol::atom_type) it can be compared with anything.
    Atom(Symbol),
    Bool(bool),
    Int(i64),
    Real(Arc<Rational64>),
    Str(Symbol),
    Set(Set),
    Function(Arc<Function>),
    /// A set that has not been enumerated. Inside another value or a state, it is one that cannot be.
    Lazy(Arc<LazySet>),
}

/// A finite set, sorted and without duplicates.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(Arc<[Value]>);

/// A function on a finite domain; `values[i]` belongs to `domain[i]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Function {
    pub domain: Set,
    pub values: Box<[Value]>,
}

/// A set given by its construction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LazySet {
    Naturals,
    Integers,
    Reals,
    Strings,
    /// TLC's `Any`, which contains every value.
    Anything,
    Interval(i64, i64),
    Subsets(Value),
    Sequences(Value),
    /// `[domain -> range]`.
    Functions(Value, Value),
    /// The functions that take each key into its own set: sets of records and Cartesian products.
    Product(Arc<Function>),
    Union(Value, Value),
    Intersection(Value, Value),
    Difference(Value, Value),
}

impl Value {
    pub fn set(members: impl IntoIterator<Item = Value>) -> Value {
        Value::Set(members.into_iter().collect())
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        let values: Box<[Value]> = items.into_iter().collect();
        let domain = Set::one_to(values.len());
        Value::Function(Arc::new(Function { domain, values }))
    }

    /// The function with these pairs. Of two pairs with one key, the first counts.
    pub fn function(pairs: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs.dedup_by(|a, b| a.0 == b.0);
        let (keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        Value::Function(Arc::new(Function { domain: Set::from_sorted(keys), values: values.into() }))
    }
}

impl Set {
    /// `members` must be strictly ascending.
    pub fn from_sorted(members: impl IntoIterator<Item = Value>) -> Set {
        Set(members.into_iter().collect())
    }

    /// `1..length`. Short ones are shared, since every tuple needs one.
    pub fn one_to(length: usize) -> Set {
        fn build(length: usize) -> Set {
            Set::from_sorted((0..length).map(|at| Value::Int(at as i64 + 1)))
        }
        thread_local!(static SHORT: [Set; 33] = std::array::from_fn(build));
        SHORT.with(|short| short.get(length).cloned()).unwrap_or_else(|| build(length))
    }
}

impl FromIterator<Value> for Set {
    fn from_iter<I: IntoIterator<Item = Value>>(members: I) -> Set {
        let mut members: Vec<_> = members.into_iter().collect();
        members.sort();
        members.dedup();
        Set(members.into())
    }
}

impl std::ops::Deref for Set {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl Ord for Set {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        self.len().cmp(&other.len()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Set {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Function {
    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.position(key).map(|at| &self.values[at])
    }

    /// The index of `key` in the domain.
    pub fn position(&self, key: &Value) -> Option<usize> {
        // Most integer domains have no gaps.
        if let (Value::Int(key), Some(Value::Int(first))) = (key, self.domain.first()) {
            let at = key.wrapping_sub(*first) as usize;
            if matches!(self.domain.get(at), Some(Value::Int(found)) if found == key) {
                return Some(at);
            }
        }
        self.domain.binary_search(key).ok()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.domain.iter().zip(&self.values)
    }

    /// Whether the domain is `1..n`.
    pub fn is_sequence(&self) -> bool {
        let length = self.domain.len() as i64;
        length == 0 || (self.domain[0] == Value::Int(1) && self.domain.last() == Some(&Value::Int(length)))
    }

    /// Whether the domain is a non-empty set of strings.
    pub fn is_record(&self) -> bool {
        matches!((self.domain.first(), self.domain.last()), (Some(Value::Str(_)), Some(Value::Str(_))))
    }
}
