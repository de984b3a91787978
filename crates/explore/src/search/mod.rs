//! Breadth-first search, level by level.
//!
//! A level is worked off in rounds: generate batches of successors, admit the new states, inspect them. A large round
//! runs on all threads and a small one on this thread alone. Either way, states are numbered and faults are met in the
//! order of a single worker, so the answer depends neither on timing nor on the number of threads.

mod admit;
mod batch;
mod budget;
mod crew;
mod initial;
mod inquiry;
mod ledger;
mod pace;
mod recent;
mod resuming;
mod rules;
mod saving;
mod space;
mod spill;
mod spread;

use admit::{Intake, admit};
use batch::{Batch, Round};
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
use throng_model::{Control, Progress, Statistics, Unfinished};

use crate::facts;
use crate::incident::{Cause, Halt, poll};
use crate::plan::{Plan, Scope};
use crate::store::{Graph, NONE, Pages, Rows, StateId, Store};

const STEPS_PER_BATCH: usize = 2048;
/// One state with this many successors is worth admitting on all threads.
const STEPS_WORTH_SHARING: usize = 8192;
/// A reduction is given up if it saves less than this factor, once enough is stored to tell and before too much is.
const LEAST_GAIN: u64 = 3;
const JUDGE_REDUCTION: std::ops::Range<u64> = 5_000..200_000;
const STEPS_OF_A_SMALL_SEARCH: usize = 4096;
/// About how many steps a search makes for each state that it stores.
const STEPS_PER_STATE: u64 = 4;
/// In batches. The buffers of such a round can take much more memory than was known.
const LONG_ROUND: usize = 8;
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

/// How many of a round's batches come before its first gap, and what made that.
#[inline]
fn first_gap(batches: &mut [&mut Batch], lanes: &mut [Lane]) -> (usize, Option<Halt>) {
    let gap = batches.iter().position(|batch| batch.is_short || batch.halt.is_some());
    if gap.is_some() {
        lanes.iter_mut().for_each(|lane| lane.recent.forget());
    }
    let halt = gap.and_then(|gap| batches[gap].halt.take());
    (gap.map_or(batches.len(), |gap| gap + usize::from(halt.is_none())), halt)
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
        let (threads, budget) = (rayon::current_num_threads(), Budget::new(control, None));
        let mut search = Search {
            rules: Rules::new(instance, plan, control, wishes),
            lanes: (0..threads).map(|_| Lane::new(&machine)).collect(),
            intakes: (0..threads.min(MOST_SHARDS)).map(|_| Intake::default()).collect(),
            space: Space { machine, store: Store::new(1, None, 0), graph: None, budget, torn: None },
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
            lane.recent.forget();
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
        batch.prepare(round, lane, threads.min(self.intakes.len()));
        self.commit(&mut [batch], threads)
    }

    /// Takes in the batches up to the first gap, and reports what made the gap.
    #[inline]
    fn commit(&mut self, batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        let steps: usize = batches.iter().map(|batch| batch.steps.len()).sum();
        // An initial state is sure to be stored, and so weighs more when it comes to narrowing the layout.
        self.work += steps as u64 * if self.space.store.level_ends.is_empty() { STEPS_PER_STATE } else { 1 };
        let ((usable, halt), expanded) = (first_gap(batches, &mut self.lanes), self.ledger.counts.expanded);
        self.take_in(&mut batches[..usable], threads)?;
        if self.pace.count((self.ledger.counts.expanded - expanded) as usize, steps, threads) {
            self.watch()?;
            let is_due = |saver: &Saver| saver.keeper.is_due();
            if self.spread.is_none() && expanded > 0 && self.saver.as_ref().is_some_and(is_due) {
                self.save()?;
            }
        }
        if self.rules.plan.effects.ordered {
            facts::keep_up(self.rules.instance, self.rules.plan.effects, self.statistics())?;
        }
        halt.map_or(Ok(()), Err)
    }

    /// A long round is there to ask the archives once. It is admitted in parts, so that the tables need less room.
    #[inline]
    fn take_in(&mut self, mut batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        self.space.budget.note_round(batches.iter().map(|batch| batch.steps.len()).sum(), &self.space.store);
        if !self.space.store.archives.is_empty() && batches.len() > LONG_ROUND {
            self.space.measure(false);
        }
        let mut has_answers = false;
        while !batches.is_empty() {
            let (mut count, mut steps) = (0, 0);
            while count < batches.len() && steps < self.space.budget.steps_to_admit(threads, &self.space.store) {
                (count, steps) = (count + 1, steps + batches[count].steps.len());
            }
            has_answers &= !self.afford(steps)?;
            let Space { store, budget, .. } = &self.space;
            if !store.archives.is_empty() && !std::mem::replace(&mut has_answers, true) {
                inquiry::consult(store, &mut self.intakes, batches).map_err(|error| budget.failure(error))?;
            }
            self.take_in_part(batches.split_off_mut(..count).unwrap_or_default(), threads)?;
        }
        Ok(())
    }

    #[inline]
    fn take_in_part(&mut self, batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        let (Space { store, graph, .. }, counts) = (&mut self.space, &mut self.ledger.counts);
        if !self.rules.wishes.edges && counts.has_edges {
            counts.offered += batches.iter().map(|batch| batch.steps.len()).sum::<usize>();
            counts.has_edges = counts.offered <= STEPS_OF_A_SMALL_SEARCH;
            self.ledger.edges.take_if(|_| !counts.has_edges);
        }
        let (known, level) = (store.len(), store.level_ends.len() as u64);
        let oldest =
            admit(store, &mut self.intakes, batches, level > 0 && (graph.is_some() || self.ledger.edges.is_some()));
        counts.turns_back |= store.level_ends.last().is_some_and(|&level_end| oldest < level_end);
        if let Some(orbits) = &mut store.orbits {
            batches
                .iter()
                .for_each(|batch| batch.fresh.iter().for_each(|&step| orbits.push(batch.orbits[step as usize])));
        }
        if let Some(origins) = &mut store.origins {
            batches.iter().for_each(|batch| origins.extend(batch.fresh.len()).fill(batch.origin));
        }
        if let Some(graph) = graph.as_mut().filter(|_| level > 0) {
            batches.iter().for_each(|batch| ledger::link(graph, store, batch));
        }
        let round = Round::new(&self.rules, &self.space, &self.ledger);
        let threads = if self.rules.active(Scope::State).is_empty() { 1 } else { threads };
        let failures = crew::inspect(round, &mut self.lanes[..threads], known..self.space.store.len())?;
        self.settle(batches, failures)
    }

    /// Enters a round in the ledger, unless something in it ends the search.
    #[inline]
    fn settle(&mut self, batches: &mut [&mut Batch], failures: Vec<(StateId, Cause)>) -> Result<(), Halt> {
        if !failures.is_empty() || batches.iter().any(|batch| !batch.incidents.is_empty()) {
            self.note_incidents(batches, failures)?;
        }
        batches.iter().for_each(|batch| self.ledger.add(batch, &self.space.store));
        Ok(())
    }

    /// Notes a round's violations, or ends the search at the first.
    #[cold]
    fn note_incidents(&mut self, batches: &mut [&mut Batch], failures: Vec<(StateId, Cause)>) -> Result<(), Halt> {
        for event in ledger::events(batches, failures) {
            if !self.rules.retire(&event.incident.cause) {
                continue;
            }
            if event.incident.cause.is_error() || !self.rules.wishes.keep_going {
                batches[..event.batch].iter().for_each(|batch| self.ledger.add(batch, &self.space.store));
                self.ledger.add_part(batches[event.batch], &self.space.store, event.steps);
                if !matches!(event.incident.cause, Cause::Check(..)) && event.incident.place.then.is_empty() {
                    self.ledger.counts.expanded = event.incident.place.stored.wrapping_add(1);
                }
                return Err(Halt::Incident(Box::new(event.incident)));
            }
            self.ledger.violations.push(event.incident);
        }
        Ok(())
    }

    /// Sees to it that the store can take `more` states, and says whether the seen set has gone to disk for that. The
    /// memory for small rounds is left to [`Search::watch`].
    #[inline]
    fn afford(&mut self, more: usize) -> Result<bool, Halt> {
        let stored = self.space.store.len() as usize;
        if stored + more >= NONE as usize || self.rules.wishes.most_states.is_some_and(|most| stored > most) {
            return Err(Unfinished::OutOfMemory.into());
        }
        let is_large = more >= STEPS_PER_BATCH / 2 && self.rules.control.memory.is_some();
        if is_large { self.space.make_room(more) } else { Ok(false) }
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
