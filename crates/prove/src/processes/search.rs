//! The search for an invariant: backwards from the bad states, guessing wide and taking wrong guesses back.
//!
//! Each lemma excludes a cube. A solver finds a state that satisfies all lemmas and steps into one of the cubes. If a
//! sample is like that state, the cube is reachable: its lemma goes, and the samples gain a state. Otherwise the widest
//! cube around the state that holds no sample gives the next lemma.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use throng_model::{Control, Progress};

use super::cube::Cube;
use super::decide::{Context, switch};
use super::frames::{Frames, LemmaId};
use super::ground::{Ground, MOST_SLOTS, Size, Slots};
use super::guess::guess;
use super::instance::State;
use super::predecessor::Predecessor;
use super::preimage::{Preimages, Way};
use super::samples::{Hit, Samples};
use super::table::Origin;
use crate::logic::Term;
use crate::{Options, Stop, Transition};

/// Transitions of which one is enabled exactly where a claim fails.
pub type Claim = Vec<Transition>;

#[derive(Clone, Copy)]
pub struct Style {
    /// Whether a lemma may say that some process exists. Without that, a universal guard cannot be told from one that
    /// a process evades by vanishing, but the search is more likely to end.
    pub existential: bool,
    /// The one number of processes to consider, if not all.
    pub fixed: Option<usize>,
    /// The steps of random walks for each unit of the solvers' effort.
    pub sampling: u64,
    /// Whether to choose at random between guesses of equal cost.
    pub shuffle: bool,
    /// Whether a guess may use how any two numbers compare in the solver's model.
    pub observant: bool,
    /// The most processes that a lemma may be about. A chain of ever larger lemmas would soon be very slow.
    pub most_slots: usize,
}

pub enum End {
    Proved,
    /// A run of an instance to a state where a claim fails.
    Reached {
        claim: usize,
        size: usize,
        run: Vec<State>,
    },
    /// The effort ran out on this claim, or no invariant of this style seems to imply it.
    Unproved {
        claim: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Claim(usize),
    Lemma(LemmaId),
}

pub struct Search<'p> {
    pub ground: Ground<'p>,
    pub samples: Samples,
    pub frames: Frames,
    pub preimages: Preimages,
    pub control: Control,
    pub style: Style,
    /// Whether a lemma needed more processes than the style allows.
    pub is_outgrown: bool,
    /// For each lemma, the job that called for it.
    parents: Vec<Job>,
    alive: Vec<bool>,
    /// The lemmas before this one are proved, or dead.
    settled: LemmaId,
    /// The jobs that may have a way into them, with the cheapest first.
    open: BTreeSet<(usize, Job)>,
    /// Whether a lemma went since the jobs were last all opened.
    disturbed: bool,
    /// By size, the rows that the lemmas and claims have been tested on.
    swept: Vec<usize>,
    /// By claim and size, the formula that says that it fails.
    failures: HashMap<(usize, usize), Term>,
    /// By size, the initial condition with its switch.
    initial: HashMap<usize, (Context, Term)>,
    sampled_at: u64,
}

impl<'p> Search<'p> {
    pub fn new(ground: Ground<'p>, style: Style, options: &Options, control: &Control) -> Search<'p> {
        Search {
            ground,
            samples: Samples::new(options.seed),
            frames: Frames::new(options, control),
            preimages: Preimages::new(style.fixed),
            control: control.clone(),
            style,
            is_outgrown: false,
            parents: Vec::new(),
            alive: Vec::new(),
            settled: 0,
            open: BTreeSet::new(),
            disturbed: false,
            swept: Vec::new(),
            failures: HashMap::new(),
            initial: HashMap::new(),
            sampled_at: 0,
        }
    }

    pub fn effort(&self) -> u64 {
        self.frames.decider.effort
    }

    /// How many sizes, from 0 on, have had all their states tested against the claims.
    pub fn sizes_listed(&self) -> usize {
        let tables = self.samples.tables().zip(&self.swept);
        tables.take_while(|&(table, &swept)| table.is_complete && swept == table.len()).count()
    }

    /// Tries to prove the claims, with about `budget` effort. The lemmas stay if it succeeds, and go if not.
    pub fn prove(&mut self, claims: &[Claim], budget: u64) -> Result<End, Stop> {
        let end = self.run(claims, self.effort().saturating_add(budget))?;
        if !matches!(end, End::Proved) {
            self.retract(|_, _| true);
        }
        self.settled = self.alive.len();
        Ok(end)
    }

    fn run(&mut self, claims: &[Claim], limit: u64) -> Result<End, Stop> {
        self.failures.clear();
        self.swept.clear();
        self.open.clear();
        self.sample_up_to(2)?;
        self.disturbed = true;
        loop {
            if let Some(end) = self.sweep(claims) {
                return Ok(end);
            } else if self.style.fixed.is_some_and(|size| self.samples.table(size).is_complete) {
                return Ok(End::Proved);
            }
            match self.open.pop_first() {
                Some((_, job)) => {
                    if !self.block(job, claims, limit)? {
                        return Ok(End::Unproved { claim: self.claim_behind(job) });
                    }
                    self.keep_sampling();
                }
                // A job may have been closed with the help of a lemma that has gone since.
                None if std::mem::take(&mut self.disturbed) => {
                    let jobs = (0..claims.len()).map(Job::Claim).chain(self.unsettled().into_iter().map(Job::Lemma));
                    jobs.for_each(|job| self.reopen(job));
                }
                None => return Ok(End::Proved),
            }
        }
    }

    fn claim_behind(&self, job: Job) -> usize {
        match job {
            Job::Claim(claim) => claim,
            Job::Lemma(id) => self.claim_behind(self.parents[id]),
        }
    }

    fn unsettled(&self) -> Vec<LemmaId> {
        self.frames.assumed().iter().copied().filter(|&id| id >= self.settled).collect()
    }

    fn reopen(&mut self, job: Job) {
        let cost = if let Job::Lemma(id) = job { 1 + self.frames.cubes[id].slots } else { 0 };
        self.open.insert((cost, job));
    }

    /// Opens the instances with up to `size` processes. Returns whether there is a new one.
    fn sample_up_to(&mut self, size: usize) -> Result<bool, Stop> {
        let before = self.samples.tables().count();
        let most = size.min(self.ground.protocol.cap).min(MOST_SLOTS);
        for size in self.style.fixed.map_or(0..=most, |fixed| fixed..=fixed) {
            self.samples.open(&mut self.ground, size, &self.control)?;
        }
        Ok(self.samples.tables().count() > before)
    }

    fn keep_sampling(&mut self) {
        let (effort, sizes) = (self.effort(), Vec::from_iter(self.samples.tables().map(|table| table.instance.size)));
        if effort > self.sampled_at + self.sampled_at / 4 + 500 {
            let (lemmas, states) = (self.frames.assumed().len(), self.samples.lengths().iter().sum::<usize>());
            (self.control.progress)(Progress::Activity(format!("{lemmas} candidate lemmas, {states} sampled states")));
            let steps = (effort - std::mem::replace(&mut self.sampled_at, effort)) * self.style.sampling;
            sizes
                .iter()
                .for_each(|&size| self.samples.grow(size, steps as usize * size / sizes.iter().sum::<usize>().max(1)));
        }
    }

    /// Tests the claims and lemmas on the new samples.
    fn sweep(&mut self, claims: &[Claim]) -> Option<End> {
        let known = std::mem::replace(&mut self.swept, self.samples.lengths());
        if known == self.swept {
            return None;
        }
        let mut abstractly = None;
        for size in (0..self.swept.len()).filter(|&size| self.swept[size] > 0) {
            let (table, ground) = (self.samples.table(size), &mut self.ground);
            for (claim, targets) in claims.iter().enumerate() {
                let failure = *self.failures.entry((claim, size)).or_insert_with(|| ground.any_enabled(targets, size));
                let column = table.column(ground, failure);
                match table.first_row(&[column], known.get(size).copied().unwrap_or(0)) {
                    Some(row) if table.is_real(row) => {
                        return Some(End::Reached { claim, size, run: table.run_to(row) });
                    }
                    Some(_) => abstractly = Some(End::Unproved { claim }),
                    None => {}
                }
            }
        }
        self.retract(|search, id| search.samples.hit(&mut search.ground, &search.frames.cubes[id], &known).is_some());
        abstractly
    }

    /// Takes back the unproved lemmas that are `wrong`, and those that only they called for.
    fn retract(&mut self, mut wrong: impl FnMut(&mut Self, LemmaId) -> bool) {
        let mut any = false;
        for id in self.unsettled() {
            let orphan = matches!(self.parents[id], Job::Lemma(parent) if !self.alive[parent]);
            if orphan || wrong(self, id) {
                (self.alive[id], any) = (false, true);
                self.frames.discard(&self.ground, id);
                self.reopen(self.parents[id]);
            }
        }
        if any {
            let alive = self.frames.assumed().iter().copied().filter(|&id| self.alive[id]).collect();
            self.frames.assume_only(&self.ground, alive);
            self.disturbed = true;
        }
    }

    pub fn ways_into(&mut self, claim: &Claim) -> Option<Vec<Way>> {
        let ways = claim.iter().map(|target| self.preimages.of_target(&mut self.ground, target));
        Some(ways.collect::<Option<Vec<_>>>()?.concat())
    }

    /// Adds lemmas until there is no way into the job's cube, or else a sample. Returns false if it can do neither.
    fn block(&mut self, job: Job, claims: &[Claim], limit: u64) -> Result<bool, Stop> {
        let ways = match job {
            Job::Claim(claim) => self.ways_into(&claims[claim]),
            Job::Lemma(id) if !self.alive[id] || self.is_subsumed(id) => return Ok(true),
            Job::Lemma(id) => self.preimages.of_cube(&mut self.ground, &self.frames.cubes[id]),
        };
        let Some(ways) = ways else { return Ok(false) };
        for way in &ways {
            while let Some(predecessor) = self.predecessor(way)? {
                if let Some(hit) = self.exclude(&predecessor, job)? {
                    self.reopen(job);
                    return Ok(self.effort() <= limit && hit.is_some_and(|hit| self.follow(job, way, &hit)));
                } else if self.effort() > limit {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether a later lemma says all that this one does.
    pub fn is_subsumed(&mut self, id: LemmaId) -> bool {
        let cubes = &self.frames.cubes;
        self.frames.assumed().iter().any(|&other| other > id && cubes[other].contains(&mut self.ground, &cubes[id]))
    }

    /// Adds a lemma that excludes the cube. Otherwise it returns a sample in the cube, if it can get one.
    fn exclude(
        &mut self,
        Predecessor { cube, candidates }: &Predecessor,
        parent: Job,
    ) -> Result<Option<Option<Hit>>, Stop> {
        loop {
            Stop::poll(&self.control)?;
            if let Some(hit) = self.samples.hit(&mut self.ground, cube, &[]) {
                return Ok(Some(Some(hit)));
            }
            let wide = guess(&mut self.ground, &mut self.samples, candidates).unwrap_or_else(|| cube.clone());
            if wide.slots > self.style.most_slots {
                self.is_outgrown = true;
                return Ok(Some(None));
            } else if self.sample_up_to(wide.slots + usize::from(wide.slots < 3))? {
                continue;
            }
            match self.sample_initial(&wide)? {
                None => break self.add_lemma(wide, parent),
                Some(true) => {}
                Some(false) => return Ok(Some(None)),
            }
        }
        Ok(None)
    }

    fn add_lemma(&mut self, cube: Cube, parent: Job) {
        let id = self.frames.cubes.len();
        self.frames.cubes.push(cube);
        self.frames.assume(id);
        self.parents.push(parent);
        self.alive.push(true);
        self.reopen(Job::Lemma(id));
    }

    /// If an initial state lies in the cube, tries to make it a sample, and says whether that worked.
    fn sample_initial(&mut self, cube: &Cube) -> Result<Option<bool>, Stop> {
        let protocol = self.ground.protocol;
        let most = (cube.slots + protocol.init_witnesses).min(protocol.cap).min(MOST_SLOTS);
        for slots in self.style.fixed.map_or(cube.slots..=most, |fixed| fixed..=fixed) {
            let (size, ground) = (Size::Exactly(slots), &mut self.ground);
            let (context, on) = self.initial.entry(slots).or_insert_with(|| {
                let (mut context, on) = (Context::new(ground, size), switch(&mut ground.logic));
                let init = ground.ground(protocol.init, size);
                context.require(ground, on, init);
                (context, on)
            });
            let identity = Slots::from_iter(0..slots as u8);
            let formulas = Vec::from_iter(cube.at(ground, &identity, size).chain([*on]));
            if !self.frames.decider.solve(ground, context, &formulas)? {
                continue;
            }
            let cells = ground.cells(slots);
            let model = self.frames.decider.valuation(ground, context, &[&cells, &ground.slots[..slots]].concat())?;
            let table = self.samples.open(ground, slots, &self.control)?;
            let Some(states) = table.instance.read(ground, &model, &[cells]) else { return Ok(Some(false)) };
            let row = table.push(&states[0], Origin::Initial);
            self.samples.spread(slots, row, 100);
            return Ok(Some(self.samples.hit(&mut self.ground, cube, &[]).is_some()));
        }
        Ok(None)
    }

    /// Takes the way from a sample, to gain one in the job's cube. Returns whether there is news for `sweep`.
    fn follow(&mut self, job: Job, way: &Way, hit: &Hit) -> bool {
        if self.samples.lengths() != self.swept || self.step(job, way, hit) {
            return true;
        } else if self.style.existential || hit.size == way.size.slots() {
            return false;
        }
        // A universal guard fails for a process that the cube does not mention.
        let mut kept = hit.images[..way.size.slots()].to_vec();
        kept.sort_unstable();
        let Some(state) = self.samples.restrict(&self.ground, hit, &kept) else { return false };
        let images = hit.images.iter().map(|image| kept.partition_point(|other| other < image) as u8).collect();
        let row = self.samples.table(kept.len()).push(&state, Origin::Abstract);
        matches!(job, Job::Claim(_)) || self.step(job, way, &Hit { size: kept.len(), row, images })
    }

    fn step(&mut self, job: Job, way: &Way, hit: &Hit) -> bool {
        let Job::Lemma(id) = job else { return false };
        let inside = Vec::from_iter(self.frames.cubes[id].at(&mut self.ground, &hit.images, Size::Exactly(hit.size)));
        let (inside, table) = (self.ground.logic.and(inside), self.samples.table(hit.size));
        let (inside, state) = (table.instance.compile(&self.ground, inside), table.state(hit.row));
        let arguments = Slots::from_iter(way.arguments.iter().map(|&slot| hit.images[slot as usize]));
        let mut rules = table.instance.rules.iter();
        let mut found = None;
        if let Some(rule) = rules.find(|rule| rule.transition == way.transition && rule.arguments == arguments)
            && rule.guard.holds(&state)
        {
            table.instance.successors(rule, &state, &mut State::new(), &mut |next| {
                if inside.holds(next) {
                    found.get_or_insert_with(|| next.to_vec());
                }
            });
        }
        let Some(next) = found else { return false };
        let row = table.push(&next, table.after(hit.row));
        self.samples.spread(hit.size, row, 200);
        true
    }
}
