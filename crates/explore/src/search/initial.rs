//! The first level. One thread generates it, and all take it in.

use std::ops::ControlFlow;

use throng_compile::Steps;

use super::batch::Round;
use super::crew::Pool;
use super::spread::{Spread, owner};
use super::{STEPS_PER_BATCH, Search};
use crate::incident::{Halt, Place};
use crate::sharing::at_home;
use crate::store::NONE;

impl Search<'_> {
    pub(super) fn store_initial_states(&mut self, pool: &mut Pool) -> Result<(), Halt> {
        let mut taken = 0;
        loop {
            match self.start(pool, &mut taken) {
                Ok(true) => return Ok(()),
                Ok(false) => self.adapt()?,
                Err(Halt::Outgrown) => {
                    // What it was in the middle of has been counted in part.
                    taken = 0;
                    self.clear();
                    self.adapt()?;
                    self.clear();
                }
                Err(halt) => return Err(halt),
            }
        }
    }

    /// Stores the initial states after the first `taken`. False if it has stopped for the machine to adapt.
    fn start(&mut self, pool: &mut Pool, taken: &mut u64) -> Result<bool, Halt> {
        let (mut generator, mut result, mut made) = (self.space.machine.worker(), Ok(()), 0);
        pool.clear();
        generator.set_level(0);
        let generated = generator.initial(&mut |steps| {
            let first = taken.saturating_sub(made).min(steps.len() as u64) as usize;
            made += steps.len() as u64;
            *taken = made.max(*taken);
            result = self.offer_initial(steps, first, pool);
            let is_over = result.is_err() || self.space.machine.wants_to_adapt(self.work);
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        result?;
        let is_complete = !self.space.machine.wants_to_adapt(self.work);
        self.commit_initial(pool)?;
        generated.map(|()| is_complete).map_err(|stop| Halt::of(stop, Place::NOWHERE))
    }

    fn offer_initial(&mut self, steps: &Steps, mut first: usize, pool: &mut Pool) -> Result<(), Halt> {
        let size = self.batch_size();
        let is_alone = self.lanes.len() == 1 && self.space.store.archives.is_empty();
        let round = (self.work as usize / 4).min(self.view().steps(self.lanes.len()));
        let batches = if size < STEPS_PER_BATCH || is_alone { 1 } else { (round / size).max(1) };
        while first < steps.len() {
            if pool.used().last().is_none_or(|batch| batch.steps.len() >= size) {
                if pool.used().len() >= batches {
                    self.commit_initial(pool)?;
                }
                pool.next(self.view()).reset(NONE, self.space.machine.width());
            }
            let batch = &mut pool.used().last_mut().expect("one was just added").steps;
            let part = first..steps.len().min(first + size - batch.len());
            first = part.end;
            match self.spread {
                None => batch.append(steps, part),
                Some(Spread { mesh, .. }) => {
                    let (hosts, index) = (mesh.hosts().len(), mesh.index());
                    let own = part.filter(|&step| self.owner(steps.state(step), hosts) == index);
                    own.for_each(|step| batch.push(steps.state(step), None, steps.weight(step)));
                }
            }
        }
        Ok(())
    }

    /// Each host of a cluster generates all initial states. The first takes those whose view is an error, and reports it.
    #[inline]
    fn owner(&mut self, state: &[u64], hosts: usize) -> usize {
        self.lanes[0].worker.set_level(1);
        self.lanes[0].worker.scatter(state).map_or(0, |hash| owner(hash, hosts))
    }

    fn commit_initial(&mut self, pool: &mut Pool) -> Result<(), Halt> {
        let mut batches: Vec<_> = pool.used().iter_mut().collect();
        let threads = if batches.len() > 1 { self.lanes.len() } else { 1 };
        let (lists, share) = (threads.min(self.intakes.len()), batches.len().div_ceil(threads).max(1));
        let round = Round::new(&self.rules, &self.space, &self.ledger);
        at_home(batches.chunks_mut(share).zip(&mut self.lanes), |thread, (batches, lane)| {
            round.space.touch_ahead(thread, threads);
            for batch in batches {
                batch.ends.push(batch.steps.len() as u32);
                batch.prepare(round, lane);
                batch.finish(round, std::slice::from_mut(lane), lists);
            }
        });
        let committed = self.commit(&mut batches, threads);
        pool.clear();
        committed
    }
}
