//! Breadth-first search, level by level.
//!
//! A level is worked off in rounds: generate batches of successors, admit the new states, inspect them. A large round
//! runs on all threads and a small one on this thread alone. Either way, states are numbered and faults are met in the
//! order of a single worker, so the answer depends neither on timing nor on the number of threads.

mod admit;
mod batch;
mod budget;
mod commit;
mod crew;
mod initial;
mod inquiry;
mod keys;
mod ledger;
mod offer;
mod pace;
mod recent;
mod resuming;
mod rules;
mod saving;
mod space;
mod spill;
mod spread;

use admit::Intake;
use batch::Round;
pub use budget::Budget;
use crew::{Lane, Pool};
pub use ledger::Counts;
use ledger::Ledger;
use pace::Pace;
use rules::Rules;
pub use rules::Wishes;
pub use saving::Saver;
pub use space::Space;
pub use spread::{Spread, gather};
use throng_compile::{Machine, Worker};
use throng_eval::Instance;
use throng_model::{Control, Progress, Statistics};

use crate::incident::{Halt, poll};
use crate::plan::Plan;
use crate::store::{Graph, Pages, Rows, StateId, Store};

const STEPS_PER_BATCH: usize = 2048;
/// One state with this many successors is worth admitting on all threads.
const STEPS_WORTH_SHARING: usize = 8192;
/// A reduction is given up if it saves less than this factor, once enough is stored to tell and before too much is.
const LEAST_GAIN: u64 = 3;
const JUDGE_REDUCTION: std::ops::Range<u64> = 5_000..200_000;
/// About how many steps a search makes for each state that it stores.
const STEPS_PER_STATE: u64 = 4;
const MOST_SHARDS: usize = 64;

pub struct Search<'a> {
    rules: Rules<'a>,
    pub space: Space,
    pub ledger: Ledger,
    lanes: Vec<Lane>,
    intakes: Vec<Intake>,
    pace: Pace,
    /// The steps generated so far, wasted ones included.
    work: u64,
    /// Set these before the search runs: to write checkpoints, and to be one host of a cluster.
    pub saver: Option<Saver<'a>>,
    pub spread: Option<Spread<'a>>,
}

/// Judged when a level has been expanded.
fn reduction_is_poor(expanded: u64, distinct: u64, stored: u64) -> bool {
    JUDGE_REDUCTION.contains(&expanded) && distinct / LEAST_GAIN < stored
}

/// Why [`Search::run`] came back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Finished,
    Grown,
}

impl<'a> Search<'a> {
    /// It uses the threads of the current pool.
    pub fn new(instance: &'a Instance, plan: &'a Plan, machine: Machine, control: &'a Control, wishes: Wishes) -> Self {
        let (threads, budget) = (rayon::current_num_threads(), Budget::new(control));
        let mut search = Search {
            rules: Rules::new(instance, plan, control, wishes),
            lanes: (0..threads).map(|_| Lane::new(&machine)).collect(),
            intakes: (0..threads.min(MOST_SHARDS)).map(|_| Intake::default()).collect(),
            space: Space { machine, store: Store::new(1, None, 0), graph: None, budget, torn: None, last_found: 0 },
            ledger: Ledger::default(),
            pace: Pace::new(),
            work: 0,
            saver: None,
            spread: None,
        };
        search.clear();
        search
    }

    fn clear(&mut self) {
        let Rules { instance, plan, control, wishes, .. } = self.rules;
        let (width, key_width) = (self.space.machine.width(), self.space.machine.key_width().filter(|_| wishes.keys));
        self.rules = Rules::new(instance, plan, control, wishes);
        self.space.store = Store::new(width, key_width, self.intakes.len());
        self.space.store.orbits = self.space.machine.is_reduced().then(Pages::default);
        self.space.graph = plan
            .liveness
            .as_ref()
            .map(|liveness| Graph::new((key_width.is_some() && liveness.reads_steps()).then(|| Rows::new(width))));
        self.intakes.fill_with(Intake::default);
        self.space.store.origins = wishes.is_spread.then(Pages::default);
        let (actions, has_edges) =
            (instance.model().actions.len(), wishes.edges || !(plan.check_deadlock || wishes.is_spread));
        let (coverage, discoveries) = (vec![0; actions], vec![0; if wishes.discoveries { actions } else { 0 }]);
        let counts = Counts { coverage, discoveries, has_edges, ..Counts::default() };
        self.ledger = Ledger { counts, edges: has_edges.then(Vec::new), violations: Vec::new() };
    }

    /// Searches on until all is done, or until a level ends with `states` states or more.
    pub fn run(&mut self, states: StateId) -> Result<Pause, Halt> {
        let mut pools: Vec<_> = self.lanes.iter().map(|_| Pool::default()).collect();
        if self.spread.is_some() {
            return self.run_spread(pools);
        }
        if self.space.store.level_ends.is_empty() {
            self.store_initial_states(&mut pools[0])?;
            self.begin_level(&mut pools);
        }
        loop {
            let level_end = self.space.store.level_ends[self.space.store.level_ends.len() - 1];
            while self.ledger.counts.expanded < level_end {
                match self.round(level_end, &mut pools) {
                    Ok(()) if !self.space.machine.wants_to_adapt(self.work) => {}
                    Ok(()) | Err(Halt::Outgrown) => self.adapt()?,
                    Err(halt) => return Err(halt),
                }
            }
            let Counts { stored, distinct, .. } = self.ledger.counts;
            if self.space.store.orbits.is_some() && reduction_is_poor(level_end.into(), distinct, stored.into()) {
                return Err(Halt::Irreducible);
            }
            if stored == level_end {
                return Ok(Pause::Finished);
            }
            self.begin_level(&mut pools);
            if stored >= states {
                return Ok(Pause::Grown);
            }
        }
    }

    #[inline]
    fn begin_level(&mut self, pools: &mut [Pool]) {
        self.space.store.level_ends.push(self.space.store.len());
        for lane in &mut self.lanes {
            (lane.grain, lane.is_settled) = (1, false);
            lane.forget(0);
        }
        if self.space.budget.has_outsized_buffers() {
            pools.fill_with(Pool::default);
            self.intakes.fill_with(Intake::default);
            self.space.budget.forget_buffers();
        }
    }

    /// Early batches are small, because the machine is slow until it has seen some states and adapted.
    fn batch_size(&self) -> usize {
        if self.rules.plan.effects.any && self.lanes.len() == 1 {
            1
        } else {
            (self.work as usize / 4).clamp(8, STEPS_PER_BATCH)
        }
    }

    fn view(&self) -> Round<'_> {
        Round::new(&self.rules, &self.space, &self.ledger)
    }

    /// Expands some of the states up to `level_end`.
    #[inline]
    fn round(&mut self, level_end: StateId, pools: &mut [Pool]) -> Result<(), Halt> {
        let (sources, size, threads) = (self.ledger.counts.expanded..level_end, self.batch_size(), self.lanes.len());
        let round = Round::new(&self.rules, &self.space, &self.ledger);
        let wants_many_batches = threads > 1 || (size == STEPS_PER_BATCH && !self.space.store.archives.is_empty());
        if wants_many_batches && self.pace.is_worth_sharing(sources.len()) {
            let mut batches = crew::expand(round, &mut self.lanes, pools, sources, size, self.work);
            return self.commit(&mut batches, threads);
        }
        pools[0].clear();
        let (batch, lane) = (pools[0].next(round), &mut self.lanes[0]);
        batch.expand(round, &mut lane.worker, sources, size);
        let threads = if batch.steps.len() >= STEPS_WORTH_SHARING { threads } else { 1 };
        batch.prepare(round, lane);
        batch.finish(round, &mut self.lanes[..threads], threads.min(self.intakes.len()));
        self.commit(&mut [batch], threads)
    }

    fn watch(&mut self) -> Result<(), Halt> {
        if self.pace.is_time_to_report() {
            (self.rules.control.progress)(Progress::Search(self.statistics()));
            self.space.measure(false);
        }
        if self.rules.control.memory.is_some() {
            self.space.make_room(0)?;
        }
        poll(self.rules.control)
    }

    pub fn adapt(&mut self) -> Result<(), Halt> {
        self.space.adapt(&mut self.lanes)?;
        self.pace.restart();
        poll(self.rules.control)
    }

    /// Frees what memory it can for a search for cycles.
    pub fn make_way(&mut self, pause: Pause) -> Result<(), Halt> {
        self.intakes.fill_with(Intake::default);
        self.space.budget.forget_buffers();
        self.space.make_way(pause == Pause::Finished)
    }

    /// Does a job on the stored states, again after adapting if it meets a value that does not fit.
    pub fn with_workers<T>(
        &mut self,
        mut job: impl FnMut(&Space, &mut [&mut Worker]) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        loop {
            let mut workers: Vec<_> = self.lanes.iter_mut().map(|lane| &mut lane.worker).collect();
            match job(&self.space, &mut workers) {
                Err(Halt::Outgrown) => self.adapt()?,
                result => return result,
            }
        }
    }

    /// The number of different keys among the stored states.
    pub fn count_keys(&mut self) -> Result<u64, Halt> {
        let keys = loop {
            match self.space.keys(&mut self.lanes) {
                Err(Halt::Outgrown) => self.adapt()?,
                keys => break keys?,
            }
        };
        Ok(keys.words().chunks(keys.width()).collect::<hashbrown::HashSet<_>>().len() as u64)
    }

    pub fn statistics(&self) -> Statistics {
        self.spread.as_ref().map_or_else(|| self.own_statistics(), |spread| spread.statistics)
    }

    fn own_statistics(&self) -> Statistics {
        let (store, Counts { stored, expanded, generated, distinct, .. }) = (&self.space.store, &self.ledger.counts);
        Statistics {
            distinct: *distinct,
            generated: *generated,
            stored: u64::from(*stored),
            queued: store.count(*expanded..*stored),
            depth: stored.checked_sub(1).map_or(0, |last| store.level(last)),
            initial: store.count(0..store.initial().end.min(*stored)),
            runs: 0,
        }
    }
}
