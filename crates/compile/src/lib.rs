//! Compiles an instance to native code over packed states.

use std::ops::ControlFlow;
use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::RwLock;
use throng_eval::{At, Error, Instance};
use throng_model::{ActionId, Expr, State, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    Reference,
    Interpreted,
    Native,
    #[default]
    Adaptive,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub tier: Tier,
    /// Apply the model's symmetry in [`Worker::key`].
    pub symmetry: bool,
    /// No spare bits, so that layouts widen often.
    pub tight: bool,
}

#[derive(Clone, Debug)]
pub enum Stop {
    /// A value does not fit: adapt, migrate and redo.
    Outgrown,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}

#[derive(Default)]
struct Dictionary {
    ids: HashMap<Value, u64>,
    values: Vec<Value>,
}

fn intern(dictionary: &RwLock<Dictionary>, value: &Value) -> u64 {
    if let Some(&id) = dictionary.read().ids.get(value) {
        return id;
    }
    let Dictionary { ids, values } = &mut *dictionary.write();
    *ids.entry(value.clone()).or_insert_with(|| {
        values.push(value.clone());
        values.len() as u64 - 1
    })
}

/// The word, shift and number of bits of each variable's id.
#[derive(Clone)]
struct Layout(Arc<[(usize, u32, u32)]>);

impl Layout {
    fn new(sizes: impl Iterator<Item = u32>) -> Layout {
        let (mut word, mut used) = (0, 0);
        let place = |bits| {
            if used + bits > 64 {
                (word, used) = (word + 1, 0);
            }
            used += bits;
            (word, used - bits, bits)
        };
        Layout(sizes.map(place).collect())
    }

    fn width(&self) -> usize {
        self.0.last().map_or(1, |field| field.0 + 1)
    }

    fn read(&self, state: &[u64]) -> impl Iterator<Item = u64> {
        self.0.iter().map(|&(word, shift, bits)| (state[word] >> shift) & ((1 << bits) - 1))
    }

    fn write(&self, ids: impl Iterator<Item = u64>, state: &mut [u64]) -> bool {
        state.fill(0);
        self.0.iter().zip(ids).fold(true, |fits, (&(word, shift, bits), id)| {
            state[word] |= id << shift;
            fits && id >> bits == 0
        })
    }
}

struct Shared {
    instance: Arc<Instance>,
    predicates: Vec<Expr>,
    options: Options,
    permutations: Vec<Value>,
    variables: Vec<RwLock<Dictionary>>,
    keys: RwLock<Dictionary>,
}

impl Shared {
    fn layout(&self) -> Layout {
        let spare = if self.options.tight { 0 } else { 8 };
        Layout::new(self.variables.iter().map(|known| known.read().values.len().max(1).ilog2() + 1 + spare))
    }
}

#[derive(Clone)]
pub struct Machine {
    shared: Arc<Shared>,
    layout: Layout,
}

pub struct Migration(Layout, Layout);

impl Migration {
    pub fn apply(&self, old: &[u64], new: &mut [u64]) {
        self.1.write(self.0.read(old), new);
    }
}

fn permute(value: &Value, permutation: &Value) -> Value {
    match (value, permutation) {
        (Value::Atom(_), Value::Function(images)) => images.get(value).unwrap_or(value).clone(),
        (Value::Set(members), _) => Value::set(members.iter().map(|member| permute(member, permutation))),
        (Value::Function(function), _) => {
            Value::function(function.pairs().map(|(a, b)| (permute(a, permutation), permute(b, permutation))))
        }
        _ => value.clone(),
    }
}

fn group(generators: &[Value]) -> Vec<Value> {
    let pairs = |function: &Value| if let Value::Function(f) = function { f.domain.to_vec() } else { Vec::new() };
    let mut group = vec![Value::function(generators.iter().flat_map(pairs).map(|atom| (atom.clone(), atom)))];
    let mut done = 0;
    while let Some(Value::Function(known)) = group.get(done).cloned() {
        for generator in generators {
            let product = Value::function(known.pairs().map(|(a, b)| (a.clone(), permute(b, generator))));
            if !group.contains(&product) {
                group.push(product);
            }
        }
        done += 1;
    }
    group
}

impl Machine {
    pub fn new(instance: Arc<Instance>, predicates: Vec<Expr>, options: Options) -> Result<Machine, Error> {
        let mut permutations = Vec::new();
        if let Some(symmetry) = instance.model().search.symmetry.as_ref().filter(|_| options.symmetry)
            && let Ok(generators) = throng_eval::members(&instance.value(symmetry, At::default())?)
        {
            permutations = group(&generators);
        }
        let variables = instance.model().variables.iter().map(|_| RwLock::default()).collect();
        let shared = Shared { instance, predicates, options, permutations, variables, keys: RwLock::default() };
        Ok(Machine { layout: shared.layout(), shared: Arc::new(shared) })
    }

    pub fn width(&self) -> usize {
        self.layout.width()
    }

    pub fn key_width(&self) -> Option<usize> {
        (self.shared.instance.model().search.view.is_some() || !self.shared.permutations.is_empty()).then_some(1)
    }

    pub fn worker(&self) -> Worker {
        Worker { machine: self.clone(), level: 0 }
    }

    pub fn decode(&self, state: &[u64]) -> State {
        let fields = self.layout.read(state).zip(&self.shared.variables);
        fields.map(|(id, known)| known.read().values[id as usize].clone()).collect()
    }

    pub fn encode(&self, state: &[Value]) -> Result<Vec<u64>, Stop> {
        let mut words = vec![0; self.width()];
        let ids = self.shared.variables.iter().zip(state).map(|(known, value)| intern(known, value));
        if self.layout.write(ids, &mut words) { Ok(words) } else { Err(Stop::Outgrown) }
    }

    pub fn wants_to_adapt(&self, _generated: u64) -> bool {
        false
    }

    pub fn adapt(&mut self) -> Migration {
        let old = std::mem::replace(&mut self.layout, self.shared.layout());
        Migration(old, self.layout.clone())
    }

    pub fn bytes(&self) -> u64 {
        self.shared.variables.iter().map(|known| known.read().values.len() as u64 * 100).sum()
    }
}

/// Generated states, each with the action that made it.
pub struct Steps {
    width: usize,
    words: Vec<u64>,
    origins: Vec<(Option<ActionId>, u64)>,
}

impl Steps {
    pub fn new(width: usize) -> Steps {
        Steps { width, words: Vec::new(), origins: Vec::new() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.origins.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.origins.is_empty()
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub fn truncate(&mut self, length: usize) {
        self.words.truncate(length * self.width);
        self.origins.truncate(length);
    }

    pub fn push(&mut self, state: &[u64], action: Option<ActionId>, weight: u64) {
        self.words.extend_from_slice(state);
        self.origins.push((action, weight));
    }

    #[inline]
    pub fn state(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    #[inline]
    pub fn action(&self, index: usize) -> Option<ActionId> {
        self.origins[index].0
    }

    #[inline]
    pub fn weight(&self, index: usize) -> u64 {
        self.origins[index].1
    }
}

pub struct Worker {
    machine: Machine,
    level: u64,
}

impl Worker {
    pub fn set_level(&mut self, level: u64) {
        self.level = level;
    }

    pub fn initial(&mut self, sink: &mut dyn FnMut(&Steps) -> ControlFlow<()>) -> Result<(), Stop> {
        let (mut steps, mut result) = (Steps::new(self.machine.width()), Ok(()));
        self.machine.shared.instance.initial_states(&mut |state| {
            steps.clear();
            result = self.machine.encode(&state).map(|words| steps.push(&words, None, 1));
            if result.is_ok() { sink(&steps) } else { ControlFlow::Break(()) }
        })?;
        result
    }

    pub fn successors(&mut self, state: &[u64], out: &mut Steps) -> Result<(), Stop> {
        let instance = &self.machine.shared.instance;
        let Some(behaviour) = &instance.model().behaviour else { return Ok(()) };
        let (state, mut result) = (self.machine.decode(state), Ok(()));
        let at = At { state: Some(&state), next: None, level: self.level };
        instance.successors(&behaviour.next, at, &mut |next, label| {
            result = self.machine.encode(&next).map(|words| out.push(&words, label.map(|label| label.action), 1));
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        result
    }

    pub fn holds(&mut self, predicate: usize, state: &[u64], next: Option<&[u64]>) -> Result<bool, Stop> {
        let (state, next) = (self.machine.decode(state), next.map(|next| self.machine.decode(next)));
        let at = At { state: Some(&state), next: next.as_deref(), level: self.level };
        Ok(self.machine.shared.instance.truth(&self.machine.shared.predicates[predicate], at)?)
    }

    pub fn key(&mut self, state: &[u64], key: &mut [u64]) -> Result<(), Stop> {
        let Shared { instance, permutations, keys, .. } = &*self.machine.shared;
        let state = self.machine.decode(state);
        let images = permutations.iter().map(|by| state.iter().map(|value| permute(value, by)).collect::<State>());
        let least = images.min().unwrap_or(state);
        let seen = match &instance.model().search.view {
            Some(view) => instance.value(view, At { state: Some(&least), next: None, level: self.level })?,
            None => Value::tuple(least),
        };
        key[0] = intern(keys, &seen);
        Ok(())
    }
}
