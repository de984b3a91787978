//! Asks the part of the seen set that is on disk about all the steps of a round at once.

use std::io;

use rayon::prelude::*;

use super::admit::Intake;
use super::batch::Batch;
use super::offer::Probe;
use crate::store::{Archive, NONE, StateId, Store, by_width, fixed, shard_of};

/// How many probes ahead the filter is fetched.
const LEAD: usize = 24;

/// One thread's questions, and their answers.
#[derive(Default)]
pub struct Inquiry {
    /// For each probe of the thread's lists, the state's id if it is on disk, or [`NONE`]. Empty if nothing is there.
    pub answers: Vec<StateId>,
    /// How many of them have been used.
    pub used: usize,
    /// For each archive.
    questions: Vec<Vec<u64>>,
    /// For each question, its state and the number of its probe.
    identities: Vec<u64>,
    probes: Vec<u32>,
}

pub fn consult(store: &Store, intakes: &mut [Intake], batches: &[&mut Batch]) -> io::Result<()> {
    match &mut intakes[..batches[0].probes.len()] {
        [intake] => intake.inquiry.ask(store, &store.archives, batches, 0),
        intakes => (intakes.par_iter_mut().zip(store.archives.par_chunks(1)).enumerate())
            .try_for_each(|(shard, (intake, archive))| intake.inquiry.ask(store, archive, batches, shard)),
    }
}

impl Inquiry {
    fn ask(&mut self, store: &Store, archives: &[Archive], batches: &[&mut Batch], list: usize) -> io::Result<()> {
        self.answers.clear();
        self.used = 0;
        self.identities.clear();
        self.probes.clear();
        self.questions.resize_with(archives.len(), Vec::new);
        self.questions.iter_mut().for_each(Vec::clear);
        for batch in batches {
            by_width!(store.identities().width(), self.sift(archives, batch, &batch.probes[list], store.key_width()));
        }
        let Inquiry { answers, questions, identities, probes, .. } = self;
        let mut note = |row: usize, id| answers[probes[row] as usize] = id;
        archives.iter().zip(questions).try_for_each(|(archive, asked)| archive.look_up(asked, identities, &mut note))
    }

    #[inline]
    fn sift<const W: usize>(&mut self, archives: &[Archive], batch: &Batch, probes: &[Probe], keys: Option<usize>) {
        let first = self.answers.len();
        self.answers.resize(first + probes.len(), NONE);
        for (index, &Probe { hash, step }) in probes.iter().enumerate() {
            if let Some(later) = probes.get(index + LEAD) {
                archives[shard_of(later.hash, archives.len())].prefetch(later.hash);
            }
            let (shard, identity) = (shard_of(hash, archives.len()), fixed::<W>(batch.identity(step as usize, keys)));
            if archives[shard].may_hold(hash, identity) {
                self.questions[shard].push(u64::from(hash) << 32 | self.probes.len() as u64);
                self.identities.extend_from_slice(identity);
                self.probes.push((first + index) as u32);
            }
        }
    }
}
