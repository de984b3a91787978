//! Turns a batch's steps into probes, in a list for each shard of the seen set.

use super::batch::{Batch, Round};
use super::crew::Lane;
use super::recent::Recent;
use crate::store::{by_width, fixed, hash, prefetch_to_write, shard_of};

/// A step to look up in the seen set.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    pub hash: u32,
    pub step: u32,
}

impl Batch {
    /// Fills in `offered`, with the hashes of the states.
    #[inline]
    pub fn sift<const W: usize>(&mut self, recent: Option<&mut Recent>) {
        let (state, mut start) = (|step: u32| fixed::<W>(self.steps.state(step as usize)), 0);
        self.offered.clear();
        for end in self.outside.iter().copied().chain([self.steps.len() as u32]) {
            self.offered.extend((start..end).map(|step| Probe { hash: hash(state(step)), step }));
            start = end + 1;
        }
        recent.into_iter().for_each(|recent| recent.drop_repeats(&mut self.offered, state));
    }

    /// Sorts the offered steps into `count` lists.
    #[inline]
    pub fn list(&mut self, round: Round, lanes: &mut [Lane], count: usize) {
        if let Some(width) = round.space.store.key_width() {
            self.find_keys(round, lanes, width);
        }
        self.probes.resize_with(count, Vec::new);
        self.thread = rayon::current_thread_index().unwrap_or(0);
        if let [list] = &mut self.probes[..] {
            self.copies.clear();
            return std::mem::swap(list, &mut self.offered);
        }
        let store = &round.space.store;
        by_width!(store.identities().width(), self.deal(store.key_width()));
    }

    #[inline]
    fn deal<const W: usize>(&mut self, key_width: Option<usize>) {
        let (count, mut copies) = (self.probes.len(), std::mem::take(&mut self.copies));
        copies.resize_with(if W == 0 { 0 } else { count }, Vec::new);
        self.probes.iter_mut().for_each(recycle);
        copies.iter_mut().for_each(recycle);
        for &probe in &self.offered {
            let shard = shard_of(probe.hash, count);
            self.probes[shard].push(probe);
            if W > 0 {
                copies[shard].extend_from_slice(fixed::<W>(self.identity(probe.step as usize, key_width)));
            }
        }
        self.copies = copies;
    }
}

/// Empties a list that another thread has read, and takes its memory back from that thread's cache all at once.
#[inline]
fn recycle<T>(list: &mut Vec<T>) {
    prefetch_to_write(list);
    list.clear();
}
