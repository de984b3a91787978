//! Repacks stored states for a new layout.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Layout, Shape, cell_starts};
use crate::values::{Operations, Universe};

/// Carries the states that a search has stored from one layout to the next.
pub struct Migration {
    old: Arc<Layout>,
    new: Arc<Layout>,
    /// The bit fields that stay as they are.
    moves: Vec<Move>,
    /// The slots that become raw: the old one, then the new.
    decoded: Vec<(usize, usize)>,
    /// Parts whose shape changes: the old shape and first slot, then the new.
    rebuilt: Vec<(Shape, u32, Shape, u32)>,
    operations: Mutex<Operations>,
}

struct Move {
    words: (usize, usize),
    mask: u64,
    rotation: u32,
}

impl Migration {
    pub(crate) fn new(old: Arc<Layout>, new: Arc<Layout>, universe: Arc<Universe>) -> Migration {
        let operations = Mutex::new(Operations::new(universe));
        let mut migration = Migration {
            old: old.clone(),
            new: new.clone(),
            moves: Vec::new(),
            decoded: Vec::new(),
            rebuilt: Vec::new(),
            operations,
        };
        for (variable, shape) in old.shapes.iter().enumerate() {
            migration.plan(shape, old.starts[variable], &new.shapes[variable], new.starts[variable]);
        }
        migration
    }

    fn plan(&mut self, old: &Shape, from: u32, new: &Shape, to: u32) {
        match (old, new) {
            (Shape::Split { cells: old_cells, .. }, Shape::Split { cells: new_cells, .. }) => {
                for ((old, from), (new, to)) in cell_starts(old_cells, from).zip(cell_starts(new_cells, to)) {
                    self.plan(old, from, new, to);
                }
            }
            (Shape::Raw, Shape::Raw) | (Shape::Coded(_), Shape::Coded(_)) => {
                let (from, to) = (&self.old.slots[from as usize], &self.new.slots[to as usize]);
                let (words, rotation) = ((from.word, to.word), to.shift.wrapping_sub(from.shift) % u64::BITS);
                match self.moves.iter_mut().find(|known| (known.words, known.rotation) == (words, rotation)) {
                    Some(known) => known.mask |= from.mask(),
                    None => self.moves.push(Move { words, mask: from.mask(), rotation }),
                }
            }
            (Shape::Coded(_), Shape::Raw) => self.decoded.push((from as usize, to as usize)),
            _ => self.rebuilt.push((old.clone(), from, new.clone(), to)),
        }
    }

    /// Repacks states that lie side by side. It is quickest on as many as fit the cache.
    pub fn apply(&self, old: &[u64], new: &mut [u64]) {
        new.fill(0);
        for &Move { words: (from, to), mask, rotation } in &self.moves {
            self.pairs(old, new).for_each(|(old, new)| new[to] |= (old[from] & mask).rotate_left(rotation));
        }
        for (from, to) in self.decoded.iter().map(|&(from, to)| (&self.old.slots[from], &self.new.slots[to])) {
            self.pairs(old, new).for_each(|(old, new)| to.write(new, from.read(old).bits()));
        }
        for (old_shape, from, new_shape, to) in &self.rebuilt {
            let operations = self.operations.lock();
            for (old, new) in self.pairs(old, new) {
                let value = self.old.part(old_shape, *from, old, &operations);
                value.and_then(|value| self.new.pack_part(new_shape, *to, value, new, &operations)).expect(FITS);
            }
        }
    }

    #[inline(always)]
    fn pairs<'a>(&self, old: &'a [u64], new: &'a mut [u64]) -> impl Iterator<Item = (&'a [u64], &'a mut [u64])> {
        old.chunks_exact(self.old.width).zip(new.chunks_exact_mut(self.new.width))
    }
}

const FITS: &str = "a new layout fits all that the old one did";
