//! Repacks stored states for a new layout.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Layout, Shape, cell_starts};
use crate::values::{Operations, Universe};

/// Carries the states that a search has stored from one layout to the next.
pub struct Migration {
    old: Arc<Layout>,
    new: Arc<Layout>,
    /// Slots that stay slots: where from, where to, and the new code for each old one unless both are raw.
    moves: Vec<(usize, usize, Option<Vec<u32>>)>,
    /// Parts whose shape changes: the old shape and first slot, then the new.
    rebuilt: Vec<(Shape, u32, Shape, u32)>,
    operations: Mutex<Operations>,
}

impl Migration {
    pub(crate) fn new(old: Arc<Layout>, new: Arc<Layout>, universe: Arc<Universe>) -> Migration {
        let operations = Mutex::new(Operations::new(universe));
        let mut migration =
            Migration { old: old.clone(), new: new.clone(), moves: Vec::new(), rebuilt: Vec::new(), operations };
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
            (Shape::Raw, Shape::Raw) => self.moves.push((from as usize, to as usize, None)),
            (Shape::Coded(dictionary), Shape::Coded(_) | Shape::Raw) => {
                let codes = dictionary.values().map(|value| self.new.slots[to as usize].code_of(value).expect(FITS));
                self.moves.push((from as usize, to as usize, Some(codes.collect())));
            }
            _ => self.rebuilt.push((old.clone(), from, new.clone(), to)),
        }
    }

    pub fn apply(&self, old: &[u64], new: &mut [u64]) {
        new.fill(0);
        for (from, to, codes) in &self.moves {
            let (code, slot) = (self.old.slots[*from].code(old), &self.new.slots[*to]);
            new[slot.word] |= u64::from(codes.as_ref().map_or(code, |codes| codes[code as usize])) << slot.shift;
        }
        if !self.rebuilt.is_empty() {
            let operations = self.operations.lock();
            for (old_shape, from, new_shape, to) in &self.rebuilt {
                let value = self.old.part(old_shape, *from, old, &operations);
                value.and_then(|value| self.new.pack_part(new_shape, *to, value, new, &operations)).expect(FITS);
            }
        }
    }
}

const FITS: &str = "a new layout fits all that the old one did";
