//! A search written for `floodset.tla` alone: the speed that a general checker can hope to approach.
//!
//! It visits and generates the same states as TLC, and uses no symmetry.

mod seen;
mod spec;

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Result;
use seen::Seen;
pub use spec::Instance;

/// Enough states that their cache misses overlap.
const BATCH: usize = 256;

#[derive(Debug, PartialEq)]
pub struct Found {
    pub distinct: u64,
    pub generated: u64,
    pub agreement: bool,
}

/// Breadth first, up to the end of the first level that breaks Agreement.
pub fn search(instance: Instance, workers: usize) -> Result<Found> {
    instance.check_fits()?;
    let seen = Seen::new();
    let mut found = Found { distinct: 0, generated: 0, agreement: true };
    let mut level = in_parallel(&seen, workers, &Vec::from_iter(instance.inputs()), |input, sink| {
        instance.choose_crashes(input, &mut |state| sink.push(state));
    });
    loop {
        let states: Vec<u64> =
            level.iter_mut().map(|sink| std::mem::take(&mut sink.fresh)).collect::<Vec<_>>().concat();
        found.generated += level.iter().map(|sink| sink.generated).sum::<u64>();
        found.distinct += states.len() as u64;
        found.agreement = states.iter().all(|&state| instance.agreement(state));
        if states.is_empty() || !found.agreement {
            return Ok(found);
        }
        level =
            in_parallel(&seen, workers, &states, |state, sink| instance.successors(state, &mut |next| sink.push(next)));
    }
}

fn in_parallel<'a>(
    seen: &'a Seen,
    workers: usize,
    states: &[u64],
    expand: impl Fn(u64, &mut Sink) + Sync,
) -> Vec<Sink<'a>> {
    let (taken, chunk) = (AtomicUsize::new(0), (states.len() / (workers * 64)).clamp(1, 4096));
    let work = || {
        let mut sink = Sink { seen, batch: Vec::with_capacity(BATCH), fresh: Vec::new(), generated: 0 };
        while let Some(part) = states.chunks(chunk).nth(taken.fetch_add(1, Ordering::Relaxed)) {
            part.iter().for_each(|&state| expand(state, &mut sink));
        }
        sink.flush();
        sink
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().expect("a worker failed")).collect()
    })
}

/// One worker's share of a level.
struct Sink<'a> {
    seen: &'a Seen,
    batch: Vec<u64>,
    fresh: Vec<u64>,
    generated: u64,
}

impl Sink<'_> {
    fn push(&mut self, state: u64) {
        self.batch.push(state);
        if self.batch.len() == BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.generated += self.batch.len() as u64;
        self.seen.insert(&self.batch, &mut self.fresh);
        self.batch.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counts_are_those_of_tlc() {
        for (n, t, f, distinct, generated) in
            [(3, 1, 1, 706, 1170), (4, 2, 2, 87181, 220381), (5, 2, 2, 881154, 2413666)]
        {
            assert_eq!(search(Instance { n, t, f }, 2).unwrap(), Found { distinct, generated, agreement: true });
        }
    }

    #[test]
    fn one_round_does_not_mask_a_crash() {
        assert!(!search(Instance { n: 3, t: 0, f: 1 }, 1).unwrap().agreement);
    }
}
