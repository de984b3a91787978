//! The successors of a few consecutive states. Making a batch reads the store and changes nothing shared.

use std::ops::Range;

use throng_compile::{Steps, Stop, Worker};

use super::{Rules, Space};
use crate::incident::{Cause, Halt, Incident, Place, poll};
use crate::plan::Scope;
use crate::store::{NONE, StateId, Store, by_width, fixed, hash, shard_of};

/// The steps for each thread in a round: enough to dwarf the hand-overs, few enough to stay in the cache.
const STEPS_PER_ROUND: usize = 1 << 15;
/// Hosts wait for each other after a round, so theirs are longer.
const STEPS_PER_EXCHANGE: usize = 1 << 17;
const STATES_PER_POLL: usize = 32;
/// A batch that had more steps gives its memory back.
const RETAINED_STEPS: usize = 1 << 20;

/// A step to look up in the seen set.
#[derive(Clone, Copy)]
pub struct Probe {
    pub hash: u32,
    pub step: u32,
}

/// What is being expanded.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub rules: &'a Rules<'a>,
    pub space: &'a Space,
    /// That of the sources; 0 while the initial states are generated.
    pub level: u64,
}

impl Round<'_> {
    /// How many steps a round on so many threads should have.
    pub fn steps(&self, threads: usize) -> usize {
        let usual = if self.rules.wishes.is_spread { STEPS_PER_EXCHANGE } else { STEPS_PER_ROUND };
        self.space.budget.steps_in_a_round(usual * threads, &self.space.store)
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
    /// The key of each step, if the seen set holds keys.
    pub keys: Vec<u64>,
    /// How many states have each key.
    pub orbits: Vec<u64>,
    /// The steps that leave the constraints, ascending.
    pub outside: Vec<u32>,
    /// The other steps: in one list, or in one for each shard.
    pub probes: Vec<Vec<Probe>>,
    pub generated: u64,
    pub coverage: Vec<u64>,

    /// Each with the number of steps up to it.
    pub incidents: Vec<(usize, Incident)>,
    /// Why the batch cannot be used.
    pub halt: Option<Halt>,
    /// It ends before the sources that it was given do, so later batches are of no use.
    pub is_short: bool,

    /// The steps that reach a new state, ascending, and the id of the first such state.
    pub fresh: Vec<u32>,
    pub first_id: StateId,
    /// The state that each step reaches, if edges are wanted.
    pub targets: Vec<StateId>,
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
            keys: Vec::new(),
            orbits: Vec::new(),
            outside: Vec::new(),
            probes: Vec::new(),
            generated: 0,
            coverage: vec![0; actions],

            incidents: Vec::new(),
            halt: None,
            is_short: false,
            fresh: Vec::new(),
            first_id: 0,
            targets: Vec::new(),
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
        for source in sources.clone() {
            let before = self.steps.len();
            if let Err(stop) = worker.successors(states.get(source as usize), &mut self.steps) {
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
        self.is_short |= self.ends.len() < sources.len();
    }

    /// Judges the steps, and sorts those inside the constraints into `lists` lists of probes.
    #[inline]
    pub fn prepare(&mut self, round: Round, worker: &mut Worker, lists: usize) {
        let key_width = round.space.store.key_width().filter(|_| !round.is_outbound());
        if self.halt.is_none() && (round.rules.screens_steps(round.level) || key_width.is_some()) {
            self.keys.resize(self.steps.len() * key_width.unwrap_or(0), 0);
            self.orbits.resize(key_width.map_or(0, |_| self.steps.len()), 1);
            self.halt = self.screen(round, worker, key_width).err();
        }
        if self.halt.is_none() {
            if !round.is_outbound() {
                by_width!(key_width.unwrap_or(self.width), self.list(key_width, lists));
            }
            self.tally(&round.space.store, self.steps.len());
        }
    }

    /// Prepares steps that another host has judged and counted.
    pub fn prepare_arrivals(&mut self, round: Round, worker: &mut Worker) -> Result<(), Halt> {
        let key_width = round.space.store.key_width();
        self.keys.resize(self.steps.len() * key_width.unwrap_or(0), 0);
        self.orbits.resize(key_width.map_or(0, |_| self.steps.len()), 1);
        worker.set_level(round.level + 1);
        for step in 0..self.orbits.len() {
            let key = &mut self.keys[step * key_width.unwrap_or(0)..][..key_width.unwrap_or(0)];
            self.orbits[step] = worker.key(self.steps.state(step), key).map_err(|stop| match stop {
                Stop::Error(_) if round.space.machine.is_reduced() => Halt::Irreducible,
                stop => Halt::of(stop, Place::NOWHERE),
            })?;
        }
        by_width!(key_width.unwrap_or(self.width), self.list(key_width, round.space.store.tables.len()));
        self.ends.push(self.steps.len() as u32);
        self.tally(&round.space.store, 0);
        Ok(())
    }

    /// The runs of steps that stay inside the constraints.
    #[inline]
    pub fn inside(&self) -> impl Iterator<Item = Range<u32>> {
        let ends = self.outside.iter().copied().chain([self.steps.len() as u32]);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
    }

    /// Ends the batch after `steps` steps, at an error or a value that does not fit.
    #[cold]
    fn fail(&mut self, stop: Stop, steps: usize, place: Place) {
        match Halt::of(stop, place) {
            Halt::Incident(incident) => self.incidents.push((steps, *incident)),
            halt => self.halt = Some(halt),
        }
        self.steps.truncate(steps);
        self.ends.iter_mut().for_each(|end| *end = (*end).min(steps as u32));
        self.incidents.retain(|incident| incident.0 <= steps);
        self.is_short = true;
    }

    fn screen(&mut self, round: Round, worker: &mut Worker, key_width: Option<usize>) -> Result<(), Halt> {
        let Round { rules, space, level } = round;
        for group in 0..self.ends.len() {
            let (source, steps) = self.group(group);
            let before = (source != NONE).then(|| space.store.state(source));
            for step in steps {
                let state = self.steps.state(step);
                let place = || Place { stored: source, then: vec![space.machine.decode(state)] };
                let mut verdict = rules.plan.admits(worker, level, before, state);
                if let (Ok(true), Some(width)) = (&verdict, key_width) {
                    worker.set_level(level + 1);
                    match worker.key(state, &mut self.keys[step * width..][..width]) {
                        Ok(orbit) => self.orbits[step] = orbit,
                        Err(Stop::Error(_)) if space.machine.is_reduced() => return Err(Halt::Irreducible),
                        Err(stop) => verdict = Err(stop),
                    }
                }
                let is_inside = match verdict {
                    Ok(is_inside) => is_inside,
                    Err(stop) => {
                        self.fail(stop, step, place());
                        return self.halt.take().map_or(Ok(()), Err);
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
                        && let Some(cause) = rules.plan.judge(index, worker, level, before, state)?
                    {
                        self.incidents.push((step + 1, Incident { place: place(), cause }));
                    }
                }
                if (step + 1).is_multiple_of(STATES_PER_POLL * 4) {
                    poll(rules.control)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn list<const W: usize>(&mut self, key_width: Option<usize>, count: usize) {
        let mut lists = std::mem::take(&mut self.probes);
        lists.resize_with(count, Vec::new);
        lists.iter_mut().for_each(Vec::clear);
        for steps in self.inside() {
            for step in steps {
                let hash = hash(fixed::<W>(self.identity(step as usize, key_width)));
                lists[shard_of(hash, count)].push(Probe { hash, step });
            }
        }
        self.probes = lists;
    }

    /// Counts the first `steps` steps, as often as a search without reduction would make them.
    #[inline]
    pub fn tally(&mut self, store: &Store, steps: usize) {
        self.generated = 0;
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
