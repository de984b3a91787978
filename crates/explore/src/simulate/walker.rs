//! One random run at a time.

use std::ops::ControlFlow;

use fastrand::Rng;
use throng_compile::{Machine, Steps, Stop, Worker};
use throng_eval::{At, Instance};
use throng_model::{Control, State, TraceStep};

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
    /// If given, the reference evaluator makes the steps, and `story` tells them.
    pub(super) reference: Option<&'a Instance>,
    pub(super) story: Vec<TraceStep>,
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
        Walker {
            plan,
            control,
            reference: None,
            story: Vec::new(),
            worker,
            width,
            successors,
            untried: Vec::new(),
            run,
            work: 0,
        }
    }

    /// Makes `run` the one state `start`, and checks it.
    pub fn check_start(&mut self, start: &[u64]) -> Result<(), Trouble> {
        self.begin(start);
        self.judge_last()
    }

    fn begin(&mut self, start: &[u64]) {
        self.run.clear();
        self.run.push(start, None, 1);
        if let Some(instance) = self.reference {
            self.tell(instance, TraceStep { label: None, state: self.worker.decode(start) });
        }
    }

    /// Makes `run` a random run of at most `depth` states, checking each but the first.
    pub fn walk(&mut self, start: &[u64], depth: usize, random: &mut Rng) -> Result<(), Trouble> {
        self.begin(start);
        while self.run.len() < depth && self.step(random)? {
            if self.run.len().is_multiple_of(STATES_PER_POLL) {
                poll(self.control)?;
                if self.worker.instance().wants_to_exit() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// False if every successor is outside the constraints.
    fn step(&mut self, random: &mut Rng) -> Result<bool, Trouble> {
        if let Some(instance) = self.reference {
            return self.step_by_reference(instance, random);
        }
        let (length, state) = (self.run.len(), self.run.state(self.run.len() - 1));
        // After a stuttering step, the successors at hand are still the right ones.
        if length == 1 || self.plan.effects.any || state != self.run.state(length - 2) {
            self.successors.clear();
            self.worker.set_level(length as u64);
            self.worker.successors(state, &mut self.successors)?;
            self.work += self.successors.len() as u64;
        }
        let count = self.successors.len() as u32;
        if count == 0 && self.plan.check_deadlock {
            return Err(Trouble::Fault(Cause::Deadlock));
        }
        self.untried.clear();
        for left in (1..=count).rev() {
            let drawn = random.u32(..left);
            let chosen = if left == count { drawn } else { self.untried.swap_remove(drawn as usize) };
            self.run.push(self.successors.state(chosen as usize), self.successors.action(chosen as usize), 1);
            if self.keep_last()? {
                return Ok(true);
            }
            if left == count {
                self.untried.extend((0..count).filter(|&other| other != chosen));
            }
        }
        Ok(false)
    }

    /// Takes the first step inside the constraints that random choices lead to.
    fn step_by_reference(&mut self, instance: &Instance, random: &mut Rng) -> Result<bool, Trouble> {
        let Some(behaviour) = &instance.model().behaviour else { return Ok(false) };
        let (length, mut packed, mut result) = (self.run.len(), vec![0; self.width], None);
        let before = self.story[length - 1].state.clone();
        let at = At { level: length as u64, ..At::state(&before) };
        let generated = instance.shuffled_successors(&behaviour.next, at, random.u64(..), &mut |state, label| {
            self.work += 1;
            let kept = self.worker.encode(&state, &mut packed).map_err(Trouble::from).and_then(|()| {
                self.run.push(&packed, label.as_ref().map(|label| label.action), 1);
                self.tell(instance, TraceStep { label, state });
                self.keep_last()
            });
            if matches!(result.insert(kept), Ok(false)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        generated.map_err(Stop::Error)?;
        match result {
            None if self.plan.check_deadlock => Err(Trouble::Fault(Cause::Deadlock)),
            result => result.unwrap_or(Ok(false)),
        }
    }

    /// Records the last step of `run`.
    fn tell(&mut self, instance: &Instance, step: TraceStep) {
        let index = self.run.len() - 1;
        if self.plan.effects.reads_run {
            instance.follow(index, step.clone());
        }
        self.story.truncate(index);
        self.story.push(step);
    }

    /// Checks the last step of `run`, and drops it unless it is inside the constraints.
    fn keep_last(&mut self) -> Result<bool, Trouble> {
        self.judge_last()?;
        let level = self.run.len() - 1;
        let (before, state) = (self.run.state(level - 1), self.run.state(level));
        let is_inside = self.plan.admits(&mut self.worker, level as u64, Some(before), state).map_err(Stop::Error)?;
        if !is_inside {
            self.run.truncate(level);
            self.story.truncate(level);
        }
        Ok(is_inside)
    }

    fn judge_last(&mut self) -> Result<(), Trouble> {
        let level = self.run.len() - 1;
        let (before, state) = (level.checked_sub(1).map(|before| self.run.state(before)), self.run.state(level));
        let skipped = if before.is_some() { Scope::Initial } else { Scope::Step };
        for (index, _) in self.plan.checks.iter().enumerate().filter(|(_, check)| check.scope != skipped) {
            if let Some(cause) = self.plan.judge(index, &mut self.worker, level as u64, before, state) {
                return Err(Trouble::Fault(cause));
            }
        }
        Ok(())
    }

    pub fn states(&self, machine: &Machine) -> Vec<State> {
        (0..self.run.len()).map(|index| machine.decode(self.run.state(index))).collect()
    }
}
