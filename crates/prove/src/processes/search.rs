//! The search for an invariant: backwards from the bad states, guessing wide and taking wrong guesses back.
//!
//! Each lemma excludes a cube. A solver finds a state that satisfies all lemmas and steps into one of the cubes. If a
//! sample is like that state, the cube is reachable: its lemma goes, and the samples gain a state. Otherwise the widest
//! cube around the state that holds no sample gives the next lemma.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use throng_model::{Control, Progress};

use super::cube::Cube;
use super::decide::Context;
use super::frames::{Frames, LemmaId};
use super::ground::{Ground, MOST_SLOTS};
use super::guess::guess;
use super::instance::State;
use super::predecessor::Predecessor;
use super::preimage::{Preimages, Way};
use super::samples::{Hit, Samples};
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
    /// Whether a guess may always use how any two numbers compare in the solver's model, and not only to end a chain.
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
pub enum Job {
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
    /// Whether a lemma needed more processes, or a chain more lemmas, than the style allows.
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
    pub initial: HashMap<usize, (Context, Term)>,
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
        let end = self.run(claims, self.effort().saturating_add(budget));
        if !matches!(end, Ok(End::Proved)) {
            self.retract(|_, _| true);
        }
        self.settled = self.alive.len();
        end
    }

    fn run(&mut self, claims: &[Claim], limit: u64) -> Result<End, Stop> {
        self.failures.clear();
        self.swept.clear();
        self.open.clear();
        self.is_outgrown = false;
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

    /// Whether there are samples that the lemmas and claims have not been tested on.
    pub fn has_news(&self) -> bool {
        self.samples.lengths() != self.swept
    }

    fn claim_behind(&self, job: Job) -> usize {
        match job {
            Job::Claim(claim) => claim,
            Job::Lemma(id) => self.claim_behind(self.parents[id]),
        }
    }

    /// How many lemmas in a row, from this one back, say by how much numbers differ.
    fn chain_length(&self, job: Job) -> usize {
        let Job::Lemma(id) = job else { return 0 };
        let has_offset = self.frames.cubes[id].literals.iter().any(|&literal| self.ground.has_offset(literal));
        if has_offset { 1 + self.chain_length(self.parents[id]) } else { 0 }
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
        let chain = self.chain_length(job);
        if chain > 4 * self.style.most_slots.max(4) {
            self.is_outgrown = true;
            return Ok(false);
        }
        for way in &ways {
            while let Some(predecessor) = self.predecessor(way, self.style.observant || chain > 1)? {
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
}
