//! Reachable states of the small instances. They refute guesses before a solver is asked.

use fastrand::Rng;
use throng_model::Control;

use super::code::Code;
use super::cube::Cube;
use super::ground::{Ground, MOST_SLOTS, Size, Slots, injections, members};
use super::instance::Instance;
use super::table::{LANES, Table};
use crate::Stop;
use crate::logic::Term;

/// An instance with no more states than this is listed whole.
const SMALL: usize = 2000;
/// The most cells that are stored for one size.
const CAPACITY: usize = 6 << 20;
/// The steps of a new instance's first walks, and of a short walk.
const FIRST_STEPS: usize = 1000;
const WALK: usize = 60;

/// A stored state in a cube, with the processes that put it there.
#[derive(Clone)]
pub struct Hit {
    pub size: usize,
    pub row: usize,
    pub images: Slots,
}

pub struct Samples {
    /// By size.
    tables: Vec<Option<Table>>,
    pub rng: Rng,
}

impl Samples {
    pub fn new(seed: u64) -> Samples {
        Samples { tables: (0..=MOST_SLOTS).map(|_| None).collect(), rng: Rng::with_seed(seed) }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().flatten()
    }

    /// The table of a size that has been opened.
    pub fn table(&mut self, size: usize) -> &mut Table {
        self.tables[size].as_mut().expect("the size is open")
    }

    /// Starts to sample the instance with `size` processes, unless that has been done.
    pub fn open(&mut self, ground: &mut Ground, size: usize, control: &Control) -> Result<&mut Table, Stop> {
        if self.tables[size].is_none() {
            let table = self.tables[size].insert(Table::new(Instance::new(ground, size), CAPACITY));
            table.breadth_first(SMALL, &Code::Constant(0), control)?;
            self.grow(size, FIRST_STEPS);
        }
        Ok(self.table(size))
    }

    /// Walks from initial states and from stored ones.
    pub fn grow(&mut self, size: usize, mut steps: usize) {
        let Some(table) = self.tables[size].as_mut().filter(|table| !table.is_complete) else { return };
        while steps > 0 && !table.is_full() {
            let initial =
                if table.len() == 0 || self.rng.u8(..4) < 2 { table.add_random_initial(&mut self.rng) } else { None };
            let start = initial.or_else(|| (table.len() > 0).then(|| self.rng.usize(..table.len())));
            let length = WALK << self.rng.u32(..4);
            steps = steps.saturating_sub(WALK / 4 + start.map_or(WALK, |row| table.walk(row, length, &mut self.rng)));
        }
    }

    /// Walks from the rows from `start` on, which hold states of a kind that the samples had lacked.
    pub fn spread(&mut self, size: usize, start: usize, mut steps: usize) {
        let Some(table) = self.tables[size].as_mut() else { return };
        let end = table.len();
        while steps > 0 && start < end && !table.is_full() {
            let last = if self.rng.bool() { end } else { table.len() };
            steps = steps.saturating_sub(4 + table.walk(self.rng.usize(start..last), WALK / 3, &mut self.rng));
        }
    }

    /// The number of rows of each size.
    pub fn lengths(&self) -> Vec<usize> {
        self.tables.iter().map(|table| table.as_ref().map_or(0, Table::len)).collect()
    }

    /// A state in the cube. The rows before `known`, by size, may be skipped.
    pub fn hit(&mut self, ground: &mut Ground, cube: &Cube, known: &[usize]) -> Option<Hit> {
        self.find(ground, &cube.literals, (1 << cube.slots) - 1, known)
    }

    /// A state where the literals hold for some choice of the slots in `mask`.
    pub fn find(&mut self, ground: &mut Ground, literals: &[Term], mask: u16, known: &[usize]) -> Option<Hit> {
        let count = mask.count_ones() as usize;
        let (mut images, mut columns) = (Slots::from_elem(0, MOST_SLOTS), Vec::new());
        for (size, table) in self.tables.iter_mut().enumerate().skip(count) {
            let start = known.get(size).copied().unwrap_or(0);
            let Some(table) = table.as_mut().filter(|table| start < table.len()) else { continue };
            for choice in injections(count, size) {
                members(mask).zip(choice).for_each(|(slot, image)| images[slot] = image);
                columns.clear();
                for &literal in literals {
                    let formula = ground.place(literal, &images, Size::Exactly(size));
                    columns.push(table.column(ground, formula));
                }
                if let Some(row) = table.first_row(&columns, start) {
                    return Some(Hit { size, row, images });
                }
            }
        }
        None
    }

    /// Whether a literal about the slots of a hit holds there.
    pub fn holds(&mut self, ground: &mut Ground, literal: Term, hit: &Hit) -> bool {
        let (formula, table) = (ground.place(literal, &hit.images, Size::Exactly(hit.size)), self.table(hit.size));
        let column = table.column(ground, formula);
        table.bits(column)[hit.row / LANES] >> (hit.row % LANES) & 1 == 1
    }

    /// A state of a larger instance, in the instance of the processes in `kept`.
    pub fn restrict(&self, ground: &Ground, hit: &Hit, kept: &[u8]) -> Option<Vec<i64>> {
        let (small, large) = (self.tables[kept.len()].as_ref()?, self.tables[hit.size].as_ref()?);
        Some(small.instance.restrict(ground, &large.instance, &large.state(hit.row), kept))
    }
}
