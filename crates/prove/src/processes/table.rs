//! Reachable states of one instance, stored so that a formula can be tested on all of them at once.

use std::ops::ControlFlow;

use fastrand::Rng;
use hashbrown::{HashMap, HashSet};
use throng_model::Control;

use super::code::Code;
use super::ground::Ground;
use super::instance::{Domain, GAP, Instance, State};
use crate::Stop;
use crate::logic::Term;

pub const LANES: usize = 64;
/// A walk ends after this many tries that found nothing new.
const PATIENCE: usize = 12;

/// How a state was first reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Initial,
    /// From the state in that row.
    Step(u32),
    /// Only in a run in which processes vanish, which no universal invariant can tell from a real one.
    Abstract,
}

pub struct Table {
    pub instance: Instance,
    /// For each block of rows and each cell, its values in those rows.
    blocks: Vec<Box<[[i64; LANES]]>>,
    origins: Vec<Origin>,
    most_rows: usize,
    fingerprints: HashSet<u64>,
    /// The cells whose values can be renamed.
    renamable: Vec<(usize, i64)>,
    /// For each formula: its code, the rows where it holds, and how many rows have been tested.
    columns: Vec<(Code, Vec<u64>, usize)>,
    column_ids: HashMap<Term, usize>,
    /// Whether these are all the reachable states, up to renaming.
    pub is_complete: bool,
    /// By transition, whether it was seen to be enabled.
    pub fired: Vec<bool>,
}

impl Table {
    /// The table stops growing by itself at about `capacity` cells.
    pub fn new(instance: Instance, capacity: usize) -> Table {
        let most_rows = capacity / (instance.cells.len() + 4);
        let renamable = |(cell, domain): (usize, &Domain)| match *domain {
            Domain::Names { ordered: false, processes, .. } => Some((cell, processes * GAP)),
            _ => None,
        };
        let renamable = instance.domains.iter().enumerate().filter_map(renamable).collect();
        let (blocks, origins, fingerprints, columns, column_ids) = Default::default();
        let fired = vec![false; instance.rules.last().map_or(0, |rule| rule.transition + 1)];
        Table {
            instance,
            most_rows,
            fired,
            blocks,
            origins,
            fingerprints,
            renamable,
            columns,
            column_ids,
            is_complete: false,
        }
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= self.most_rows
    }

    pub fn state(&self, row: usize) -> State {
        self.blocks[row / LANES].iter().map(|values| values[row % LANES]).collect()
    }

    /// The origin of a successor of the state in `row`.
    pub fn after(&self, row: usize) -> Origin {
        if self.origins[row] == Origin::Abstract { Origin::Abstract } else { Origin::Step(row as u32) }
    }

    pub fn is_real(&self, row: usize) -> bool {
        self.origins[row] != Origin::Abstract
    }

    /// The states from an initial one to the one in `row`, which is real.
    pub fn run_to(&self, row: usize) -> Vec<State> {
        let parent =
            |&row: &usize| if let Origin::Step(parent) = self.origins[row] { Some(parent as usize) } else { None };
        let mut run = Vec::from_iter(std::iter::successors(Some(row), parent).map(|row| self.state(row)));
        run.reverse();
        run
    }

    /// Equal for states that differ only in the names of values that are not processes.
    fn fingerprint(&self, state: &[i64]) -> u64 {
        let mix = |hash: u64, value: i64| {
            let product = u128::from(hash ^ value as u64) * 0x9e37_79b9_7f4a_7c15_u128;
            product as u64 ^ (product >> 64) as u64 ^ 0x2545_f491_4f6c_dd1d
        };
        let (mut hash, mut start, mut met) = (1 << 63, 0, smallvec::SmallVec::<[i64; 32]>::new());
        for &(cell, first_outside) in &self.renamable {
            let (value, slots) = (state[cell], 0..first_outside);
            let name = if slots.contains(&value) {
                value
            } else {
                met.extend((!met.contains(&value)).then_some(value));
                -1 - met.iter().position(|&known| known == value).unwrap_or(0) as i64
            };
            (hash, start) = (mix(state[start..cell].iter().copied().fold(hash, mix), name), cell + 1);
        }
        state[start..].iter().copied().fold(hash, mix)
    }

    /// Stores a state unless it is known. Returns its row if it is new.
    pub fn add(&mut self, state: &[i64], origin: Origin) -> Option<usize> {
        self.fingerprints.insert(self.fingerprint(state)).then(|| self.push(state, origin))
    }

    /// Stores a state even if it is known.
    pub fn push(&mut self, state: &[i64], origin: Origin) -> usize {
        let row = self.len();
        if row.is_multiple_of(LANES) {
            self.blocks.push(vec![[0; LANES]; state.len()].into());
        }
        self.blocks[row / LANES].iter_mut().zip(state).for_each(|(values, &value)| values[row % LANES] = value);
        self.origins.push(origin);
        row
    }

    /// Brings the column of a ground formula up to date, and returns its number.
    pub fn column(&mut self, ground: &Ground, formula: Term) -> usize {
        let id = *self.column_ids.entry(formula).or_insert_with(|| {
            self.columns.push((self.instance.compile(ground, formula), Vec::new(), 0));
            self.columns.len() - 1
        });
        let (rows, (code, bits, tested)) = (self.origins.len(), &mut self.columns[id]);
        if *tested < rows {
            bits.truncate(*tested / LANES);
            for (at, block) in self.blocks.iter().enumerate().skip(bits.len()) {
                let word = code.values(block).iter().rev().fold(0, |word, &truth| word << 1 | truth as u64);
                bits.push(word & u64::MAX >> LANES.saturating_sub(rows - at * LANES));
            }
            *tested = rows;
        }
        id
    }

    pub fn bits(&self, column: usize) -> &[u64] {
        &self.columns[column].1
    }

    /// The first row from `start` on, or from its block on, that is in all the columns.
    pub fn first_row(&self, columns: &[usize], start: usize) -> Option<usize> {
        let Some((&first, rest)) = columns.split_first() else { return (start < self.len()).then_some(start) };
        self.bits(first).iter().enumerate().skip(start / LANES).filter(|(_, word)| **word != 0).find_map(
            |(at, &word)| {
                let word = rest.iter().fold(word, |word, &column| word & self.bits(column)[at]);
                (word != 0).then(|| at * LANES + word.trailing_zeros() as usize)
            },
        )
    }

    /// Fills an empty table breadth first, with up to about `limit` states. Returns the first that is `wanted`.
    pub fn breadth_first(&mut self, limit: usize, wanted: &Code, control: &Control) -> Result<Option<usize>, Stop> {
        let (mut found, mut next, width) = (Vec::new(), State::new(), self.instance.cells.len());
        let most_initial = limit.min(self.most_rows) / 8;
        let listed = self.instance.initial_states(None, 4 * (most_initial + 1) * (width + 1), &mut |state| {
            found.push(state.to_vec());
            if found.len() > most_initial || control.must_stop().is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        if listed.is_break() {
            return Ok(None);
        }
        for state in &found {
            if self.add(state, Origin::Initial).is_some() && wanted.holds(state) {
                return Ok(Some(self.len() - 1));
            }
        }
        let (mut row, mut successors) = (0, Vec::new());
        while row < self.len() && self.len() < limit && !self.is_full() {
            if row.is_multiple_of(1024) {
                Stop::poll(control)?;
            }
            let state = self.state(row);
            for rule in self.instance.rules.iter().filter(|rule| rule.guard.holds(&state)) {
                self.fired[rule.transition] = true;
                self.instance.successors(rule, &state, &mut next, &mut |next| successors.extend(next));
            }
            for next in successors.chunks(width.max(1)) {
                if self.add(next, Origin::Step(row as u32)).is_some() && wanted.holds(next) {
                    return Ok(Some(self.len() - 1));
                }
            }
            successors.clear();
            row += 1;
        }
        self.is_complete = row == self.len() && self.instance.is_exact;
        Ok(None)
    }

    pub fn add_random_initial(&mut self, rng: &mut Rng) -> Option<usize> {
        let mut found = None;
        let _ = self.instance.initial_states(Some(rng), 20 * self.instance.cells.len() + 1, &mut |state| {
            found = Some(state.to_vec());
            ControlFlow::Break(())
        });
        self.add(&found?, Origin::Initial)
    }

    /// Takes up to `steps` random steps from the state in `row`, and stores the new states. Returns the steps taken.
    pub fn walk(&mut self, mut row: usize, steps: usize, rng: &mut Rng) -> usize {
        // Each walk favours some transitions, which takes it further from the start than an even choice would.
        let favour: Vec<u8> = self.fired.iter().map(|_| [255, 255, 64, 8][rng.usize(..4)]).collect();
        let (mut state, mut next) = (self.state(row), State::new());
        let mut idle = 0;
        for step in 0..steps {
            idle += 1;
            if idle > PATIENCE {
                return step;
            }
            let Some(rule) = self.random_rule(&state, &favour, rng) else { return step };
            self.fired[self.instance.rules[rule].transition] = true;
            if !self.instance.random_successor(&self.instance.rules[rule], &state, &mut next, rng) {
                return step;
            }
            // A known state is passed over, so that the way to every stored one is stored too.
            if let Some(new) = self.add(&next, self.after(row)) {
                (row, idle) = (new, 0);
                std::mem::swap(&mut state, &mut next);
            }
        }
        steps
    }

    fn random_rule(&self, state: &[i64], favour: &[u8], rng: &mut Rng) -> Option<usize> {
        let (rules, mut fallback) = (&self.instance.rules, None);
        for _ in 0..3 * rules.len() {
            let at = rng.usize(..rules.len());
            if rules[at].guard.holds(state) {
                fallback = Some(at);
                if rng.u8(..) <= favour[rules[at].transition] {
                    break;
                }
            }
        }
        fallback
    }
}
