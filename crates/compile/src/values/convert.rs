//! Between handles and the reference evaluator's values.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use parking_lot::RwLock;
use throng_eval::Instance;
use throng_model::{Function, LazySet, Set, Symbol, Value};

use super::{Form, Handle, Heap, Items, Lazy, Operations};
use crate::symmetry::Sorts;

/// How many converted values a worker remembers.
const REMEMBERED: usize = 1 << 14;
const LARGE_SET: usize = 16;

/// The nodes that one worker has turned into values.
#[derive(Default)]
pub struct Converted {
    values: HashMap<Handle, Value>,
    /// By address, which `values` keeps from being reused. Such sets often come back inside a result.
    large_sets: HashMap<usize, Handle>,
}

/// All that gives the handles of one instance their meaning.
pub struct Universe {
    pub heap: Heap,
    pub instance: Arc<Instance>,
    /// The symmetry that was found, for the primitives that prune by it.
    pub sorts: OnceLock<Arc<Sorts>>,
    symbols: Vec<Symbol>,
    boxed: RwLock<(Vec<Value>, HashMap<Value, u32>)>,
    /// Lazy sets that some worker has enumerated.
    pub(super) enumerated: RwLock<HashMap<Handle, Handle>>,
}

impl Universe {
    pub fn new(instance: Arc<Instance>) -> std::io::Result<Universe> {
        let symbols = instance.model().symbols.ranked();
        Ok(Universe {
            heap: Heap::new()?,
            instance,
            sorts: OnceLock::new(),
            symbols,
            boxed: RwLock::default(),
            enumerated: RwLock::default(),
        })
    }
}

impl Operations {
    pub fn handle<'v>(&self, value: &'v Value) -> Option<Handle> {
        let one = |value| crate::with_stack(|| self.handle(value));
        let all = |values: &'v [Value]| values.iter().map(one).collect::<Option<Items>>();
        let function = |function: &'v Function| {
            let values = all(&function.values)?;
            if function.is_sequence() {
                return self.sequence(&values);
            }
            self.function(self.sorted_set(&all(&function.domain)?)?, &values)
        };
        let lazy = |kind, operands: &[&Value]| {
            self.lazy(
                kind,
                &crate::with_stack(|| operands.iter().map(|value| self.handle(value)).collect::<Option<Items>>())?,
            )
        };
        let small = match value {
            Value::Bool(truth) => Some(Handle::bool(*truth)),
            Value::Int(number) => Handle::int(*number),
            Value::Real(_) => None,
            Value::Str(text) => text.rank().and_then(|rank| Handle::ranked(rank, Handle::STRING)),
            Value::Atom(name) => {
                let tag = u32::from(name.atom_type().unwrap_or(0)) << 4 | Handle::ATOM;
                name.rank().and_then(|rank| Handle::ranked(rank, tag))
            }
            Value::Set(members) => {
                let known = self.converted.borrow().large_sets.get(&members.as_ptr().addr()).copied();
                return known.or_else(|| self.sorted_set(&all(members)?));
            }
            Value::Function(pairs) => return function(pairs),
            Value::Lazy(set) => {
                return match &**set {
                    LazySet::Anything => self.boxed(value),
                    LazySet::Naturals => lazy(Lazy::Naturals, &[]),
                    LazySet::Integers => lazy(Lazy::Integers, &[]),
                    LazySet::Reals => lazy(Lazy::Reals, &[]),
                    LazySet::Strings => lazy(Lazy::Strings, &[]),
                    LazySet::Interval(low, high) => lazy(Lazy::Interval, &[&Value::Int(*low), &Value::Int(*high)]),
                    LazySet::Subsets(set) => lazy(Lazy::Subsets, &[set]),
                    LazySet::Sequences(set) => lazy(Lazy::Sequences, &[set]),
                    LazySet::Functions(domain, range) => lazy(Lazy::Functions, &[domain, range]),
                    LazySet::Product(factors) => self.lazy(Lazy::Product, &[function(factors)?]),
                    LazySet::Union(a, b) => lazy(Lazy::Union, &[a, b]),
                    LazySet::Intersection(a, b) => lazy(Lazy::Intersection, &[a, b]),
                    LazySet::Difference(a, b) => lazy(Lazy::Difference, &[a, b]),
                };
            }
        };
        small.or_else(|| self.boxed(value))
    }

    fn boxed(&self, value: &Value) -> Option<Handle> {
        let (values, numbers) = &mut *self.universe.boxed.write();
        let number = *numbers.entry(value.clone()).or_insert_with(|| {
            values.push(value.clone());
            values.len() as u32 - 1
        });
        self.heap().intern(Form::Boxed, number, &[])
    }

    pub fn value(&self, handle: Handle) -> Value {
        if let Some(number) = handle.as_int() {
            return Value::Int(number);
        }
        match handle.tag() {
            Handle::BOOL => return Value::Bool(handle == Handle::TRUE),
            Handle::STRING => return Value::Str(self.universe.symbols[handle.rank()].clone()),
            _ if handle.is_atom() => return Value::Atom(self.universe.symbols[handle.rank()].clone()),
            _ => {}
        }
        if let Some(known) = self.converted.borrow().values.get(&handle) {
            return known.clone();
        }
        let value = crate::with_stack(|| self.node_value(handle));
        let mut converted = self.converted.borrow_mut();
        if converted.values.len() >= REMEMBERED {
            *converted = Converted::default();
        }
        if let Value::Set(members) = &value
            && members.len() >= LARGE_SET
        {
            converted.large_sets.insert(members.as_ptr().addr(), handle);
        }
        converted.values.insert(handle, value.clone());
        value
    }

    fn node_value(&self, handle: Handle) -> Value {
        let node = self.heap().node(handle).expect("small values are converted by the caller");
        let items = node.items.iter().map(|&item| self.value(item));
        match node.form {
            Form::Boxed => self.universe.boxed.read().0[node.detail as usize].clone(),
            Form::Set => Value::Set(Set::from_sorted(items)),
            Form::Sequence | Form::Function => match Handle::from_bits(node.detail).map(|domain| self.value(domain)) {
                Some(Value::Set(domain)) => Value::Function(Arc::new(Function { domain, values: items.collect() })),
                _ => unreachable!("a function's domain is a finite set"),
            },
            Form::Lazy => Value::Lazy(Arc::new(match (Lazy::ALL[node.detail as usize], &*items.collect::<Vec<_>>()) {
                (Lazy::Naturals, _) => LazySet::Naturals,
                (Lazy::Integers, _) => LazySet::Integers,
                (Lazy::Reals, _) => LazySet::Reals,
                (Lazy::Strings, _) => LazySet::Strings,
                (Lazy::Interval, [Value::Int(low), Value::Int(high)]) => LazySet::Interval(*low, *high),
                (Lazy::Subsets, [set]) => LazySet::Subsets(set.clone()),
                (Lazy::Sequences, [set]) => LazySet::Sequences(set.clone()),
                (Lazy::Functions, [domain, range]) => LazySet::Functions(domain.clone(), range.clone()),
                (Lazy::Product, [Value::Function(factors)]) => LazySet::Product(factors.clone()),
                (Lazy::Union, [a, b]) => LazySet::Union(a.clone(), b.clone()),
                (Lazy::Intersection, [a, b]) => LazySet::Intersection(a.clone(), b.clone()),
                (Lazy::Difference, [a, b]) => LazySet::Difference(a.clone(), b.clone()),
                _ => unreachable!("a lazy set has the operands of its kind"),
            })),
        }
    }
}
