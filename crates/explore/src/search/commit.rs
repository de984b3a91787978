//! The second half of a round: its batches go into the store and the ledger, in order, up to the first fault.

use throng_model::Unfinished;

use super::admit::admit;
use super::batch::{Batch, Round};
use super::crew::{self, Lane, each_batch};
use super::{STEPS_PER_BATCH, STEPS_PER_STATE, Saver, Search, Space, inquiry, ledger};
use crate::facts;
use crate::incident::{Cause, Halt};
use crate::plan::Scope;
use crate::store::{NONE, StateId};

const STEPS_OF_A_SMALL_SEARCH: usize = 4096;
/// In batches. The buffers of such a round can take much more memory than was known.
const LONG_ROUND: usize = 8;

/// How many of a round's batches come before its first gap, and what made that.
#[inline]
pub fn first_gap(batches: &mut [&mut Batch], lanes: &mut [Lane]) -> (usize, Option<Halt>) {
    let gap = batches.iter().position(|batch| batch.is_short || batch.halt.is_some());
    if let Some(batch) = gap.map(|gap| &batches[gap]) {
        let used = if batch.halt.is_some() { 0 } else { batch.ends.len() as StateId };
        lanes.iter_mut().for_each(|lane| lane.forget(batch.first_source.saturating_add(used)));
    }
    let halt = gap.and_then(|gap| batches[gap].halt.take());
    (gap.map_or(batches.len(), |gap| gap + usize::from(halt.is_none())), halt)
}

impl Search<'_> {
    /// Takes in the batches up to the first gap, and reports what made the gap.
    #[inline]
    pub(super) fn commit(&mut self, batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        let steps: usize = batches.iter().map(|batch| batch.steps.len()).sum();
        // An initial state is sure to be stored, and so weighs more when it comes to narrowing the layout.
        self.work += steps as u64 * if self.space.store.level_ends.is_empty() { STEPS_PER_STATE } else { 1 };
        let ((usable, halt), expanded) = (first_gap(batches, &mut self.lanes), self.ledger.counts.expanded);
        self.take_in(&mut batches[..usable], threads)?;
        if self.pace.count((self.ledger.counts.expanded - expanded) as usize, steps, threads) {
            self.watch()?;
            let is_due = |saver: &Saver| saver.keeper.is_due();
            if self.spread.is_none() && expanded > 0 && self.saver.as_ref().is_some_and(is_due) {
                self.save()?;
            }
        }
        if self.rules.plan.effects.ordered {
            facts::keep_up(self.rules.instance, self.rules.plan.effects, self.statistics())?;
        }
        halt.map_or(Ok(()), Err)
    }

    /// A long round is there to ask the archives once. It is admitted in parts, so that the tables need less room.
    #[inline]
    pub(super) fn take_in(&mut self, mut batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        self.space.budget.note_round(batches.iter().map(|batch| batch.steps.len()).sum(), &self.space.store);
        if !self.space.store.archives.is_empty() && batches.len() > LONG_ROUND {
            self.space.measure(false);
        }
        let mut has_answers = false;
        while !batches.is_empty() {
            let (mut count, mut steps) = (0, 0);
            while count < batches.len() && steps < self.space.budget.steps_to_admit(threads, &self.space.store) {
                (count, steps) = (count + 1, steps + batches[count].steps.len());
            }
            has_answers &= !self.afford(steps)?;
            let Space { store, budget, .. } = &self.space;
            if !store.archives.is_empty() && !std::mem::replace(&mut has_answers, true) {
                inquiry::consult(store, &mut self.intakes, batches).map_err(|error| budget.failure(error))?;
            }
            self.take_in_part(batches.split_off_mut(..count).unwrap_or_default(), threads)?;
        }
        Ok(())
    }

    #[inline]
    fn take_in_part(&mut self, batches: &mut [&mut Batch], threads: usize) -> Result<(), Halt> {
        let counts = &mut self.ledger.counts;
        if !self.rules.wishes.edges && counts.has_edges {
            counts.offered += batches.iter().map(|batch| batch.steps.len()).sum::<usize>();
            counts.has_edges = counts.offered <= STEPS_OF_A_SMALL_SEARCH;
            self.ledger.edges.take_if(|_| !counts.has_edges);
        }
        let Round { level, wants_targets, .. } = self.view();
        let (Space { store, graph, last_found, .. }, counts) = (&mut self.space, &mut self.ledger.counts);
        let known = store.len();
        let oldest = admit(store, &mut self.intakes, batches, wants_targets);
        *last_found = store.len() - known;
        counts.turns_back |= store.level_ends.last().is_some_and(|&level_end| oldest < level_end);
        if let Some(orbits) = &mut store.orbits {
            batches
                .iter()
                .for_each(|batch| batch.fresh.iter().for_each(|&step| orbits.push(batch.orbits[step as usize])));
        }
        if let Some(origins) = &mut store.origins {
            batches.iter().for_each(|batch| origins.extend(batch.fresh.len()).fill(batch.origin));
        }
        if let Some(graph) = graph.as_mut().filter(|_| level > 0) {
            each_batch(batches, std::iter::repeat(()), |_, batch, ()| {
                ledger::link(batch, store, graph.arrivals.is_some())
            });
            batches.iter().for_each(|batch| graph.append(&batch.edges));
        }
        let round = Round::new(&self.rules, &self.space, &self.ledger);
        let threads = if self.rules.active(Scope::State).is_empty() { 1 } else { threads };
        let failures = crew::inspect(round, &mut self.lanes[..threads], known..self.space.store.len())?;
        self.settle(batches, failures)
    }

    /// Enters a round in the ledger, unless something in it ends the search.
    #[inline]
    pub(super) fn settle(&mut self, batches: &mut [&mut Batch], failures: Vec<(StateId, Cause)>) -> Result<(), Halt> {
        if !failures.is_empty() || batches.iter().any(|batch| !batch.incidents.is_empty()) {
            self.note_incidents(batches, failures)?;
        }
        batches.iter().for_each(|batch| self.ledger.add(batch, &self.space.store));
        Ok(())
    }

    /// Notes a round's violations, or ends the search at the first.
    #[cold]
    fn note_incidents(&mut self, batches: &mut [&mut Batch], failures: Vec<(StateId, Cause)>) -> Result<(), Halt> {
        for event in ledger::events(batches, failures) {
            if !self.rules.retire(&event.incident.cause) {
                continue;
            }
            if event.incident.cause.is_error() || !self.rules.wishes.keep_going {
                batches[..event.batch].iter().for_each(|batch| self.ledger.add(batch, &self.space.store));
                self.ledger.add_part(batches[event.batch], &self.space.store, event.steps);
                if !matches!(event.incident.cause, Cause::Check(..)) && event.incident.place.then.is_empty() {
                    self.ledger.counts.expanded = event.incident.place.stored.wrapping_add(1);
                }
                return Err(Halt::Incident(Box::new(event.incident)));
            }
            self.ledger.violations.push(event.incident);
        }
        Ok(())
    }

    /// Sees to it that the store can take `more` states, and says whether the seen set has gone to disk for that. The
    /// memory for small rounds is left to [`Search::watch`].
    #[inline]
    fn afford(&mut self, more: usize) -> Result<bool, Halt> {
        let stored = self.space.store.len() as usize;
        if stored + more >= NONE as usize || self.rules.wishes.most_states.is_some_and(|most| stored > most) {
            return Err(Unfinished::OutOfMemory.into());
        }
        let is_large = more >= STEPS_PER_BATCH / 2 && self.rules.control.memory.is_some();
        if is_large { self.space.make_room(more) } else { Ok(false) }
    }
}
