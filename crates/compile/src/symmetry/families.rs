//! Sorts the slots of a layout into families, whose cells a permutation moves among themselves.

use std::sync::Arc;

use super::sorts::{MOST_POINTS, PLAIN, Ranks, SortId, Sorts};
use crate::layout::{Layout, Shape, cell_starts};
use crate::values::{Form, Handle, Operations};

#[derive(Clone, Copy)]
pub struct Cell {
    /// Its first slot, and where that is.
    pub slot: u32,
    pub word: u32,
    pub shift: u8,
    /// The points that it is indexed by. A lone one is given twice.
    pub path: [u8; 2],
}

/// The bits of a family in one word, and the lowest bit of each of its slots there.
pub struct Bits {
    pub word: usize,
    pub all: u64,
    pub lowest: u64,
}

/// Such as `inbox[p][q].round`, for all `p` and `q`.
pub struct Family {
    /// Of each cell. A split one is taken as a whole, because its keys do not move in a simple way.
    pub shape: Arc<Shape>,
    pub sort: SortId,
    /// The number of points in each path.
    pub depth: usize,
    pub cells: Vec<Cell>,
    /// Where its cells start, in a list of those of all families.
    pub first: usize,
    pub bits: Vec<Bits>,
    /// The mask of one slot.
    pub mask: u64,
    by_path: [u8; MOST_POINTS * MOST_POINTS],
}

impl Family {
    /// The index of the cell to which a permutation takes this one.
    #[inline]
    pub fn target(&self, cell: &Cell, permutation: &Ranks) -> usize {
        let [p, q] = cell.path.map(|point| permutation[point as usize % MOST_POINTS]);
        self.by_path[usize::from(p << 4 | q)].into()
    }

    pub fn is_split(&self) -> bool {
        matches!(*self.shape, Shape::Split { .. })
    }
}

/// The first slot and the path of each of the parts that share a shape.
type Parts = Vec<(u32, [u8; 2])>;

struct Builder<'a> {
    layout: &'a Layout,
    sorts: &'a Sorts,
    operations: &'a Operations,
    families: Vec<Family>,
}

/// The slots in no family never change.
pub fn families(layout: &Layout, sorts: &Sorts, operations: &Operations) -> Vec<Family> {
    let mut builder = Builder { layout, sorts, operations, families: Vec::new() };
    for ((shape, &start), &sort) in layout.shapes.iter().zip(&layout.starts).zip(&sorts.variables) {
        builder.add(shape, sort, 0, vec![(start, [0; 2])]);
    }
    builder.families
}

impl Builder<'_> {
    fn add(&mut self, shape: &Arc<Shape>, id: SortId, depth: usize, parts: Parts) {
        if id == PLAIN && depth == 0 {
            return;
        }
        let Shape::Split { domain, cells } = &**shape else { return self.add_family(shape, id, depth, &parts) };
        let (sort, keys) = (self.sorts.get(id), self.operations.items(Form::Set, *domain).unwrap_or_default());
        if !self.moves_simply(keys, cells, sort.key, depth) {
            return self.add_family(shape, id, depth, &parts);
        }
        let (mut moving, mut moving_shape) = (Parts::new(), None);
        for ((&key, cell), (_, offset)) in keys.iter().zip(cells).zip(cell_starts(cells, 0)) {
            let inner = parts.iter().map(|&(start, path)| (start + offset, path));
            let Some(point) = self.sorts.point(key, sort.key).map(|point| point as u8) else {
                self.add(cell, sort.at(key), depth, inner.collect());
                continue;
            };
            moving.extend(inner.map(|(start, path)| (start, [if depth == 0 { point } else { path[0] }, point])));
            moving_shape = Some(cell);
        }
        moving_shape.into_iter().for_each(|cell| self.add(cell, sort.value, depth + 1, moving.clone()));
    }

    /// Whether each key stays, or is a point whose whole block are keys with cells of one shape.
    fn moves_simply(&self, keys: &[Handle], cells: &[Arc<Shape>], sort: SortId, depth: usize) -> bool {
        let moving: Vec<_> =
            keys.iter().zip(cells).filter_map(|(&key, cell)| Some((self.sorts.point(key, sort)?, cell))).collect();
        let is_key = |point: usize| moving.iter().any(|moved| moved.0 == point);
        let block_of =
            |point: usize| (0..MOST_POINTS).filter(move |&other| self.sorts.blocks[other] == self.sorts.blocks[point]);
        (sort == PLAIN || !keys.iter().any(|key| key.is_node()))
            && moving
                .iter()
                .all(|&(point, cell)| depth < 2 && Arc::ptr_eq(cell, moving[0].1) && block_of(point).all(is_key))
    }

    fn add_family(&mut self, shape: &Arc<Shape>, sort: SortId, depth: usize, parts: &Parts) {
        let slot = |index: u32| &self.layout.slots[index as usize];
        let mut family = Family {
            shape: Arc::clone(shape),
            sort,
            depth,
            cells: Vec::new(),
            first: self.families.last().map_or(0, |last| last.first + last.cells.len()),
            bits: Vec::new(),
            mask: (1 << slot(parts[0].0).bits) - 1,
            by_path: [0; _],
        };
        for &(start, path) in parts {
            family.by_path[usize::from(path[0] << 4 | path[1])] = family.cells.len() as u8;
            family.cells.push(Cell {
                slot: start,
                word: slot(start).word as u32,
                shift: slot(start).shift as u8,
                path,
            });
            for slot in (start..start + shape.slot_count()).map(slot) {
                match family.bits.iter_mut().find(|bits| bits.word == slot.word) {
                    Some(bits) => (bits.all, bits.lowest) = (bits.all | slot.mask(), bits.lowest | 1 << slot.shift),
                    None => family.bits.push(Bits { word: slot.word, all: slot.mask(), lowest: 1 << slot.shift }),
                }
            }
        }
        self.families.push(family);
    }
}
