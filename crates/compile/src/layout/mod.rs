//! How a state is packed into words: each variable's shape is cut into slots, and each slot is a bit field.

mod dictionary;
mod learn;
mod migration;

use std::sync::Arc;

pub use dictionary::Dictionary;
pub use learn::{Evidence, Fit, Indexing};
pub use migration::Migration;
use throng_model::Value;

use crate::values::{Handle, Items, Operations};

/// What every stored value of a variable, or of a part of one, looks like.
#[derive(Clone)]
pub enum Shape {
    /// Any value, as its handle.
    Raw,
    /// One of few values, as its number in a dictionary.
    Coded(Arc<Dictionary>),
    /// A function on a fixed domain. Its cells share one shape, unless it is a record.
    Split { domain: Handle, cells: Vec<Arc<Shape>> },
}

impl Shape {
    pub fn slot_count(&self) -> u32 {
        match self {
            Shape::Split { cells, .. } => cells.iter().map(|cell| cell.slot_count()).sum(),
            _ => 1,
        }
    }
}

#[derive(Clone)]
pub struct Slot {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    /// Absent if the slot is raw.
    pub dictionary: Option<Arc<Dictionary>>,
}

impl Slot {
    pub fn mask(&self) -> u64 {
        ((1 << self.bits) - 1) << self.shift
    }

    #[inline]
    pub fn code(&self, state: &[u64]) -> u32 {
        (state[self.word] >> self.shift & ((1 << self.bits) - 1)) as u32
    }

    #[inline]
    pub fn read(&self, state: &[u64]) -> Handle {
        let code = self.code(state);
        let value = self.dictionary.as_ref().map_or(Handle::from_bits(code), |dictionary| dictionary.value(code));
        value.expect("a packed state holds only codes that were given out")
    }

    #[inline]
    pub fn write(&self, state: &mut [u64], code: u32) {
        state[self.word] = state[self.word] & !self.mask() | u64::from(code) << self.shift;
    }

    /// `None` if the dictionary is full.
    #[inline]
    pub fn code_of(&self, value: Handle) -> Option<u32> {
        self.dictionary.as_ref().map_or(Some(value.bits()), |dictionary| dictionary.code(value))
    }

    /// About how many bits of information the slot holds, in tenths.
    pub fn entropy(&self) -> u32 {
        self.dictionary
            .as_ref()
            .map_or(160, |dictionary| (10.0 * (dictionary.len() as f32 + 0.5).log2().max(0.5)) as u32)
    }
}

pub struct Layout {
    pub shapes: Vec<Arc<Shape>>,
    /// The first slot of each variable; a shape's slots follow each other.
    pub starts: Vec<u32>,
    pub slots: Vec<Slot>,
    pub width: usize,
}

impl Layout {
    /// The layout that every state fits.
    pub fn raw(variables: usize) -> Layout {
        Layout::new(std::iter::repeat_n(Arc::new(Shape::Raw), variables).collect())
    }

    fn new(shapes: Vec<Arc<Shape>>) -> Layout {
        let mut packer = Packer { slots: Vec::new(), filled: vec![0], first_with_room: [0; _] };
        shapes.iter().for_each(|shape| packer.add(shape));
        Layout::placed(shapes, packer.slots, packer.filled.len())
    }

    /// `slots` has one for each leaf of the shapes, in order.
    pub fn placed(shapes: Vec<Arc<Shape>>, slots: Vec<Slot>, width: usize) -> Layout {
        let starts = cell_starts(&shapes, 0).map(|(_, start)| start).collect();
        Layout { shapes, starts, slots, width }
    }

    /// Each variable's shape and first slot.
    pub fn variables(&self) -> impl Iterator<Item = (&Shape, u32)> {
        self.shapes.iter().map(Arc::as_ref).zip(self.starts.iter().copied())
    }

    pub fn has_overflowed(&self) -> bool {
        self.slots.iter().filter_map(|slot| slot.dictionary.as_ref()).any(|dictionary| dictionary.has_overflowed())
    }

    /// The value of the part with this shape whose first slot is `start`.
    pub fn part(&self, shape: &Shape, start: u32, state: &[u64], operations: &Operations) -> Option<Handle> {
        let Shape::Split { domain, cells } = shape else { return Some(self.slots[start as usize].read(state)) };
        let values = cell_starts(cells, start).map(|(cell, start)| self.part(cell, start, state, operations));
        operations.function(*domain, &values.collect::<Option<Items>>()?)
    }

    /// The value of each variable; `None` if the heap is full.
    pub fn unpack(&self, state: &[u64], operations: &Operations) -> Option<Items> {
        self.variables().map(|(shape, start)| self.part(shape, start, state, operations)).collect()
    }

    /// As `unpack`, but it adds nothing to the heap, so it cannot fail.
    pub fn values(&self, state: &[u64], operations: &Operations) -> Vec<Value> {
        fn value(layout: &Layout, shape: &Shape, start: u32, state: &[u64], operations: &Operations) -> Value {
            let Shape::Split { domain, cells } = shape else {
                return operations.value(layout.slots[start as usize].read(state));
            };
            let Value::Set(domain) = operations.value(*domain) else { unreachable!("a domain is a finite set") };
            let values = cell_starts(cells, start).map(|(cell, start)| value(layout, cell, start, state, operations));
            Value::Function(Arc::new(throng_model::Function { domain, values: values.collect() }))
        }
        self.variables().map(|(shape, start)| value(self, shape, start, state, operations)).collect()
    }

    /// Fills `state`, unless a value does not fit.
    pub fn pack(&self, values: &[Handle], state: &mut [u64], operations: &Operations) -> Option<()> {
        state.fill(0);
        let mut parts = self.variables().zip(values);
        parts.try_for_each(|((shape, start), &value)| self.pack_part(shape, start, value, state, operations))
    }

    /// Adds one part to `state`, whose slots for it must be zero.
    pub fn pack_part(
        &self,
        shape: &Shape,
        start: u32,
        value: Handle,
        state: &mut [u64],
        operations: &Operations,
    ) -> Option<()> {
        let Shape::Split { domain, cells } = shape else {
            let slot = &self.slots[start as usize];
            state[slot.word] |= u64::from(slot.code_of(value)?) << slot.shift;
            return Some(());
        };
        let (_, values) = operations.pairs(value).filter(|(keys, _)| keys == domain)?;
        let mut parts = cell_starts(cells, start).zip(values);
        parts.try_for_each(|((cell, start), &value)| self.pack_part(cell, start, value, state, operations))
    }
}

/// Puts each slot in the first word that has room for it.
struct Packer {
    slots: Vec<Slot>,
    /// By word, the bits in use.
    filled: Vec<u32>,
    /// By the bits of a slot: no earlier word has room for it.
    first_with_room: [usize; u32::BITS as usize + 1],
}

impl Packer {
    fn add(&mut self, shape: &Shape) {
        let dictionary = match shape {
            Shape::Split { cells, .. } => return cells.iter().for_each(|cell| self.add(cell)),
            Shape::Coded(dictionary) => Some(dictionary.clone()),
            Shape::Raw => None,
        };
        let bits = dictionary.as_ref().map_or(u32::BITS, |dictionary| dictionary.bits());
        let word = &mut self.first_with_room[bits as usize];
        *word += self.filled[*word..].iter().take_while(|&used| used + bits > u64::BITS).count();
        self.filled.resize(self.filled.len().max(*word + 1), 0);
        self.slots.push(Slot { word: *word, shift: self.filled[*word], bits, dictionary });
        self.filled[*word] += bits;
    }
}

/// Each cell with its first slot.
pub fn cell_starts(cells: &[Arc<Shape>], start: u32) -> impl Iterator<Item = (&Shape, u32)> {
    cells.iter().scan(start, |next, cell| Some((&**cell, std::mem::replace(next, *next + cell.slot_count()))))
}
