//! Breadth-first search, level by level.
//!
//! A level is worked off in rounds: generate batches of successors, admit the new states, inspect them. A large round
//! runs on all threads and a small one on this thread alone. Either way, states are numbered and faults are met in the
//! order of a single worker, so the answer depends neither on timing nor on the number of threads.

mod admit;
mod batch;
mod crew;
mod initial;
mod ledger;
mod pace;
mod rules;
mod space;

use admit::{Intake, admit};
use batch::{Batch, Round};
use crew::{Lane, Pool};
use ledger::Ledger;
use pace::Pace;
use rules::Rules;
pub use rules::Wishes;
pub use space::Space;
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
const JUDGE_REDUCTION: std::ops::Range<StateId> = 5_000..200_000;
const STEPS_OF_A_SMALL_SEARCH: usize = 4096;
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
        let threads = rayon::current_num_threads();
        let mut search = Search {
            rules: Rules::new(instance, plan, control, wishes),
            lanes: (0..threads).map(|_| Lane::new(&machine)).collect(),
            intakes: (0..threads.min(MOST_SHARDS)).map(|_| Intake::default()).collect(),
            space: Space { machine, store: Store::new(1, None, 0), graph: None },
            ledger: Ledger::default(),
            pace: Pace::new(),
            work: 0,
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
        let actions = instance.model().actions.len();
        self.ledger = Ledger {
            coverage: vec![0; actions],
            discoveries: vec![0; if wishes.discoveries { actions } else { 0 }],
            edges: (wishes.edges || !plan.check_deadlock).then(Vec::new),
            ..Ledger::default()
        };
    }

    /// Searches on until all is done, or until a level ends with `states` states or more.
    pub fn run(&mut self, states: StateId) -> Result<Pause, Halt> {
        let mut pools: Vec<_> = self.lanes.iter().map(|_| Pool::default()).collect();
        if self.space.store.level_ends.is_empty() {
            while let Err(halt) = self.start(&mut pools[0]) {
                let Halt::Outgrown = halt else { return Err(halt) };
                self.clear();
                self.adapt()?;
                self.clear();
            }
            self.space.store.level_ends.push(self.space.store.len());
        }
        loop {
            let level_end = self.space.store.level_ends[self.space.store.level_ends.len() - 1];
            if self.ledger.expanded == level_end {
                return Ok(Pause::Finished);
            }
            self.lanes.iter_mut().for_each(|lane| lane.grain = 1);
            while self.ledger.expanded < level_end {
                match self.round(level_end, &mut pools) {
                    Ok(()) if !self.space.machine.wants_to_adapt(self.work) => {}
                    Ok(()) | Err(Halt::Outgrown) => self.adapt()?,
                    Err(halt) => return Err(halt),
                }
            }
            let (store, Ledger { stored, distinct, .. }) = (&mut self.space.store, &self.ledger);
            if store.orbits.is_some()
                && JUDGE_REDUCTION.contains(&level_end)
                && *distinct / LEAST_GAIN < u64::from(*stored)
            {
                return Err(Halt::Irreducible);
            }
            if store.len() > level_end {
                store.level_ends.push(store.len());
                if store.len() >= states {
                    return Ok(Pause::Grown);
                }
            }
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
        Round { rules: &self.rules, space: &self.space, level: self.space.store.level_ends.len() as u64 }
    }

    /// Expands some of the states up to `level_end`.
    #[inline]
    fn round(&mut self, level_end: StateId, pools: &mut [Pool]) -> Result<(), Halt> {
        let (sources, size, threads) = (self.ledger.expanded..level_end, self.batch_size(), self.lanes.len());
        let round = Round { rules: &self.rules, space: &self.space, level: self.space.store.level_ends.len() as u64 };
        if threads > 1 && self.pace.is_worth_sharing(sources.len()) {
            pools.iter_mut().for_each(Pool::clear);
            crew::expand(round, &mut self.lanes, pools, sources, size, self.work);
            let mut batches: Vec<_> = pools.iter_mut().flat_map(Pool::used).collect();
            batches.sort_unstable_by_key(|batch| batch.first_source);
            return self.commit(&mut batches, threads);
        }
        pools[0].clear();
        let (batch, worker) = (pools[0].next(round), &mut self.lanes[0].worker);
        batch.expand(round, worker, sources, size);
        let threads = if batch.steps.len() >= STEPS_WORTH_SHARING { threads } else { 1 };
        batch.prepare(round, worker, threads.min(self.intakes.len()));
        self.commit(&mut [batch], threads)
    }

    /// Takes in the batches up to the first gap, and reports what made the gap.
    #[inline]
    fn commit(&mut self, batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        let steps: usize = batches.iter().map(|batch| batch.steps.len()).sum();
        self.work += steps as u64;
        let gap = batches.iter().position(|batch| batch.is_short || batch.halt.is_some());
        let halt = gap.and_then(|gap| batches[gap].halt.take());
        let usable = gap.map_or(batches.len(), |gap| gap + usize::from(halt.is_none()));
        let expanded = self.ledger.expanded;
        if usable > 0 {
            self.afford(steps)?;
            self.take_in(&mut batches[..usable], threads)?;
        }
        if self.pace.count((self.ledger.expanded - expanded) as usize, steps, threads) {
            self.watch()?;
        }
        if self.rules.plan.effects.ordered {
            facts::keep_up(self.rules.instance, self.rules.plan.effects, self.statistics())?;
        }
        halt.map_or(Ok(()), Err)
    }

    #[inline]
    fn take_in(&mut self, batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        let Space { store, graph, .. } = &mut self.space;
        if !self.rules.wishes.edges && self.ledger.edges.is_some() {
            let steps: usize = batches.iter().map(|batch| batch.steps.len()).sum();
            self.ledger.offered += steps;
            self.ledger.edges.take_if(|_| self.ledger.offered > STEPS_OF_A_SMALL_SEARCH);
        }
        let (known, level) = (store.len(), store.level_ends.len() as u64);
        let oldest =
            admit(store, &mut self.intakes, batches, level > 0 && (graph.is_some() || self.ledger.edges.is_some()));
        self.ledger.turns_back |= store.level_ends.last().is_some_and(|&level_end| oldest < level_end);
        if let Some(orbits) = &mut store.orbits {
            batches
                .iter()
                .for_each(|batch| batch.fresh.iter().for_each(|&step| orbits.push(batch.orbits[step as usize])));
        }
        if let Some(graph) = graph.as_mut().filter(|_| level > 0) {
            batches.iter().for_each(|batch| ledger::link(graph, store, batch));
        }
        let failures = loop {
            let round = Round { rules: &self.rules, space: &self.space, level };
            let threads = if self.rules.active(Scope::State).is_empty() { 1 } else { threads };
            match crew::inspect(round, &mut self.lanes[..threads], known..self.space.store.len()) {
                Err(Halt::Outgrown) if level > 0 => self.adapt()?,
                failures => break failures?,
            }
        };
        if !failures.is_empty() || batches.iter().any(|batch| !batch.incidents.is_empty()) {
            self.settle(batches, failures)?;
        }
        batches.iter().for_each(|batch| self.ledger.add(batch, &self.space.store));
        Ok(())
    }

    /// Notes a round's violations, or ends the search at the first.
    #[cold]
    fn settle(&mut self, batches: &mut [&mut Batch], failures: Vec<(StateId, Cause)>) -> Result<(), Halt> {
        for event in ledger::events(batches, failures) {
            if !self.rules.retire(&event.incident.cause) {
                continue;
            }
            if event.incident.cause.is_error() || !self.rules.wishes.keep_going {
                batches[..event.batch].iter().for_each(|batch| self.ledger.add(batch, &self.space.store));
                self.ledger.add_part(batches[event.batch], &self.space.store, event.steps);
                if !matches!(event.incident.cause, Cause::Check(..)) && event.incident.place.then.is_none() {
                    self.ledger.expanded = event.incident.place.stored.wrapping_add(1);
                }
                return Err(Halt::Incident(Box::new(event.incident)));
            }
            self.ledger.violations.push(event.incident);
        }
        Ok(())
    }

    /// Fails if the store might not hold `more` states. Small rounds are left to [`Search::watch`].
    #[inline]
    fn afford(&self, more: usize) -> Result<(), Halt> {
        let stored = self.space.store.len() as usize;
        let is_over_cap = |cap| more >= STEPS_PER_BATCH / 2 && self.space.peak_bytes(more) > cap;
        let is_full = stored + more >= NONE as usize || self.rules.wishes.most_states.is_some_and(|most| stored > most);
        if is_full || self.rules.control.memory.is_some_and(is_over_cap) {
            Err(Unfinished::OutOfMemory.into())
        } else {
            Ok(())
        }
    }

    fn watch(&mut self) -> Result<(), Halt> {
        if self.pace.is_time_to_report() {
            (self.rules.control.progress)(Progress::Search(self.statistics()));
            self.afford(STEPS_PER_BATCH)?;
        }
        poll(self.rules.control)
    }

    pub fn adapt(&mut self) -> Result<(), Halt> {
        self.space.adapt(&mut self.lanes)?;
        self.pace.restart();
        poll(self.rules.control)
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
        let (store, Ledger { stored, expanded, generated, .. }) = (&self.space.store, &self.ledger);
        Statistics {
            distinct: self.ledger.distinct,
            generated: *generated,
            stored: u64::from(*stored),
            queued: store.count(*expanded..*stored),
            depth: stored.checked_sub(1).map_or(0, |last| store.level(last)),
            initial: store.count(0..store.initial().end.min(*stored)),
            runs: 0,
        }
    }
}
