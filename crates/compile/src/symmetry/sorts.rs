//! A symmetry: blocks of interchangeable names, and where in a state they stand.
//!
//! The names are numbered as *points*. The group is that of all permutations that keep each point in its block.

use std::ops::Range;

use crate::values::Handle;

pub const MOST_POINTS: usize = 16;

/// A small number for each point: its image under a permutation, or its colour.
pub type Ranks = [u8; MOST_POINTS];

pub const IDENTITY: Ranks = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

pub type SortId = u32;

/// The sort of the places in which nothing moves.
pub const PLAIN: SortId = 0;

/// How a permutation acts on the values at some places.
#[derive(Default)]
pub struct Sort {
    /// The points that a value may be. The number 1 can be a process in one place and a round in another.
    pub points: Range<usize>,
    pub member: SortId,
    pub key: SortId,
    /// That of a function's values, but for those at the keys in `fields`.
    pub value: SortId,
    pub fields: Vec<(Handle, SortId)>,
}

pub struct Sorts {
    sorts: Vec<Sort>,
    pub variables: Vec<SortId>,
    pub points: Vec<Handle>,
    /// For each point, the first one of its block.
    pub blocks: Ranks,
    /// The number of permutations.
    pub order: u64,
}

impl Sort {
    #[inline]
    pub fn at(&self, key: Handle) -> SortId {
        self.fields.iter().find(|field| field.0 == key).map_or(self.value, |field| field.1)
    }
}

impl Sorts {
    pub fn new(variables: Vec<SortId>) -> Sorts {
        Sorts { sorts: vec![Sort::default()], variables, points: Vec::new(), blocks: IDENTITY, order: 1 }
    }

    /// The symmetry that exchanges these atoms wherever they are, in so many variables.
    pub fn everywhere(blocks: &[Vec<Handle>], variables: usize) -> Option<Sorts> {
        const ANY: SortId = 1;
        let mut sorts = Sorts::new(vec![ANY; variables]);
        blocks.iter().try_for_each(|block| sorts.add_block(block))?;
        sorts.add(Sort { points: 0..sorts.points.len(), member: ANY, key: ANY, value: ANY, fields: Vec::new() });
        Some(sorts)
    }

    pub fn add(&mut self, sort: Sort) {
        self.sorts.push(sort);
    }

    /// `None` if there is no room for it.
    pub fn add_block(&mut self, names: &[Handle]) -> Option<()> {
        let first = self.points.len();
        self.blocks
            .get_mut(first..first + names.len())
            .filter(|_| !names.iter().any(|name| name.is_node()))?
            .fill(first as u8);
        self.points.extend(names);
        self.order *= (1..=names.len() as u64).product::<u64>();
        Some(())
    }

    #[inline]
    pub fn get(&self, sort: SortId) -> &Sort {
        &self.sorts[sort as usize]
    }

    #[inline]
    pub fn point(&self, value: Handle, sort: SortId) -> Option<usize> {
        let points = self.get(sort).points.clone();
        self.points[points.clone()].iter().position(|&point| point == value).map(|index| points.start + index)
    }
}

#[inline]
pub fn swap(a: usize, b: usize) -> Ranks {
    let mut permutation = IDENTITY;
    permutation.swap(a, b);
    permutation
}
