//! Packed states, together with the machine that gives them their meaning.

use rayon::prelude::*;
use throng_compile::{Machine, Worker};
use throng_model::State;

use super::crew::Lane;
use crate::incident::{Halt, Place};
use crate::store::{Graph, Rows, StateId, Store};

const KEYS_PER_CLAIM: usize = 64;

pub struct Space {
    pub machine: Machine,
    pub store: Store,
    pub graph: Option<Graph>,
}

impl Space {
    /// Lets the machine choose a new layout, and moves everything to it. The lanes get new workers.
    pub fn adapt(&mut self, lanes: &mut [Lane]) -> Result<(), Halt> {
        loop {
            let migration = self.machine.adapt();
            let arrivals = self.graph.as_mut().and_then(|graph| graph.arrivals.as_mut());
            for rows in arrivals.into_iter().chain([&mut self.store.states]) {
                rows.migrate(&migration, self.machine.width());
            }
            lanes.iter_mut().for_each(|lane| *lane = Lane::new(&self.machine));
            if self.store.keys.is_some() {
                self.store.keys = match self.keys(lanes) {
                    Err(Halt::Outgrown) => continue,
                    keys => Some(keys?),
                };
            }
            self.store.reindex();
            return Ok(());
        }
    }

    /// The key of each stored state.
    pub fn keys(&self, lanes: &mut [Lane]) -> Result<Rows, Halt> {
        let width = self.machine.key_width().unwrap_or(self.machine.width());
        let mut keys = Rows::new(width);
        let key_of = |worker: &mut Worker, id: StateId, key: &mut [u64]| {
            worker.set_level(self.store.level(id));
            worker.key(self.store.state(id), key).map(drop).map_err(|stop| Halt::of(stop, Place::at(id)))
        };
        let words = keys.extend(self.store.len() as usize);
        let share = (self.store.len() as usize).div_ceil(lanes.len()).max(KEYS_PER_CLAIM);
        words.par_chunks_mut(share * width).zip(lanes).enumerate().try_for_each(|(part, (words, lane))| {
            let ids = (part * share) as StateId..;
            words.chunks_mut(width).zip(ids).try_for_each(|(key, id)| key_of(&mut lane.worker, id, key))
        })?;
        Ok(keys)
    }

    /// A shortest run to a place.
    pub fn run_to(&self, place: &Place) -> Vec<State> {
        let stored = self.store.path(place.stored).into_iter().map(|id| self.machine.decode(self.store.state(id)));
        stored.chain(place.then.clone()).collect()
    }

    /// The most memory in use while `more` states are offered.
    pub fn peak_bytes(&self, more: usize) -> u64 {
        self.store.peak_bytes(more) + self.graph.as_ref().map_or(0, Graph::bytes) + self.machine.bytes()
    }
}
