//! Packed states, together with the machine that gives them their meaning.

use rayon::prelude::*;
use throng_compile::{Machine, Migration, Worker};
use throng_model::State;

use super::Budget;
use super::crew::Lane;
use crate::incident::{Halt, Place};
use crate::store::{Graph, NONE, Rows, Spill, StateId, Store};

const KEYS_PER_CLAIM: usize = 64;
const STEPS_PER_RELEASE: usize = 16;

pub struct Space {
    pub machine: Machine,
    pub store: Store,
    pub graph: Option<Graph>,
    pub budget: Budget,
    /// The way to the machine's layout, if the states could not be moved to that. They can then only be decoded.
    pub torn: Option<Migration>,
    /// How many states the last round has added.
    pub last_found: StateId,
}

impl Space {
    /// Lets the machine choose a new layout, and moves everything to it. The lanes get new workers.
    pub fn adapt(&mut self, lanes: &mut [Lane]) -> Result<(), Halt> {
        self.repack(lanes)?;
        self.reindex(lanes)
    }

    /// Adapts the states alone. [`Space::reindex`] must follow before the search goes on.
    pub fn repack(&mut self, lanes: &mut [Lane]) -> Result<(), Halt> {
        let migration = self.machine.adapt();
        let migrated = self.migrate(&migration);
        self.torn = migrated.is_err().then_some(migration);
        lanes.iter_mut().for_each(|lane| *lane = Lane::new(&self.machine));
        migrated
    }

    fn migrate(&mut self, migration: &Migration) -> Result<(), Halt> {
        let width = self.machine.width();
        let rows = self.store.states.len() + self.arrivals().map_or(0, |arrivals| arrivals.len());
        let growth = rows * width.saturating_sub(self.store.states.width()) * 8;
        if growth > 0 && !self.fits(growth as u64) {
            self.spill_arrays()?;
        }
        let arrivals = self.graph.as_mut().and_then(|graph| graph.arrivals.as_mut());
        for rows in arrivals.into_iter().chain([&mut self.store.states]) {
            rows.migrate(migration, width, self.budget.scratch.as_ref()).map_err(|error| self.budget.failure(error))?;
        }
        Ok(())
    }

    /// Has one of the threads' shares of the memory for the next round cleared, while there is other work to even that out.
    pub fn touch_ahead(&self, thread: usize, threads: usize) {
        let growth = f64::from(self.last_found) / f64::from(self.store.len().max(1));
        self.arrays().skip(thread).step_by(threads).for_each(|array| array.touch_ahead(growth));
    }

    pub fn arrivals(&self) -> Option<&Rows> {
        self.graph.as_ref()?.arrivals.as_ref()
    }

    /// Makes the keys, the sizes of the orbits and the seen set from the states.
    pub fn reindex(&mut self, lanes: &mut [Lane]) -> Result<(), Halt> {
        while self.store.keys.is_some() {
            self.store.keys = Some(Rows::new(1));
            match self.keys(lanes) {
                Err(Halt::Outgrown) => self.repack(lanes)?,
                keys => {
                    self.store.keys = Some(keys?);
                    break;
                }
            }
        }
        self.rebuild_seen_set()
    }

    /// The key of each stored state. It also fills in the sizes of orbits that the store lacks.
    pub fn keys(&mut self, lanes: &mut [Lane]) -> Result<Rows, Halt> {
        let (count, width) = (self.store.len() as usize, self.machine.key_width().unwrap_or(self.machine.width()));
        let is_roomy = self.store.archives.is_empty() && self.fits((count * (width + 1) * 8) as u64);
        if !is_roomy {
            self.spill_arrays()?;
        }
        let (mut orbits, scratch) = (self.store.orbits.take(), self.budget.scratch.as_ref().filter(|_| !is_roomy));
        let key_of = |worker: &mut Worker, id: StateId, key: &mut [u64]| {
            worker.set_level(self.store.level(id));
            worker.key(self.store.state(id), key).map_err(|stop| Halt::of(stop, Place::at(id)))
        };
        let failure = |error| self.budget.failure(error);
        let keys = Rows::made((count, width), scratch, failure, |ids, words| {
            let (share, mut sizes) = (ids.len().div_ceil(lanes.len()).max(KEYS_PER_CLAIM), vec![0; ids.len()]);
            let parts = words.par_chunks_mut(share * width).zip(sizes.par_chunks_mut(share)).zip(&mut *lanes);
            parts.enumerate().try_for_each(|(part, ((words, sizes), lane))| {
                let mut each = words.chunks_mut(width).zip(sizes).zip((ids.start + part * share) as StateId..);
                each.try_for_each(|((key, size), id)| key_of(&mut lane.worker, id, key).map(|found| *size = found))
            })?;
            self.release();
            let Some(orbits) = orbits.as_mut().filter(|orbits| orbits.len() < ids.end) else { return Ok(()) };
            let lacking = &sizes[orbits.len() - ids.start..];
            orbits.extend(lacking.len()).copy_from_slice(lacking);
            scratch.map_or(Ok(()), |scratch| orbits.spill(scratch)).map_err(failure)
        });
        self.store.orbits = orbits;
        keys
    }

    pub fn decode(&self, id: StateId) -> State {
        let Some(migration) = &self.torn else { return self.machine.decode(self.store.state(id)) };
        let mut state = vec![0; self.machine.width()];
        migration.apply(self.store.state(id), &mut state);
        self.machine.decode(&state)
    }

    /// A shortest run to a place.
    pub fn run_to(&self, place: &Place) -> Vec<State> {
        let (mut run, mut id): (Vec<_>, _) = (place.then.iter().rev().cloned().collect(), place.stored);
        while id != NONE {
            run.push(self.decode(id));
            id = self.store.parents[id as usize];
            if run.len().is_multiple_of(STEPS_PER_RELEASE) {
                self.release();
            }
        }
        run.reverse();
        run
    }
}
