//! A hash of a state that every process computes alike, whatever its layout. It says which host owns the state.
//!
//! A function's hash is a weighted sum over its cells, so it makes no difference whether a layout splits it. Names that a
//! symmetry exchanges all hash alike, so one host owns a whole orbit. The checkpoints of a cluster rest on this hash.

use throng_model::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::chunks::{Chunk, chunks};
use crate::layout::{Layout, Shape, Slot, cell_starts};
use crate::symmetry::Symmetry;
use crate::values::{Form, Handle, Operations};

const CACHE_BITS: std::ops::Range<u32> = 10..21;

/// One worker's tables for one layout.
pub struct Scatter {
    /// Each slot comes with its weight.
    coded: Vec<Chunk<u64>>,
    raw: Vec<(Slot, u64)>,
    values: Hasher,
}

struct Hasher {
    /// `None` stands for all atoms.
    exchanged: Option<Vec<Handle>>,
    /// Direct-mapped.
    cache: Vec<(u32, u64)>,
    misses: usize,
}

fn mix(word: u64) -> u64 {
    let product = u128::from(word ^ 0x2d35_8dcc_aa6c_78a5) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u64 ^ product as u64).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32)
}

fn weight(key: u64) -> u64 {
    mix(key) | 1
}

impl Scatter {
    pub(crate) fn new(layout: &Layout, symmetry: &Symmetry, operations: &Operations) -> Scatter {
        let exchanged = match symmetry {
            Symmetry::None => Some(Vec::new()),
            Symmetry::Found(sorts) => Some(sorts.points.clone()),
            Symmetry::Declared(_) | Symmetry::Listed(_) => None,
        };
        let mut values = Hasher { exchanged, cache: vec![(0, 0); 1 << CACHE_BITS.start], misses: 0 };
        let (mut coded, mut raw) = (Vec::new(), Vec::new());
        let mut parts: Vec<_> = layout.variables().zip((0..).map(|variable: u64| weight(!variable))).collect();
        while let Some(((shape, start), factor)) = parts.pop() {
            match shape {
                Shape::Raw => raw.push((layout.slots[start as usize].clone(), factor)),
                Shape::Coded(_) => coded.push((layout.slots[start as usize].clone(), 0, factor)),
                Shape::Split { domain, cells } => {
                    let keys = operations.items(Form::Set, *domain).unwrap_or_default().iter();
                    let factors = keys.map(|&key| factor.wrapping_mul(weight(values.hash(key, operations))));
                    parts.extend(cell_starts(cells, start).zip(factors));
                }
            }
        }
        Scatter { coded: chunks(coded), raw, values }
    }

    #[inline]
    pub(crate) fn of_state(&mut self, state: &[u64], operations: &Operations) -> u64 {
        let mut term = |slot: &Slot, factor: &u64| self.values.hash(slot.read(state), operations).wrapping_mul(*factor);
        let raw = self.raw.iter().map(|(slot, factor)| term(slot, factor)).fold(0, u64::wrapping_add);
        let coded = self.coded.iter_mut().filter_map(|chunk| chunk.sum(state, |slot, factor| Some(term(slot, factor))));
        mix(coded.fold(raw, u64::wrapping_add))
    }

    pub(crate) fn of_view(&mut self, view: Handle, operations: &Operations) -> u64 {
        mix(self.values.hash(view, operations))
    }
}

impl Hasher {
    #[inline]
    fn hash(&mut self, value: Handle, operations: &Operations) -> u64 {
        let (known, hash) = self.cache[self.place(value)];
        if known == value.bits() { hash } else { self.miss(value, operations) }
    }

    /// Values that were made together are used together, so they get neighbouring places.
    #[inline]
    fn place(&self, value: Handle) -> usize {
        (value.bits() >> 2).wrapping_add((value.bits() & 3) * 251) as usize & (self.cache.len() - 1)
    }

    #[inline(never)]
    fn miss(&mut self, value: Handle, operations: &Operations) -> u64 {
        self.misses += 1;
        if self.misses > 2 * self.cache.len() && self.cache.len() < 1 << CACHE_BITS.end {
            (self.cache, self.misses) = (vec![(0, 0); 2 * self.cache.len()], 0);
        }
        let (hash, place) = (self.compute(value, operations), self.place(value));
        self.cache[place] = (value.bits(), hash);
        hash
    }

    fn compute(&mut self, value: Handle, operations: &Operations) -> u64 {
        if self.exchanged.as_ref().is_some_and(|names| names.contains(&value)) {
            return mix(1);
        }
        if let Some((domain, values)) = operations.pairs(value) {
            let pairs = operations.items(Form::Set, domain).unwrap_or_default().iter().zip(values);
            let terms = pairs
                .map(|(&key, &value)| weight(self.hash(key, operations)).wrapping_mul(self.hash(value, operations)));
            return crate::with_stack(|| terms.fold(0, u64::wrapping_add));
        }
        match operations.heap().node(value) {
            Some(node) if node.form == Form::Set => {
                let terms = node.items.iter().map(|&member| mix(self.hash(member, operations)));
                mix(crate::with_stack(|| terms.fold(2, u64::wrapping_add)))
            }
            Some(node) if node.form == Form::Lazy => mix(3),
            _ => match operations.value(value) {
                Value::Atom(_) if self.exchanged.is_none() => mix(1),
                Value::Atom(text) | Value::Str(text) => xxh3_64(text.as_str().as_bytes()),
                Value::Int(number) => mix(mix(number as u64)),
                Value::Bool(truth) => mix(4 + u64::from(truth)),
                _ => mix(6),
            },
        }
    }
}
