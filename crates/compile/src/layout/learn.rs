//! Chooses shapes from the values seen so far. A wrong guess costs time, never a state.

use std::sync::Arc;

use hashbrown::HashSet;

use super::{Dictionary, Layout, Shape};
use crate::values::{Form, Handle, Operations};

const MOST_CELLS: usize = 64;
/// Such an update puts the function together and takes it apart again.
const MOST_CELLS_UNDER_COMPUTED_UPDATES: usize = 8;
const MOST_SLOTS_IN_A_VARIABLE: usize = 512;
/// Beyond this, a dictionary misses the processor's cache and saves few bits.
const WIDEST_CODE: u32 = 14;
/// A record inside a variable stays whole while it has no more values than this.
const FEW_RECORDS: usize = 48;
/// A variable that holds more collections than this in a short sample will outgrow any dictionary.
const FEW_COLLECTIONS: usize = 16;
/// Spare bits make dictionaries large. With each this many variables, a part gets as few as if it had one more copy.
const MANY_VARIABLES: usize = 128;

/// How much room to leave for values that have not been seen.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// Enough that a short search need not widen.
    Generous,
    /// Little, once a search has seen much: so many spare bits for a part that may grow and has no copies.
    Snug(u32),
    /// None.
    Exact,
}

/// How the text takes a variable apart.
#[derive(Clone, Copy, Default)]
pub struct Indexing {
    /// How many levels it reads or writes by constant keys.
    pub levels: u32,
    /// A bit for each level that it updates at a computed key.
    pub computed_updates: u32,
}

pub struct Evidence<'a> {
    pub operations: &'a Operations,
    /// The values of the variables in states that must fit, besides those that fit the old layout.
    pub states: &'a [Vec<Handle>],
    pub indexing: &'a [Indexing],
    pub fit: Fit,
}

/// Where a part lies in its variable.
#[derive(Clone, Copy)]
struct Place {
    /// From this level down.
    indexing: Indexing,
    is_whole: bool,
    /// How many parts share the shape.
    copies: usize,
}

impl Evidence<'_> {
    /// A layout that fits the evidence, and every state that fits `old`.
    pub fn layout(&self, variables: usize, old: Option<&Layout>) -> Layout {
        let shape = |variable: usize| {
            let indexing = self.indexing[variable];
            let values = self.states.iter().map(|state| state[variable]).collect();
            self.shape(old.map(|old| &*old.shapes[variable]), values, Place { indexing, is_whole: true, copies: 1 })
        };
        Layout::new((0..variables).map(shape).collect())
    }

    fn shape(&self, old: Option<&Shape>, mut values: Vec<Handle>, place: Place) -> Arc<Shape> {
        let (mut old_bits, mut overflowed) = (None, false);
        match old {
            // What the stored states hold there is not known, so nothing narrower is safe.
            Some(Shape::Raw) => return Arc::new(Shape::Raw),
            Some(Shape::Split { domain, cells }) => {
                let fits = values.iter().all(|&value| self.domain(value) == Some(*domain));
                return Arc::new(if fits { self.split(*domain, Some(cells), &values, place) } else { Shape::Raw });
            }
            Some(Shape::Coded(dictionary)) => {
                (old_bits, overflowed) = (Some(dictionary.bits()), dictionary.has_overflowed());
                // Old values keep their codes, so that migrating them is a matter of moving bits.
                values.splice(..0, dictionary.values());
            }
            None => {}
        }
        let mut seen = HashSet::new();
        values.retain(|&value| seen.insert(value));
        // A part that has been whole is split only for good reason: if the guess fails, it becomes raw.
        let may_split = old.is_none() || overflowed;
        Arc::new(match self.domain_to_split(&values, place).filter(|_| may_split) {
            Some(domain) => self.split(domain, None, &values, place),
            None => match self.bits(&values, old_bits, overflowed, place) {
                bits if bits > WIDEST_CODE => Shape::Raw,
                bits => Shape::Coded(Arc::new(Dictionary::new(bits, &values))),
            },
        })
    }

    fn domain(&self, value: Handle) -> Option<Handle> {
        self.operations.pairs(value).map(|(domain, _)| domain)
    }

    fn keys(&self, domain: Handle) -> &[Handle] {
        self.operations.items(Form::Set, domain).unwrap_or_default()
    }

    fn is_record(&self, domain: Handle) -> bool {
        self.keys(domain).iter().all(|key| key.tag() == Handle::STRING)
    }

    fn domain_to_split(&self, values: &[Handle], place: Place) -> Option<Handle> {
        let domain = self.domain(*values.first()?)?;
        let cells = self.keys(domain).len();
        let worth_it =
            place.indexing.levels > 0 && (place.is_whole || !self.is_record(domain) || values.len() > FEW_RECORDS);
        let most =
            if place.indexing.computed_updates & 1 == 0 { MOST_CELLS } else { MOST_CELLS_UNDER_COMPUTED_UPDATES };
        let affordable = (1..=most).contains(&cells) && cells * place.copies <= MOST_SLOTS_IN_A_VARIABLE;
        (worth_it && affordable && values.iter().all(|&value| self.domain(value) == Some(domain))).then_some(domain)
    }

    fn split(&self, domain: Handle, old: Option<&Vec<Arc<Shape>>>, values: &[Handle], place: Place) -> Shape {
        let count = self.keys(domain).len();
        let rows = values.iter().filter_map(|&value| self.operations.pairs(value)).map(|(_, cells)| cells);
        let Indexing { levels, computed_updates } = place.indexing;
        let indexing = Indexing { levels: levels.saturating_sub(1), computed_updates: computed_updates >> 1 };
        let inner = Place { indexing, is_whole: false, ..place };
        let old_cell = |at: usize| old.map(|cells| &*cells[at]);
        let cells = if self.is_record(domain) {
            (0..count).map(|at| self.shape(old_cell(at), rows.clone().map(|row| row[at]).collect(), inner)).collect()
        } else {
            vec![
                self.shape(
                    old_cell(0),
                    rows.flatten().copied().collect(),
                    Place { copies: place.copies * count, ..inner }
                );
                count
            ]
        };
        Shape::Split { domain, cells }
    }

    fn bits(&self, values: &[Handle], old_bits: Option<u32>, overflowed: bool, place: Place) -> u32 {
        let needed = (values.len() + usize::from(overflowed)).max(2).next_power_of_two().ilog2();
        if self.fit == Fit::Exact
            || !overflowed && !values.is_empty() && values.iter().all(|value| value.as_bool().is_some())
        {
            return needed;
        }
        // Names and flags are few, while numbers and collections tend to grow.
        let may_grow = values.is_empty() || values.iter().any(|value| value.is_node() || value.as_int().is_some());
        match old_bits {
            Some(old) if let Fit::Snug(extra) = self.fit => {
                let spare = if place.copies > 8 { 0 } else { values.len() / 4 + 1 };
                let bits = (values.len() + spare).next_power_of_two().ilog2().min(old).max(needed)
                    + u32::from(needed > old && place.copies == 1) * 3;
                if may_grow && place.copies == 1 { (bits + extra).min(WIDEST_CODE).max(bits) } else { bits }
            }
            Some(old) if needed > old => needed + if place.copies == 1 { 4 } else { 2 },
            // One widening is as dear as several, so whatever is half full grows with it.
            Some(old) => old + u32::from(needed == old && may_grow),
            None => match (place.copies.max(self.indexing.len() / MANY_VARIABLES), may_grow) {
                (1, true) if values.len() > FEW_COLLECTIONS && values.iter().any(|value| value.is_node()) => u32::BITS,
                (1, true) => (needed + 6).max(10),
                (..=8, true) => (needed + 4).max(6),
                (..=8, false) | (_, true) => (needed + 2).max(4),
                (_, false) => (needed + 1).max(3),
            },
        }
    }
}
