//! Shares work out among threads.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::store::StateId;

const STATES_PER_CLAIM: usize = 1024;

/// Hands out consecutive ranges.
pub struct Cursor {
    next: AtomicU32,
    end: StateId,
}

impl Cursor {
    pub fn new(all: Range<StateId>) -> Cursor {
        Cursor { next: AtomicU32::new(all.start), end: all.end }
    }

    /// At most `count` states, and fewer towards the end, so that all threads finish together.
    pub fn claim(&self, count: usize, threads: usize) -> Option<Range<StateId>> {
        let end_after =
            |start: StateId| start + count.min((self.end - start) as usize / (2 * threads)).max(1) as StateId;
        let start = self.next.fetch_update(Relaxed, Relaxed, |start| (start < self.end).then(|| end_after(start)));
        start.ok().map(|start| start..end_after(start))
    }
}

/// Does a job with each of `tools`, and its index. Where it can, it leaves the n-th to the n-th thread: the way from one
/// core's cache to another's can be longer than the way to memory.
pub fn at_home<T: Send>(tools: impl IntoIterator<Item = T>, job: impl Fn(usize, T) + Sync) {
    let tools: Vec<_> = tools.into_iter().map(|tool| Mutex::new(Some(tool))).collect();
    (0..tools.len()).into_par_iter().with_max_len(1).for_each(|_| {
        let home = rayon::current_thread_index().unwrap_or(0);
        let mut indices = (home..home + tools.len()).map(|index| index % tools.len());
        if let Some((index, tool)) = indices.find_map(|index| Some((index, tools[index].lock().take()?))) {
            job(index, tool);
        }
    });
}

/// Does a job on all of `states`, with a thread for each of `tools`. Each gets its parts in ascending order.
#[inline]
pub fn share<T: Send, E: Send + Sync>(
    tools: &mut [T],
    states: Range<StateId>,
    job: impl Fn(&mut T, Range<StateId>) -> Result<(), E> + Sync,
) -> Result<(), E> {
    if let [tool] = tools {
        return job(tool, states);
    }
    let (cursor, threads, failure) = (Cursor::new(states), tools.len(), OnceLock::new());
    at_home(tools, |_, tool| {
        let mut claims =
            std::iter::from_fn(|| cursor.claim(STATES_PER_CLAIM, threads).filter(|_| failure.get().is_none()));
        if let Err(own) = claims.try_for_each(|states| job(tool, states)) {
            failure.get_or_init(|| own);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}
