//! One worker's way to apply operators to handles, with its cache of results.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::sync::Arc;

use throng_eval::{At, Operand};
use throng_model::{Native, Op, Value};

use super::convert::Converted;
use super::{Form, Handle, Heap, Items, Lazy, Universe};
use crate::symmetry::{self, SortId};

const CACHE_BITS: u32 = 14;

/// A strict, pure operator of the compiled tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Op(Op),
    /// A pure library operator, all of whose operands are values.
    Native(Native),
    /// The function on this domain whose values are the operands.
    Table(Handle),
    /// The members of this set whose operand is true.
    Select(Handle),
    /// A lazy set made of the operands.
    Lazy(Lazy),
    /// Whether a key lies in a function's domain.
    HasKey,
    /// As applying a function, but it gives `Handle::ABSENT` and does not fail.
    Peek,
    /// What was peeked at, provided that it is there.
    Present,
    /// A function with the value at one of its keys replaced.
    Put,
    /// A function, provided that its domain is the second operand.
    Conform,
    /// The form in which a value is stored and compared.
    Settle,
    /// Whether a value lies in the interval of the next two operands.
    Between,
    /// A set, enumerated.
    Members,
    /// See [`symmetry::twins`].
    Twins(SortId),
    /// As a part of an action, it holds in [`symmetry::choice_weight`] ways.
    ChoiceWeight(SortId),
}

/// A primitive of one or two operands, as generated code calls it. A lone operand is passed twice.
pub type Binary = extern "C" fn(&Operations, Handle, Handle) -> Option<Handle>;

impl Primitive {
    /// The direct entry of a frequent primitive.
    pub fn binary(self) -> Option<Binary> {
        macro_rules! entry {
            (|$ops:ident, $a:ident, $b:pat_param| $body:expr) => {{
                extern "C" fn entry($ops: &Operations, $a: Handle, $b: Handle) -> Option<Handle> {
                    $body
                }
                entry
            }};
        }
        macro_rules! arithmetic {
            ($op:ident, |$a:ident, $b:ident| $result:expr) => {
                entry!(|ops, a, b| {
                    let small = a.as_int().zip(b.as_int()).and_then(|($a, $b)| $result);
                    small.or_else(|| ops.by_reference(Op::$op, &[a, b]))
                })
            };
        }
        macro_rules! bitwise {
            ($native:ident, $op:tt) => {
                entry!(|ops, a, b| {
                    let small = a.as_int().zip(b.as_int()).and_then(|(a, b)| Handle::int(a $op b));
                    small.or_else(|| ops.apply(Primitive::Native(Native::$native), &[a, b]))
                })
            };
        }
        Some(match self {
            Primitive::Op(Op::Add) => arithmetic!(Add, |a, b| Handle::int(a + b)),
            Primitive::Op(Op::Subtract) => arithmetic!(Subtract, |a, b| Handle::int(a - b)),
            Primitive::Op(Op::Multiply) => arithmetic!(Multiply, |a, b| Handle::int(a * b)),
            Primitive::Op(Op::Divide) => arithmetic!(Divide, |a, b| (b > 0).then(|| Handle::int(a.div_euclid(b)))?),
            Primitive::Op(Op::Modulo) => arithmetic!(Modulo, |a, b| (b > 0).then(|| Handle::int(a.rem_euclid(b)))?),
            Primitive::Op(Op::Less) => arithmetic!(Less, |a, b| Some(Handle::bool(a < b))),
            Primitive::Op(Op::LessEqual) => arithmetic!(LessEqual, |a, b| Some(Handle::bool(a <= b))),
            Primitive::Native(Native::BitAnd) => bitwise!(BitAnd, &),
            Primitive::Native(Native::BitOr) => bitwise!(BitOr, |),
            Primitive::Native(Native::BitXor) => bitwise!(BitXor, ^),
            Primitive::Op(Op::Equal) => entry!(|ops, a, b| ops.equal(a, b)),
            Primitive::Op(Op::In) => entry!(|ops, a, b| ops.contains(b, a).map(Handle::bool)),
            Primitive::Op(Op::SubsetEq) => entry!(|ops, a, b| ops.is_subset(a, b)),
            Primitive::Op(Op::Union) => entry!(|ops, a, b| ops.union(a, b)),
            Primitive::Op(Op::Intersection) => entry!(|ops, a, b| ops.sift(Op::Intersection, a, b)),
            Primitive::Op(Op::Difference) => entry!(|ops, a, b| ops.sift(Op::Difference, a, b)),
            Primitive::Op(Op::BigUnion) => entry!(|ops, a, _| ops.big_union(a)),
            Primitive::Op(Op::Cardinality) => entry!(|ops, a, _| ops.size(Op::Cardinality, Form::Set, a)),
            Primitive::Op(Op::Interval) => entry!(|ops, a, b| ops.interval(a, b)),
            Primitive::Op(Op::Apply) => entry!(|ops, a, b| ops.lookup(a, b)),
            Primitive::Op(Op::Domain) => entry!(|ops, a, _| Some(ops.pairs(a)?.0)),
            Primitive::Op(Op::Length) => entry!(|ops, a, _| ops.size(Op::Length, Form::Sequence, a)),
            Primitive::Op(Op::Head) => entry!(|ops, a, _| ops.items(Form::Sequence, a)?.first().copied()),
            Primitive::Op(Op::Tail) => entry!(|ops, a, _| ops.tail(a)),
            Primitive::Op(Op::Append) => entry!(|ops, a, b| ops.append(a, b)),
            Primitive::Op(Op::Concatenate) => entry!(|ops, a, b| ops.concatenate(a, b)),
            Primitive::Op(Op::Maplet) => entry!(|ops, a, b| ops.function(ops.sorted_set(&[a])?, &[b])),
            Primitive::Op(Op::Merge) => entry!(|ops, a, b| ops.merge(a, b)),
            Primitive::Peek => entry!(|ops, a, b| ops.peek(a, b)),
            Primitive::Present => entry!(|_ops, a, _| (a != Handle::ABSENT).then_some(a)),
            Primitive::HasKey => entry!(|ops, a, b| ops.has_key(a, b)),
            Primitive::Conform => entry!(|ops, a, b| (ops.pairs(a)?.0 == b).then_some(a)),
            Primitive::Settle => entry!(|ops, a, _| ops.settle(a)),
            Primitive::Members => entry!(|ops, a, _| ops.members(a)),
            _ => return None,
        })
    }
}

/// What else the cache remembers besides the results of an `Op`. A native's number is added to the last.
pub enum Task {
    Settle = 128,
    Members,
    Select,
    Position,
    Peek,
    Indices,
    Skeleton,
    Comparable,
    ComparableWithAll,
    Native = 256,
}

pub struct Operations {
    pub universe: Arc<Universe>,
    /// Direct-mapped: an operator, two operands and the result.
    cache: Box<[Cell<[u32; 4]>; 1 << CACHE_BITS]>,
    pub(super) converted: RefCell<Converted>,
}

impl Operations {
    pub fn new(universe: Arc<Universe>) -> Operations {
        let cache = vec![[0; 4]; 1 << CACHE_BITS].into_iter().map(Cell::new).collect::<Box<[_]>>();
        Operations { universe, cache: cache.try_into().expect("the sizes agree"), converted: RefCell::default() }
    }

    #[inline]
    pub fn heap(&self) -> &Heap {
        &self.universe.heap
    }

    /// The items of a value of the given form.
    #[inline]
    pub fn items(&self, form: Form, value: Handle) -> Option<&[Handle]> {
        self.heap().node(value).filter(|node| node.form == form).map(|node| node.items)
    }

    pub fn apply(&self, primitive: Primitive, operands: &[Handle]) -> Option<Handle> {
        match (primitive, operands) {
            (Primitive::Table(domain), _) => self.function(domain, operands),
            (Primitive::Select(set), _) => self.select(set, operands),
            (Primitive::Lazy(kind), _) => self.checked_lazy(kind, operands),
            (Primitive::Put, &[function, key, value]) => self.put(function, key, value),
            (Primitive::Between, &[value, low, high]) => self.between(value, low, high).map(Handle::bool),
            (Primitive::Twins(sort), &[classes, value]) => symmetry::twins(self, sort, classes, value),
            (Primitive::ChoiceWeight(sort), &[classes, value]) => symmetry::choice_weight(self, sort, classes, value),
            (Primitive::Op(Op::SetOf), _) => self.set(&mut Items::from_slice(operands)),
            (Primitive::Op(Op::SubSequence), &[sequence, from, to]) => self.subsequence(sequence, from, to),
            (Primitive::Native(native), _) => {
                self.cached_if_short(Task::Native as u32 + native as u32, operands, || {
                    let mut values: Vec<_> =
                        operands.iter().map(|&operand| Operand::Value(self.value(operand))).collect();
                    self.handle(&self.universe.instance.native(native, &mut values, At::default()).ok()?)
                })
            }
            _ => match (primitive.binary(), primitive) {
                (Some(entry), _) => entry(self, *operands.first()?, *operands.last()?),
                (None, Primitive::Op(op)) => self.by_reference(op, operands),
                (None, _) => None,
            },
        }
    }

    /// Has the reference evaluator apply the operator.
    #[inline(never)]
    pub(super) fn by_reference(&self, op: Op, operands: &[Handle]) -> Option<Handle> {
        self.cached_if_short(op as u32, operands, || {
            let values: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
            self.handle(&throng_eval::apply(op, &values, &self.universe.instance.model().symbols).ok()?)
        })
    }

    fn cached_if_short(&self, code: u32, operands: &[Handle], work: impl FnOnce() -> Option<Handle>) -> Option<Handle> {
        match *operands {
            [a] => self.cached(code | 1 << 16, a, a, work),
            [a, b] => self.cached(code, a, b, work),
            _ => work(),
        }
    }

    /// `code` names the computation: an `Op` or a `Task`.
    #[inline(always)]
    pub fn cached(&self, code: u32, a: Handle, b: Handle, work: impl FnOnce() -> Option<Handle>) -> Option<Handle> {
        #[inline(never)]
        fn fill(
            entry: &Cell<[u32; 4]>,
            [code, a, b]: [u32; 3],
            work: impl FnOnce() -> Option<Handle>,
        ) -> Option<Handle> {
            let result = work()?;
            entry.set([code, a, b, result.bits()]);
            Some(result)
        }
        let key = (u64::from(a.bits()) << 32 | u64::from(b.bits())).wrapping_add(u64::from(code) << 24);
        let entry = &self.cache[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize];
        let [known_code, known_a, known_b, result] = entry.get();
        if (known_code ^ code) | (known_a ^ a.bits()) | (known_b ^ b.bits()) == 0 {
            return Handle::from_bits(result);
        }
        fill(entry, [code, a.bits(), b.bits()], work)
    }

    #[inline]
    fn size(&self, op: Op, form: Form, value: Handle) -> Option<Handle> {
        match self.items(form, value) {
            Some(items) => Handle::int(items.len() as i64),
            None => self.by_reference(op, &[value]),
        }
    }

    #[inline]
    fn equal(&self, a: Handle, b: Handle) -> Option<Handle> {
        if a == b || a.is_like(b) || a.tag() == Handle::ATOM || b.tag() == Handle::ATOM {
            return Some(Handle::bool(a == b));
        }
        self.cached(Op::Equal as u32, a, b, || Some(Handle::bool(self.compare(a, b)?.is_eq())))
    }

    /// The order of values; `None` where comparing them is an error.
    #[inline]
    pub fn compare(&self, a: Handle, b: Handle) -> Option<Ordering> {
        if a == b || a.is_like(b) {
            return Some((a.bits() as i32).cmp(&(b.bits() as i32)));
        }
        self.compare_unlike(a, b)
    }

    fn compare_unlike(&self, mut a: Handle, mut b: Handle) -> Option<Ordering> {
        // Equal parts have equal handles, so the first parts that differ decide, and nothing needs a stack.
        while let (Some(left), Some(right)) = (self.heap().node(a), self.heap().node(b)) {
            match (left.form, right.form) {
                (Form::Set, Form::Set) | (Form::Sequence | Form::Function, Form::Sequence | Form::Function) => {}
                _ => break,
            }
            if left.items.len() != right.items.len() {
                return Some(left.items.len().cmp(&right.items.len()));
            }
            (a, b) = if left.detail == right.detail {
                left.items.iter().copied().zip(right.items.iter().copied()).find(|(a, b)| a != b)?
            } else {
                Handle::from_bits(left.detail).zip(Handle::from_bits(right.detail))?
            };
            if a.is_like(b) {
                return Some((a.bits() as i32).cmp(&(b.bits() as i32)));
            }
        }
        let is_boxed = |value| self.items(Form::Boxed, value).is_some();
        match (a.tag(), b.tag()) {
            (Handle::ATOM, _) | (_, Handle::ATOM) if a.is_atom() && b.is_atom() => Some(a.bits().cmp(&b.bits())),
            (Handle::ATOM, _) if !is_boxed(b) => Some(Ordering::Less),
            (_, Handle::ATOM) if !is_boxed(a) => Some(Ordering::Greater),
            _ => {
                let values = [self.value(a), self.value(b)];
                let equal = throng_eval::apply(Op::Equal, &values, &self.universe.instance.model().symbols).ok()?;
                (equal == Value::Bool(false)).then(|| values[0].cmp(&values[1]))
            }
        }
    }
}
