//! What one worker keeps between calls: above all, the results that it remembers.

use super::Program;
use super::hubs::Hubs;
use super::memo::{self, KeyWords, Memo};
use crate::code::{FunctionId, Key};
use crate::values::{Handle, Operations};

const FEWEST_WORDS_TO_TIDY: usize = 1 << 17;
const MOST_REMEMBERED_WORDS: usize = 1 << 22;
/// A longer list of successors is remembered only when it is made for the second time.
const SHORT_LIST: usize = 8;
const SIGHTINGS: usize = 1 << 13;

pub struct Scratch {
    pub operations: Operations,
    /// The current state, the next state, then the draft.
    pub(super) words: Vec<u64>,
    pub(super) memos: Vec<Memo>,
    /// The successors that the memos of steps point at.
    pub(super) remembered: Vec<u64>,
    pub hubs: Hubs,
    tidy_at: usize,
    most_remembered: usize,
    /// The hashes of the keys of long lists that were made lately.
    sightings: Vec<u64>,
    pub(super) pushed: Vec<Handle>,
    pub level: u64,
    /// How many more instructions may be interpreted before loops give up.
    pub allowance: u64,
    /// Set to draw one initial state at random.
    pub random: Option<fastrand::Rng>,
    /// Whether the last failure was that of a full dictionary.
    pub outgrown: bool,
}

impl Scratch {
    pub fn new(program: &Program) -> Scratch {
        Scratch {
            operations: Operations::new(program.universe.clone()),
            words: vec![0; 3 * program.layout.width + 1],
            memos: program.functions.iter().map(|_| Memo::default()).collect(),
            remembered: Vec::new(),
            hubs: Hubs::default(),
            tidy_at: FEWEST_WORDS_TO_TIDY,
            most_remembered: MOST_REMEMBERED_WORDS,
            sightings: Vec::new(),
            pushed: Vec::new(),
            level: 0,
            allowance: u64::MAX,
            random: None,
            outgrown: false,
        }
    }

    pub fn within(self, bytes: Option<u64>) -> Scratch {
        // Tidying holds the lists twice.
        let words = bytes.map_or(usize::MAX, |bytes| bytes as usize / 16);
        Scratch { most_remembered: words.clamp(2 * FEWEST_WORDS_TO_TIDY, MOST_REMEMBERED_WORDS), ..self }
    }

    #[inline]
    pub(super) fn recall(&mut self, id: FunctionId, key: &Key, arguments: &[Handle]) -> Option<u64> {
        self.memos[id as usize].get(KeyWords { key, states: &self.words, arguments })
    }

    #[inline]
    pub(super) fn remember(&mut self, id: FunctionId, key: &Key, arguments: &[Handle], result: u64) {
        self.memos[id as usize].put(KeyWords { key, states: &self.words, arguments }, result);
    }

    /// Notes a call, and says whether it was noted lately.
    pub(super) fn recurs(&mut self, id: FunctionId, key: &Key, arguments: &[Handle]) -> bool {
        let hash = KeyWords { key, states: &self.words, arguments }.hash().wrapping_add(u64::from(id) << 32);
        let hash = hash.wrapping_mul(memo::MULTIPLIER) | 1;
        self.sightings.resize(SIGHTINGS, 0);
        std::mem::replace(&mut self.sightings[(hash >> 40) as usize % SIGHTINGS], hash) == hash
    }

    pub(super) fn remember_steps(&mut self, id: FunctionId, key: &Key, arguments: &[Handle], records: &[u64]) {
        let width = key.writes.len();
        let count = records.len() / (width + 1);
        if count > SHORT_LIST && !(self.recurs(id, key, arguments) && records.len() <= self.most_remembered / 4) {
            return self.memos[id as usize].count_miss(key);
        }
        let start = self.remembered.len();
        self.remembered.extend_from_slice(records);
        for change in self.remembered[start..].chunks_exact_mut(width + 1) {
            change.iter_mut().zip(&key.writes).for_each(|(word, mask)| *word &= mask);
        }
        self.remember(id, key, arguments, memo::list(start, count));
    }

    /// Now and then drops the lists that no table points at any more, and all of them if the rest are too many.
    #[inline]
    pub(super) fn tidy(&mut self, program: &Program) {
        if self.remembered.len() < self.tidy_at {
            return;
        }
        let (mut kept, mut entries) = (Vec::with_capacity(self.remembered.len()), 0);
        let is_full = self.remembered.len() >= self.most_remembered;
        for (memo, function) in self.memos.iter_mut().zip(&program.functions) {
            let Some(key) = function.key.as_ref().filter(|_| function.makes_steps) else { continue };
            for list in memo.results(key) {
                let ((start, count), new_start) = (memo::list_parts(*list), kept.len());
                if !is_full {
                    kept.extend_from_slice(&self.remembered[start..][..count * (key.writes.len() + 1)]);
                }
                *list = if is_full { 0 } else { memo::list(new_start, count) };
                entries += 1;
            }
        }
        self.tidy_at = (3 * kept.len() + 4 * entries).clamp(FEWEST_WORDS_TO_TIDY, self.most_remembered);
        (self.remembered, self.hubs) = (kept, Hubs::default());
    }
}
