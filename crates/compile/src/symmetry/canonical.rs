//! Picks one state from each orbit, without trying all permutations.
//!
//! Points get colours by the parts that they play in the state, and are sorted by colour. Points of one colour are
//! mostly *twins*: swapping them changes nothing, so their order does not matter. Other ties are refined by the
//! neighbours' colours, and at last broken in each possible way, of which the least result counts.

use std::sync::Arc;

use super::families::{Cell, Family, families};
use super::renamer::{Caches, Renamer, Summary, mix};
use super::sorts::{IDENTITY, MOST_POINTS, PLAIN, Ranks, Sorts, swap};
use crate::layout::Layout;
use crate::values::{Handle, Operations};

/// One worker's tools for one layout.
pub struct Canonicaliser {
    sorts: Arc<Sorts>,
    layout: Arc<Layout>,
    families: Vec<Family>,
    caches: Caches,
    room: Room,
}

struct Room {
    /// The families that some permutation changes in this state.
    active: Vec<usize>,
    /// For each of their cells: its code if its sort is plain, else its handle.
    contents: Vec<u32>,
    candidate: Vec<u64>,
}

impl Canonicaliser {
    pub fn new(sorts: Arc<Sorts>, layout: Arc<Layout>, operations: &Operations) -> Canonicaliser {
        let families = families(&layout, &sorts, operations);
        let contents = vec![0; families.iter().map(|family| family.cells.len()).sum()];
        let room = Room { active: Vec::new(), contents, candidate: vec![0; layout.width] };
        Canonicaliser { sorts, layout, families, caches: Caches::large(), room }
    }

    /// Writes the state that stands for the orbit of `state`, and returns the size of the orbit. The error is the
    /// values of a state of the orbit that does not fit the layout, or `None` if the heap is full.
    #[inline]
    pub fn canonical(
        &mut self,
        state: &[u64],
        least: &mut [u64],
        operations: &Operations,
    ) -> Result<u64, Option<Vec<Handle>>> {
        let mut search = Search {
            renamer: Renamer { sorts: &self.sorts, operations, caches: &mut self.caches },
            layout: &self.layout,
            families: &self.families,
            room: &mut self.room,
            state,
            least,
            points: self.sorts.points.len(),
            automorphisms: 0,
            asked: [0; _],
            twins: [0; _],
            misfit: None,
        };
        match search.load().and_then(|()| search.refine(self.sorts.blocks, 1)) {
            Some(()) if search.automorphisms == 1 => Ok(self.sorts.order),
            Some(()) => Ok(self.sorts.order / search.automorphisms),
            None => Err(search.misfit_values()),
        }
    }
}

struct Search<'a> {
    renamer: Renamer<'a>,
    layout: &'a Layout,
    families: &'a [Family],
    room: &'a mut Room,
    state: &'a [u64],
    least: &'a mut [u64],
    points: usize,
    /// The number of permutations found so far that take the state to `least`.
    automorphisms: u64,
    /// For each point, a bit for each other one.
    asked: [u16; MOST_POINTS],
    twins: [u16; MOST_POINTS],
    misfit: Option<Ranks>,
}

impl Search<'_> {
    #[inline]
    fn load(&mut self) -> Option<()> {
        let (state, operations) = (self.state, self.renamer.operations);
        self.room.active.clear();
        for (index, family) in self.families.iter().enumerate() {
            let code = |cell: &Cell| state[cell.word as usize] >> cell.shift & family.mask;
            let first = &self.layout.slots[family.cells[0].slot as usize];
            let is_uniform =
                || family.bits.iter().all(|bits| state[bits.word] & bits.all == code(&family.cells[0]) * bits.lowest);
            if !family.is_split() && is_uniform() && (family.sort == PLAIN || self.is_inert(first.read(state), family))
            {
                continue;
            }
            let mut contents = self.room.contents[family.first..].iter_mut().zip(&family.cells);
            if family.is_split() {
                contents.try_for_each(|(content, cell)| {
                    self.layout.part(&family.shape, cell.slot, state, operations).map(|value| *content = value.bits())
                })?;
            } else if let Some(dictionary) = first.dictionary.as_ref().filter(|_| family.sort != PLAIN) {
                contents.try_for_each(|(content, cell)| {
                    dictionary.value(code(cell) as u32).map(|value| *content = value.bits())
                })?;
            } else {
                contents.for_each(|(content, cell)| *content = code(cell) as u32);
            }
            self.room.active.push(index);
        }
        Some(())
    }

    /// Whether the value plainly has no point in it.
    #[inline]
    fn is_inert(&self, value: Handle, family: &Family) -> bool {
        match self.renamer.operations.heap().node(value) {
            Some(node) => node.items.is_empty(),
            None => self.renamer.sorts.point(value, family.sort).is_none(),
        }
    }

    /// Finds the least image among the permutations that sort the points by `colours`. A colour is the number of points
    /// before it. `copies` is how many choices of twins led here.
    fn refine(&mut self, mut colours: Ranks, copies: u64) -> Option<()> {
        loop {
            let finer = self.recoloured(&colours)?;
            let Some(tie) = self.first_real_tie(&finer)? else { return self.offer(&finer, copies) };
            if finer == colours {
                return self.break_tie(&colours, tie, copies);
            }
            colours = finer;
        }
    }

    #[inline]
    fn recoloured(&mut self, colours: &Ranks) -> Option<Ranks> {
        let (mut as_index, mut inside) = ([0u32; MOST_POINTS], Summary::default());
        for &index in &self.room.active {
            let family = &self.families[index];
            for (cell, &content) in family.cells.iter().zip(&self.room.contents[family.first..]) {
                let [p, q] = cell.path.map(|point| point as usize % MOST_POINTS);
                let mut place = (index as u64) << 48;
                if family.depth > 0 {
                    place |= u64::from(p == q) << 40 | u64::from(colours[p] << 4 | colours[q]) << 32;
                }
                let hash = if family.sort == PLAIN || self.is_inert(Handle::from_bits(content)?, family) {
                    if family.depth == 0 {
                        continue;
                    }
                    mix(content.into(), place)
                } else {
                    let summary = self.renamer.summary(Handle::from_bits(content)?, family.sort, colours);
                    if family.depth == 0 {
                        inside.add(&summary, place);
                        continue;
                    }
                    place |= u64::from(summary.roles[p]) << 16 | u64::from(summary.roles[q]);
                    inside.add(&summary, place);
                    mix(place, summary.hash)
                };
                as_index[p] = as_index[p].wrapping_add(hash as u32);
                as_index[q] = as_index[q].wrapping_add((hash >> 32) as u32);
            }
        }
        let keys: [i32; MOST_POINTS] = std::array::from_fn(|point| {
            let signature = as_index[point].wrapping_add(inside.roles[point].into()) & 0x07ff_ffff;
            i32::from(colours[point]) << 27 | signature as i32
        });
        let mut before = [0i32; MOST_POINTS];
        for &other in &keys[..self.points] {
            before.iter_mut().zip(keys).for_each(|(before, key)| *before += i32::from(other < key));
        }
        Some(before.map(|count| count as u8 % MOST_POINTS as u8))
    }

    /// The least colour whose points are not all twins.
    #[inline]
    fn first_real_tie(&mut self, colours: &Ranks) -> Option<Option<u8>> {
        let (mut firsts, mut tie) = ([u8::MAX; MOST_POINTS], u8::MAX);
        for (point, &colour) in colours[..self.points].iter().enumerate() {
            let first = &mut firsts[colour as usize % MOST_POINTS];
            if *first == u8::MAX {
                *first = point as u8;
            } else if colour < tie && !self.are_twins(usize::from(*first), point)? {
                tie = colour;
            }
        }
        Some((tie != u8::MAX).then_some(tie))
    }

    fn break_tie(&mut self, colours: &Ranks, tie: u8, copies: u64) -> Option<()> {
        let mut left: u32 = (0..self.points).filter(|&point| colours[point] == tie).map(|point| 1 << point).sum();
        while left != 0 {
            let (chosen, before) = (left.trailing_zeros() as usize, left.count_ones());
            left &= left - 1;
            for other in chosen + 1..self.points {
                if left >> other & 1 == 1 && self.are_twins(chosen, other)? {
                    left ^= 1 << other;
                }
            }
            let split =
                std::array::from_fn(|point| colours[point] + u8::from(colours[point] == tie && point != chosen));
            self.refine(split, copies * u64::from(before - left.count_ones()))?;
        }
        Some(())
    }

    #[inline]
    fn are_twins(&mut self, a: usize, b: usize) -> Option<bool> {
        if self.asked[a] >> b & 1 == 0 {
            self.asked[a] |= 1 << b;
            self.twins[a] |= u16::from(self.is_kept_by(&swap(a, b))?) << b;
        }
        Some(self.twins[a] >> b & 1 == 1)
    }

    fn is_kept_by(&mut self, permutation: &Ranks) -> Option<bool> {
        for family in self.room.active.iter().map(|&index| &self.families[index]) {
            let contents = &self.room.contents[family.first..];
            for (cell, &content) in family.cells.iter().zip(contents) {
                let other = contents[family.target(cell, permutation)];
                let is_kept = match family.sort {
                    PLAIN => content == other,
                    sort => self.renamer.maps_to(
                        Handle::from_bits(content)?,
                        Handle::from_bits(other)?,
                        sort,
                        permutation,
                    )?,
                };
                if !is_kept {
                    return Some(false);
                }
            }
        }
        Some(true)
    }

    /// Takes the image under a colouring whose ties are all between twins.
    #[inline]
    fn offer(&mut self, colours: &Ranks, mut copies: u64) -> Option<()> {
        let (mut permutation, mut taken) = (IDENTITY, [0u8; MOST_POINTS]);
        for (image, &colour) in permutation.iter_mut().zip(&colours[..self.points]) {
            let taken = &mut taken[colour as usize % MOST_POINTS];
            *image = colour + *taken;
            *taken += 1;
            copies *= u64::from(*taken);
        }
        self.room.candidate.copy_from_slice(self.state);
        if permutation != IDENTITY && self.write_image(&permutation).is_none() {
            self.misfit = Some(permutation);
            return None;
        }
        if self.automorphisms == 0 || self.room.candidate[..] < *self.least {
            self.least.copy_from_slice(&self.room.candidate);
            self.automorphisms = copies;
        } else if self.room.candidate == self.least {
            self.automorphisms += copies;
        }
        Some(())
    }

    #[inline]
    fn write_image(&mut self, permutation: &Ranks) -> Option<()> {
        let Room { active, contents, candidate } = &mut *self.room;
        for family in active.iter().map(|&index| &self.families[index]) {
            family.bits.iter().for_each(|bits| candidate[bits.word] &= !bits.all);
            for (cell, &content) in family.cells.iter().zip(&contents[family.first..]) {
                let target = &family.cells[family.target(cell, permutation)];
                if family.sort == PLAIN {
                    candidate[target.word as usize] |= u64::from(content) << target.shift;
                } else {
                    let image = self.renamer.image(Handle::from_bits(content)?, family.sort, permutation)?;
                    self.layout.pack_part(&family.shape, target.slot, image, candidate, self.renamer.operations)?;
                }
            }
        }
        Some(())
    }

    #[cold]
    fn misfit_values(&mut self) -> Option<Vec<Handle>> {
        let (permutation, sorts) = (self.misfit?, self.renamer.sorts);
        let values = self.layout.unpack(self.state, self.renamer.operations)?;
        values
            .iter()
            .zip(&sorts.variables)
            .map(|(&value, &sort)| self.renamer.image(value, sort, &permutation))
            .collect()
    }
}
