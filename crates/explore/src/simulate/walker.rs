//! One random run at a time.

use fastrand::Rng;
use throng_compile::{Machine, Steps, Stop, Worker};
use throng_model::{Control, State};

use crate::incident::{Cause, Halt, poll};
use crate::plan::{Plan, Scope};
use crate::temporal::Behaviour;

const STATES_PER_POLL: usize = 64;

/// What ends a run early.
pub enum Trouble {
    Halt(Halt),
    /// At the end of the walker's run.
    Fault(Cause),
    /// The run contains a behaviour that violates this property.
    Temporal(usize, Behaviour),
}

impl From<Halt> for Trouble {
    fn from(halt: Halt) -> Trouble {
        Trouble::Halt(halt)
    }
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Trouble {
        match stop {
            Stop::Outgrown => Trouble::Halt(Halt::Outgrown),
            Stop::Error(error) => Trouble::Fault(Cause::Error(error)),
        }
    }
}

#[repr(align(128))]
pub struct Walker<'a> {
    plan: &'a Plan,
    control: &'a Control,
    pub(super) worker: Worker,
    pub(super) width: usize,
    successors: Steps,
    /// The successors that are still to be tried.
    untried: Vec<u32>,
    pub run: Steps,
    /// The successors generated.
    pub(super) work: u64,
}

impl<'a> Walker<'a> {
    pub fn new(machine: &Machine, plan: &'a Plan, control: &'a Control) -> Self {
        let (worker, width) = (machine.worker(), machine.width());
        let (successors, run) = (Steps::new(width), Steps::new(width));
        Walker { plan, control, worker, width, successors, untried: Vec::new(), run, work: 0 }
    }

    /// Makes `run` a random run of at most `depth` states, checking each.
    pub fn walk(&mut self, start: &[u64], depth: usize, random: &mut Rng) -> Result<(), Trouble> {
        self.run.clear();
        self.run.push(start, None, 1);
        self.judge_last()?;
        while self.run.len() < depth && self.step(random)? {
            if self.run.len().is_multiple_of(STATES_PER_POLL) {
                poll(self.control)?;
            }
        }
        Ok(())
    }

    /// False if every successor is outside the constraints.
    fn step(&mut self, random: &mut Rng) -> Result<bool, Trouble> {
        let length = self.run.len();
        self.successors.clear();
        self.worker.set_level(length as u64);
        self.worker.successors(self.run.state(length - 1), &mut self.successors)?;
        let count = self.successors.len() as u32;
        self.work += u64::from(count);
        if count == 0 && self.plan.check_deadlock {
            return Err(Trouble::Fault(Cause::Deadlock));
        }
        self.untried.clear();
        for left in (1..=count).rev() {
            let drawn = random.u32(..left);
            let chosen = if left == count { drawn } else { self.untried.swap_remove(drawn as usize) };
            self.run.push(self.successors.state(chosen as usize), self.successors.action(chosen as usize), 1);
            self.judge_last()?;
            if self.plan.admits(
                &mut self.worker,
                length as u64,
                Some(self.run.state(length - 1)),
                self.run.state(length),
            )? {
                return Ok(true);
            }
            self.run.truncate(length);
            if left == count {
                self.untried.extend((0..count).filter(|&other| other != chosen));
            }
        }
        Ok(false)
    }

    fn judge_last(&mut self) -> Result<(), Trouble> {
        let level = self.run.len() - 1;
        let (before, state) = (level.checked_sub(1).map(|before| self.run.state(before)), self.run.state(level));
        let skipped = if before.is_some() { Scope::Initial } else { Scope::Step };
        for (index, _) in self.plan.checks.iter().enumerate().filter(|(_, check)| check.scope != skipped) {
            if let Some(cause) = self.plan.judge(index, &mut self.worker, level as u64, before, state)? {
                return Err(Trouble::Fault(cause));
            }
        }
        Ok(())
    }

    pub fn states(&self, machine: &Machine) -> Vec<State> {
        (0..self.run.len()).map(|index| machine.decode(self.run.state(index))).collect()
    }
}
