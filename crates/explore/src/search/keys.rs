//! Gives steps their keys under a view or a symmetry. That is dear, and one state can have so many steps that all threads
//! must help.

use parking_lot::Mutex;
use throng_compile::{Steps, Stop, Worker};

use super::batch::{Batch, Round, STEPS_PER_POLL};
use super::crew::Lane;
use super::offer::Probe;
use crate::incident::{Halt, Place, poll};
use crate::sharing::at_home;
use crate::store::hash;

const STEPS_PER_PART: usize = 2048;

/// The steps from `first` on.
struct Part<'a> {
    first: usize,
    probes: &'a mut [Probe],
    keys: &'a mut [u64],
    orbits: &'a mut [u64],
}

enum Failure {
    Key(Stop),
    Halt(Halt),
}

impl Part<'_> {
    /// Ends at the first step that fails.
    #[inline]
    fn fill(self, round: Round, steps: &Steps, worker: &mut Worker) -> Result<(), (usize, Failure)> {
        let width = self.keys.len() / self.orbits.len();
        worker.set_level(round.level + 1);
        for (index, probe) in self.probes.iter_mut().enumerate() {
            let (step, at) = (probe.step as usize, probe.step as usize - self.first);
            let key = &mut self.keys[at * width..][..width];
            self.orbits[at] = worker.key(steps.state(step), key).map_err(|stop| (step, Failure::Key(stop)))?;
            probe.hash = hash(key);
            if (index + 1).is_multiple_of(STEPS_PER_POLL) {
                poll(round.rules.control).map_err(|halt| (step, Failure::Halt(halt)))?;
            }
        }
        Ok(())
    }
}

impl Batch {
    /// Gives the offered steps their keys, and the hashes of those.
    pub fn find_keys(&mut self, round: Round, lanes: &mut [Lane], width: usize) {
        self.keys.resize(self.steps.len() * width, 0);
        self.orbits.resize(self.steps.len(), 1);
        let (mut probes, steps) = (&mut self.offered[..], &self.steps);
        let rooms = self.keys.chunks_mut(STEPS_PER_PART * width).zip(self.orbits.chunks_mut(STEPS_PER_PART));
        let parts = rooms.zip((0..).step_by(STEPS_PER_PART)).map(|((keys, orbits), first)| {
            let count = probes.partition_point(|probe| (probe.step as usize) < first + STEPS_PER_PART);
            Part { first, probes: probes.split_off_mut(..count).unwrap_or_default(), keys, orbits }
        });
        // Parts are taken in order, so all before a failure are done.
        let (parts, failures) = (Mutex::new(parts), Mutex::new(Vec::new()));
        let is_going = || failures.lock().is_empty();
        let work = |_, lane: &mut Lane| {
            let mut claims = std::iter::from_fn(|| is_going().then(|| parts.lock().next()).flatten());
            let failure = claims.try_for_each(|part| part.fill(round, steps, &mut lane.worker)).err();
            failures.lock().extend(failure);
        };
        match lanes {
            [lane] => work(0, lane),
            _ => at_home(lanes, work),
        }
        match failures.into_inner().into_iter().min_by_key(|failure| failure.0) {
            None => {}
            Some((_, Failure::Halt(halt))) => self.halt = Some(halt),
            Some((_, Failure::Key(Stop::Error(_)))) if round.space.machine.is_reduced() => {
                self.halt = Some(Halt::Irreducible);
            }
            Some((step, Failure::Key(stop))) => {
                let decoded = self.parents.is_empty().then(|| round.space.machine.decode(self.steps.state(step)));
                self.fail(stop, step, Place { stored: self.source_of(step), then: Vec::from_iter(decoded) });
                self.offered.retain(|probe| (probe.step as usize) < step);
            }
        }
    }
}
