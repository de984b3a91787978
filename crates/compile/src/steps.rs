//! A buffer of packed successors.

use throng_model::ActionId;

/// Packed states, each followed by a note: the action that led to it, and how many times it was generated.
///
/// ```
/// let mut steps = throng_compile::Steps::new(2);
/// steps.push(&[7, 8], None, 3);
/// assert_eq!((steps.state(0), steps.action(0), steps.weight(0)), (&[7, 8][..], None, 3));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Steps {
    pub(crate) words: Vec<u64>,
    pub(crate) count: usize,
    width: usize,
}

impl Steps {
    /// The part of a note that holds the weight.
    pub(crate) const WEIGHT: u64 = u32::MAX as u64;

    pub fn new(width: usize) -> Steps {
        Steps { words: Vec::new(), count: 0, width }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn clear(&mut self) {
        self.count = 0;
    }

    #[inline]
    pub fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
    }

    #[inline]
    pub fn state(&self, index: usize) -> &[u64] {
        &self.words[index * (self.width + 1)..][..self.width]
    }

    #[inline]
    pub fn action(&self, index: usize) -> Option<ActionId> {
        ((self.note_at(index) >> 32) as u32).checked_sub(1).map(ActionId)
    }

    #[inline]
    pub fn weight(&self, index: usize) -> u64 {
        self.note_at(index) & Steps::WEIGHT
    }

    pub fn push(&mut self, state: &[u64], action: Option<ActionId>, weight: u64) {
        let (note, words) = self.extend(1).split_last_mut().expect("a record has a note");
        words.copy_from_slice(state);
        *note = Steps::note(action, weight);
    }

    /// Appends some of another buffer's steps, without their actions.
    pub fn append(&mut self, other: &Steps, steps: std::ops::Range<usize>) {
        let stride = self.width + 1;
        let records = self.extend(steps.len());
        records.copy_from_slice(&other.words[steps.start * stride..steps.end * stride]);
        records.chunks_exact_mut(stride).for_each(|record| record[stride - 1] &= Steps::WEIGHT);
    }

    /// Appends `count` steps without an action or a weight, and returns their states.
    pub fn blanks(&mut self, count: usize) -> impl Iterator<Item = &mut [u64]> {
        let stride = self.width + 1;
        self.extend(count).chunks_exact_mut(stride).map(|record| {
            let (note, state) = record.split_last_mut().expect("a record has a note");
            *note = 0;
            state
        })
    }

    #[inline]
    fn note_at(&self, index: usize) -> u64 {
        self.words[index * (self.width + 1) + self.width]
    }

    /// Room for `count` more records.
    #[inline]
    pub(crate) fn extend(&mut self, count: usize) -> &mut [u64] {
        let start = self.count * (self.width + 1);
        self.count += count;
        let end = self.count * (self.width + 1);
        if self.words.len() < end {
            self.words.resize(end + 256, 0);
        }
        &mut self.words[start..end]
    }

    /// The records from `first` on.
    pub(crate) fn records_from(&mut self, first: usize) -> &mut [u64] {
        &mut self.words[first * (self.width + 1)..self.count * (self.width + 1)]
    }

    pub(crate) fn note(action: Option<ActionId>, weight: u64) -> u64 {
        action.map_or(0, |action| u64::from(action.0) + 1) << 32 | weight.min(Steps::WEIGHT)
    }

    /// The note of a step whose earlier and later parts have these notes.
    #[inline]
    pub(crate) fn joined(earlier: u64, later: u64) -> u64 {
        let action = if later > Steps::WEIGHT { later } else { earlier } & !Steps::WEIGHT;
        action | ((earlier & Steps::WEIGHT) * (later & Steps::WEIGHT)).min(Steps::WEIGHT)
    }
}
