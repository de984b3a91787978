//! The first level. One thread generates it, and all take it in.

use std::ops::ControlFlow;

use rayon::prelude::*;
use throng_compile::Steps;

use super::batch::Round;
use super::crew::Pool;
use super::spread::{Spread, owner};
use super::{STEPS_PER_BATCH, Search};
use crate::incident::{Halt, Place};
use crate::store::NONE;

impl Search<'_> {
    pub(super) fn store_initial_states(&mut self, pool: &mut Pool) -> Result<(), Halt> {
        while let Err(halt) = self.start(pool) {
            let Halt::Outgrown = halt else { return Err(halt) };
            self.clear();
            self.adapt()?;
            self.clear();
        }
        Ok(())
    }

    /// After [`Halt::Outgrown`], it must start again.
    fn start(&mut self, pool: &mut Pool) -> Result<(), Halt> {
        let (mut generator, mut result) = (self.space.machine.worker(), Ok(()));
        pool.clear();
        generator.set_level(0);
        let generated = generator.initial(&mut |steps| {
            result = self.offer_initial(steps, pool);
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        result?;
        self.commit_initial(pool)?;
        generated.map_err(|stop| Halt::of(stop, Place::NOWHERE))
    }

    fn offer_initial(&mut self, steps: &Steps, pool: &mut Pool) -> Result<(), Halt> {
        let size = self.batch_size();
        let is_alone = self.lanes.len() == 1 && self.space.store.archives.is_empty();
        let round = (self.work as usize / 4).min(self.view().steps(self.lanes.len()));
        let batches = if size < STEPS_PER_BATCH || is_alone { 1 } else { (round / size).max(1) };
        for step in 0..steps.len() {
            if !self.owns(steps.state(step)) {
                continue;
            }
            if pool.used().last().is_none_or(|batch| batch.steps.len() >= size) {
                if pool.used().len() >= batches {
                    self.commit_initial(pool)?;
                }
                pool.next(self.view()).reset(NONE, self.space.machine.width());
            }
            let batch = pool.used().last_mut().expect("one was just added");
            batch.steps.push(steps.state(step), None, steps.weight(step));
        }
        if self.space.machine.wants_to_adapt(self.work) { Err(Halt::Outgrown) } else { Ok(()) }
    }

    /// Each host of a cluster generates all initial states. The first takes those whose view is an error, and reports it.
    #[inline]
    fn owns(&mut self, state: &[u64]) -> bool {
        let Some(Spread { mesh, .. }) = self.spread else { return true };
        self.lanes[0].worker.set_level(1);
        self.lanes[0].worker.scatter(state).map_or(0, |hash| owner(hash, mesh.hosts().len())) == mesh.index()
    }

    fn commit_initial(&mut self, pool: &mut Pool) -> Result<(), Halt> {
        let mut batches: Vec<_> = pool.used().iter_mut().collect();
        let threads = if batches.len() > 1 { self.lanes.len() } else { 1 };
        let (lists, share) = (threads.min(self.intakes.len()), batches.len().div_ceil(threads).max(1));
        let round = Round { rules: &self.rules, space: &self.space, level: 0 };
        batches.par_chunks_mut(share).zip(&mut self.lanes).for_each(|(batches, lane)| {
            for batch in batches {
                batch.ends.push(batch.steps.len() as u32);
                batch.prepare(round, &mut lane.worker, lists);
            }
        });
        let committed = self.commit(&mut batches, threads);
        pool.clear();
        committed
    }
}
