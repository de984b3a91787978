//! The successors of a few consecutive states. Making a batch reads the store and changes nothing shared.

use std::ops::Range;

use throng_compile::{Steps, Stop, Worker};

use super::crew::{Lane, Pool};
use super::offer::Probe;
use super::{Ledger, Rules, STEPS_WORTH_SHARING, Space};
use crate::incident::{Cause, Halt, Incident, Place, poll};
use crate::plan::Scope;
use crate::store::{Edges, NONE, StateId, Store, by_width};

/// The steps for each thread in a round. A large search can afford a few times as many, which keeps each thread longer
/// among states that share their work.
pub const STEPS_PER_ROUND: usize = 1 << 16;
/// Hosts wait for each other after a round, so theirs are longer.
const STEPS_PER_EXCHANGE: usize = 1 << 19;
const STATES_PER_POLL: usize = 32;
pub const STEPS_PER_POLL: usize = 128;
/// A batch that had more steps gives its memory back.
const RETAINED_STEPS: usize = 1 << 20;

/// What is being expanded.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub rules: &'a Rules<'a>,
    pub space: &'a Space,
    /// That of the sources; 0 while the initial states are generated.
    pub level: u64,
    /// Whether the state that each step reaches must be known.
    pub wants_targets: bool,
}

impl<'a> Round<'a> {
    #[inline]
    pub fn new(rules: &'a Rules<'a>, space: &'a Space, ledger: &Ledger) -> Round<'a> {
        let level = space.store.level_ends.len() as u64;
        Round { rules, space, level, wants_targets: level > 0 && (space.graph.is_some() || ledger.edges.is_some()) }
    }

    /// How many steps a round on so many threads should have.
    pub fn steps(&self, threads: usize) -> usize {
        let usual = if self.rules.wishes.is_spread {
            STEPS_PER_EXCHANGE
        } else {
            (self.space.store.len() as usize / (8 * threads)).clamp(STEPS_PER_ROUND, 4 * STEPS_PER_ROUND)
        };
        self.space.budget.steps_in_a_round(usual * threads, &self.space.store)
    }

    /// Makes the batches of the last round available.
    pub fn recycle(&self, pools: &mut [Pool]) {
        let steps = self.steps(pools.len()) / pools.len();
        pools.iter_mut().for_each(|pool| pool.recycle(steps + steps / 4 + steps.min(STEPS_PER_ROUND)));
    }

    /// Whether the steps leave for the hosts that own their states.
    #[inline]
    pub fn is_outbound(&self) -> bool {
        self.rules.wishes.is_spread && self.level > 0
    }

    /// The lists of probes that a batch of a shared round needs.
    pub fn lists(&self) -> usize {
        if self.is_outbound() { 0 } else { self.space.store.tables.len() }
    }
}

#[repr(align(128))]
pub struct Batch {
    /// The first source, or [`NONE`] for initial states.
    pub first_source: StateId,
    /// For each source, where its steps end.
    pub ends: Vec<u32>,
    pub steps: Steps,
    /// For steps that have come from a host of a cluster: that host, and the source of each step there.
    pub origin: u16,
    pub parents: Vec<StateId>,
    width: usize,
    /// The most that it has held, and so has memory for.
    pub most_steps: usize,
    /// The key of each step, if the seen set holds keys.
    pub keys: Vec<u64>,
    /// How many states have each key.
    pub orbits: Vec<u64>,
    /// The steps that leave the constraints, ascending.
    pub outside: Vec<u32>,
    /// The other steps, less those known to repeat an earlier one; and the same in one list, or in one for each shard.
    pub offered: Vec<Probe>,
    pub probes: Vec<Vec<Probe>>,
    /// If there are several lists, and identities are short: those of each list. A thread then reads no other's.
    pub copies: Vec<Vec<u64>>,
    /// The thread that has listed them.
    pub thread: usize,
    pub generated: u64,
    pub coverage: Vec<u64>,

    /// Each with the number of steps up to it.
    pub incidents: Vec<(usize, Incident)>,
    /// Why the batch cannot be used.
    pub halt: Option<Halt>,
    /// The sources after its last were left out, so later batches are of no use.
    pub is_short: bool,
    /// It waits for all threads to finish it.
    pub is_put_off: bool,

    /// The steps that reach a new state, ascending, and the id of the first such state.
    pub fresh: Vec<u32>,
    pub first_id: StateId,
    /// The state that each step reaches, if edges are wanted.
    pub targets: Vec<StateId>,
    /// What it adds to the graph.
    pub edges: Edges,
}

impl Batch {
    pub fn new(width: usize, actions: usize) -> Batch {
        Batch {
            first_source: NONE,
            ends: Vec::new(),
            steps: Steps::new(width),
            origin: 0,
            parents: Vec::new(),
            width,
            most_steps: 0,
            keys: Vec::new(),
            orbits: Vec::new(),
            outside: Vec::new(),
            offered: Vec::new(),
            probes: Vec::new(),
            copies: Vec::new(),
            thread: 0,
            generated: 0,
            coverage: vec![0; actions],

            incidents: Vec::new(),
            halt: None,
            is_short: false,
            is_put_off: false,
            fresh: Vec::new(),
            first_id: 0,
            targets: Vec::new(),
            edges: Edges::default(),
        }
    }

    #[inline]
    pub fn reset(&mut self, first_source: StateId, width: usize) {
        if self.width != width || self.steps.len() > RETAINED_STEPS {
            *self = Batch::new(width, self.coverage.len());
        }
        self.first_source = first_source;
        self.ends.clear();
        self.steps.clear();
        self.parents.clear();
        self.outside.clear();
        self.incidents.clear();
        (self.halt, self.is_short) = (None, false);
    }

    /// Each source with its steps.
    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = (StateId, Range<usize>)> {
        (0..self.ends.len()).map(|index| self.group(index))
    }

    #[inline]
    fn group(&self, index: usize) -> (StateId, Range<usize>) {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        (self.first_source + index as StateId, start as usize..self.ends[index] as usize)
    }

    /// What tells the state of a step from others.
    #[inline(always)]
    pub fn identity(&self, step: usize, key_width: Option<usize>) -> &[u64] {
        match key_width {
            Some(width) => &self.keys[step * width..][..width],
            None => self.steps.state(step),
        }
    }

    /// Generates the successors of `sources`, but stops early once there are `limit` steps.
    #[inline]
    pub fn expand(&mut self, round: Round, worker: &mut Worker, sources: Range<StateId>, limit: usize) {
        let states = &round.space.store.states;
        self.reset(sources.start, states.width());
        worker.set_level(round.level);
        let abridges = !round.wants_targets && !round.rules.minds_each_step();
        for source in sources.clone() {
            let before = self.steps.len();
            if let Err(stop) =
                worker.abridged_successors(states.get(source as usize), &mut self.steps, abridges.then_some(source))
            {
                self.fail(stop, before, Place::at(source));
                break;
            }
            self.ends.push(self.steps.len() as u32);
            if self.steps.len() == before && round.rules.check_deadlock && self.incidents.is_empty() {
                self.incidents.push((before, Incident { place: Place::at(source), cause: Cause::Deadlock }));
            }
            if self.ends.len().is_multiple_of(STATES_PER_POLL) {
                self.halt = poll(round.rules.control).err();
            }
            if self.steps.len() >= limit || self.ends.len() >= limit || self.halt.is_some() {
                break;
            }
        }
    }

    /// Judges the steps, and picks those to be offered. [`Batch::finish`] must follow.
    #[inline]
    pub fn prepare(&mut self, round: Round, lane: &mut Lane) {
        if self.halt.is_none() && round.rules.screens_steps(round.level) {
            self.halt = self.screen(round, &mut lane.worker).err();
        }
        if self.halt.is_none() {
            let is_dear =
                round.is_outbound() || round.space.store.keys.is_some() || !round.space.store.archives.is_empty();
            let (odds, is_small) = (if is_dear { 16 } else { 4 }, round.space.store.tables[0].is_cached());
            let may_skip = round.level > 0 && !round.wants_targets && (is_dear || !is_small);
            let is_used = may_skip && lane.recent.is_worth_asking(self.steps.len(), self.width, odds);
            by_width!(self.width, self.sift(is_used.then_some(&mut lane.recent)));
        }
    }

    /// Whether [`Batch::finish`] should have all threads.
    #[inline]
    pub fn is_heavy(&self, round: Round) -> bool {
        self.steps.len() >= STEPS_WORTH_SHARING && round.space.store.keys.is_some() && !round.is_outbound()
    }

    /// Sorts the offered steps into `lists` lists of probes, and counts them all.
    #[inline]
    pub fn finish(&mut self, round: Round, lanes: &mut [Lane], lists: usize) {
        if self.halt.is_none() && !round.is_outbound() {
            self.list(round, lanes, lists);
        }
        if self.halt.is_none() {
            self.tally(&round.space.store, self.steps.len());
        }
    }

    /// Prepares steps that another host has judged and counted.
    pub fn prepare_arrivals(&mut self, round: Round, lane: &mut Lane) -> Result<(), Halt> {
        self.ends.push(self.steps.len() as u32);
        by_width!(self.width, self.sift(None));
        self.list(round, std::slice::from_mut(lane), round.space.store.tables.len());
        self.tally(&round.space.store, 0);
        self.halt.take().map_or(Ok(()), Err)
    }

    /// Ends the batch after `steps` steps, at an error or a value that does not fit.
    #[cold]
    pub fn fail(&mut self, stop: Stop, steps: usize, place: Place) {
        match Halt::of(stop, place) {
            Halt::Incident(incident) => self.incidents.push((steps, *incident)),
            halt => self.halt = Some(halt),
        }
        self.steps.truncate(steps);
        self.ends.iter_mut().for_each(|end| *end = (*end).min(steps as u32));
        self.outside.retain(|&step| (step as usize) < steps);
        self.incidents.retain(|incident| incident.0 <= steps);
        self.is_short = true;
    }

    fn screen(&mut self, round: Round, worker: &mut Worker) -> Result<(), Halt> {
        let Round { rules, space, level, .. } = round;
        for group in 0..self.ends.len() {
            let (source, steps) = self.group(group);
            let before = (source != NONE).then(|| space.store.state(source));
            for step in steps {
                let state = self.steps.state(step);
                let place = || Place { stored: source, then: vec![space.machine.decode(state)] };
                let is_inside = match rules.plan.admits(worker, level, before, state) {
                    Ok(is_inside) => is_inside,
                    Err(error) => {
                        self.fail(error.into(), step, place());
                        return Ok(());
                    }
                };
                if !is_inside {
                    self.outside.push(step as u32);
                }
                // A state inside the constraints meets the invariants later, and only if it is new.
                let own_scope = if before.is_some() { Scope::Step } else { Scope::Initial };
                for &index in rules.active(Scope::State).iter().filter(|_| !is_inside).chain(rules.active(own_scope)) {
                    let is_known =
                        |(_, known): &(_, Incident)| matches!(known.cause, Cause::Check(check, _) if check == index);
                    if !self.incidents.iter().any(is_known)
                        && let Some(cause) = rules.plan.judge(index, worker, level, before, state)
                    {
                        self.incidents.push((step + 1, Incident { place: place(), cause }));
                    }
                }
                if (step + 1).is_multiple_of(STEPS_PER_POLL) {
                    poll(rules.control)?;
                }
            }
        }
        Ok(())
    }

    pub fn source_of(&self, step: usize) -> StateId {
        self.first_source + self.ends.partition_point(|&end| end as usize <= step) as StateId
    }

    /// Counts the first `steps` steps, as often as a search without reduction would make them.
    #[inline]
    pub fn tally(&mut self, store: &Store, steps: usize) {
        (self.generated, self.most_steps) = (0, self.most_steps.max(self.steps.len()));
        self.coverage.fill(0);
        let groups = if store.orbits.is_some() { self.ends.len() } else { 1 };
        for group in 0..groups {
            let (copies, own) = match store.orbits {
                Some(_) => (store.orbit(self.group(group).0), self.group(group).1),
                None => (1, 0..steps),
            };
            for step in own.start..own.end.min(steps) {
                let weight = self.steps.weight(step).saturating_mul(copies);
                self.generated = self.generated.saturating_add(weight);
                if let Some(count) = self.steps.action(step).map(|action| &mut self.coverage[action.index()]) {
                    *count = count.saturating_add(weight);
                }
            }
        }
    }
}
