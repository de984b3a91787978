//! Random runs on all threads. A run depends only on the seed and its number, and the lowest-numbered fault is reported.

mod loops;
mod walker;

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use rayon::prelude::*;
use throng_compile::{Machine, Steps, Stop};
use throng_eval::{Error, Instance};
use throng_model::{Control, Diagnostic, Progress, Span, State, Statistics, Trace, Unfinished};

pub use walker::{Trouble, Walker};

use crate::answer::Answer;
use crate::incident::{Halt, poll};
use crate::plan::Plan;
use crate::{Simulation, facts, replay};

/// Runs start from a uniform sample of this many initial states, drawn from at most that many.
const KEPT_INITIAL: usize = 1 << 20;
const SEEN_INITIAL: usize = 1 << 24;
/// About this many steps lie between two reports of progress.
const STEPS_PER_ROUND: u64 = 1 << 18;
/// The bytes of interned values that runs may leave behind.
const MOST_VALUES: u64 = 512 << 20;

/// What some runs came to.
#[derive(Default)]
struct Tally {
    /// The numbers of the runs that must be made again, after the machine has adapted.
    again: Vec<u64>,
    /// With the number and the states of its run.
    fault: Option<(u64, Trouble, Vec<State>)>,
    halt: Option<Halt>,
    runs: u64,
    states: u64,
    depth: u64,
    coverage: Vec<u64>,
}

struct Simulator<'a> {
    instance: &'a Instance,
    plan: &'a Plan,
    simulation: &'a Simulation,
    control: &'a Control,
    machine: Machine,
    /// The initial states, side by side.
    initial: Vec<u64>,
    work: u64,
    total: Tally,
}

pub fn simulate(
    instance: &Instance,
    plan: &Plan,
    new_machine: &dyn Fn() -> Result<Machine, Error>,
    simulation: &Simulation,
    control: &Control,
    answer: &mut Answer,
) -> Result<(), Error> {
    let machine = new_machine()?;
    let total = Tally { coverage: vec![0; instance.model().actions.len()], ..Tally::default() };
    let mut simulator = Simulator { instance, plan, simulation, control, machine, initial: Vec::new(), work: 0, total };
    let result = simulator.draw_initial().and_then(|()| simulator.make_runs(new_machine));
    answer.outcome.statistics = Some(simulator.statistics());
    answer.outcome.coverage = simulator.total.coverage;
    match (simulator.total.fault, result) {
        (Some((_, Trouble::Fault(cause), run)), _) => answer.incident(plan, cause, run),
        (Some((_, Trouble::Temporal(property, behaviour), _)), _) => {
            plan.liveness.iter().for_each(|liveness| answer.counterexample(liveness, property, behaviour.clone()));
        }
        (None, Err(Trouble::Fault(cause))) => answer.incident(plan, cause, Vec::new()),
        (None, Err(Trouble::Halt(Halt::Unfinished(reason)))) => answer.give_up(*reason),
        _ => {
            if simulator.initial.is_empty() {
                answer.outcome.diagnostics.push(crate::vacuity::no_initial_state(instance.model(), "in this instance"));
            }
            let message = format!("{} random runs found no violation, which proves nothing", simulator.total.runs);
            answer.give_up(Unfinished::OutOfMethod(Diagnostic::warning("simulation", Span::NONE, message)));
        }
    }
    Ok(())
}

impl<'a> Simulator<'a> {
    fn walker(&self) -> Walker<'a> {
        // Compiled code lists all the steps from a state, and does not keep their actions' arguments.
        let by_reference =
            self.simulation.generates || self.simulation.listener.is_some() || self.plan.effects.reads_run;
        let mut walker = Walker::new(&self.machine, self.plan, self.control);
        walker.reference = by_reference.then_some(self.instance);
        walker
    }

    fn draw_initial(&mut self) -> Result<(), Trouble> {
        loop {
            self.initial.clear();
            let (mut random, mut seen, mut result) = (Rng::with_seed(self.simulation.seed), 0, Ok(true));
            let mut walker = self.walker();
            let generated = self.machine.worker().initial(&mut |steps| {
                result = self.keep_initial(steps, &mut walker, &mut seen, &mut random);
                if matches!(result, Ok(true)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            match result.and(generated.map_err(Trouble::from)) {
                Err(Trouble::Halt(Halt::Outgrown)) => _ = self.machine.adapt(),
                Err(Trouble::Fault(cause)) => {
                    self.total.fault = Some((0, Trouble::Fault(cause.clone()), walker.states(&self.machine)));
                    return Err(Trouble::Fault(cause));
                }
                result => return result,
            }
        }
    }

    /// Checks initial states and draws from them. Says whether more are wanted.
    fn keep_initial(
        &mut self,
        steps: &Steps,
        walker: &mut Walker,
        seen: &mut usize,
        random: &mut Rng,
    ) -> Result<bool, Trouble> {
        for state in (0..steps.len()).map(|index| steps.state(index)) {
            walker.check_start(state)?;
            if self.plan.admits(&mut walker.worker, 0, None, state).map_err(Stop::Error)? && *seen < SEEN_INITIAL {
                *seen += 1;
                if *seen <= KEPT_INITIAL {
                    self.initial.extend_from_slice(state);
                } else if let Some(slot) = self.initial.chunks_mut(walker.width).nth(random.usize(..*seen)) {
                    slot.copy_from_slice(state);
                }
            }
            walker.run.clear();
        }
        self.work += steps.len() as u64;
        poll(self.control)?;
        if self.machine.wants_to_adapt(self.work) { Err(Halt::Outgrown.into()) } else { Ok(*seen < SEEN_INITIAL) }
    }

    fn make_runs(&mut self, new_machine: &dyn Fn() -> Result<Machine, Error>) -> Result<(), Trouble> {
        let (plan, control, mut walkers, mut next) = (self.plan, self.control, Vec::new(), 0);
        let last = if self.initial.is_empty() { 0 } else { self.simulation.runs.unwrap_or(u64::MAX) };
        let (room, mut kept) =
            (control.memory.map_or(MOST_VALUES, |cap| MOST_VALUES.min(cap / 4)), self.machine.bytes());
        while !self.total.again.is_empty() || (next < last && self.total.fault.is_none()) {
            walkers.resize_with(rayon::current_num_threads(), || self.walker());
            let mut numbers = std::mem::take(&mut self.total.again);
            if numbers.is_empty() {
                let affordable =
                    self.work.min(STEPS_PER_ROUND * walkers.len() as u64) * self.total.runs / self.work.max(1);
                let count = if plan.effects.ordered || plan.effects.reads_run {
                    1
                } else {
                    affordable.max(walkers.len() as u64)
                };
                numbers.extend(next..last.min(next + count));
                next += numbers.len() as u64;
            }
            // The run that is being made counts.
            facts::keep_up(self.instance, plan.effects, Statistics { runs: self.total.runs + 1, ..self.statistics() })?;
            self.round(&numbers, &mut walkers);
            if let Some(halt) = self.total.halt.take() {
                return Err(halt.into());
            }
            if !self.total.again.is_empty() || self.machine.wants_to_adapt(self.work) {
                walkers.clear();
                self.adapt();
            }
            if self.machine.bytes() > kept + room {
                walkers.clear();
                self.move_to(new_machine().map_err(Stop::Error)?)?;
                kept = self.machine.bytes();
            }
            (control.progress)(Progress::Search(self.statistics()));
        }
        Ok(())
    }

    fn round(&mut self, numbers: &[u64], walkers: &mut [Walker]) {
        let (turn, first_fault) =
            (AtomicU64::new(0), AtomicU64::new(self.total.fault.as_ref().map_or(u64::MAX, |fault| fault.0)));
        let tallies: Vec<_> = walkers
            .par_iter_mut()
            .map(|walker| {
                let mut tally = Tally { coverage: vec![0; self.total.coverage.len()], ..Tally::default() };
                while let Some(&number) = numbers.get(turn.fetch_add(1, Relaxed) as usize)
                    && number < first_fault.load(Relaxed)
                    && tally.halt.is_none()
                {
                    self.make_run(number, walker, &mut tally);
                    tally.fault.iter().for_each(|fault| _ = first_fault.fetch_min(fault.0, Relaxed));
                }
                (tally, std::mem::take(&mut walker.work))
            })
            .collect();
        for (tally, work) in tallies {
            let total = &mut self.total;
            self.work += work + tally.states;
            total.again.extend(tally.again);
            total.fault = total.fault.take().into_iter().chain(tally.fault).min_by_key(|fault| fault.0);
            total.halt = total.halt.take().or(tally.halt);
            (total.runs, total.states, total.depth) =
                (total.runs + tally.runs, total.states + tally.states, total.depth.max(tally.depth));
            total.coverage.iter_mut().zip(tally.coverage).for_each(|(total, more)| *total += more);
        }
        self.total.again.sort_unstable();
    }

    fn make_run(&self, number: u64, walker: &mut Walker, tally: &mut Tally) {
        if !tally.again.is_empty() {
            return tally.again.push(number);
        }
        let mut random = Rng::with_seed(Rng::with_seed(self.simulation.seed).u64(..) ^ Rng::with_seed(number).u64(..));
        let start = &self.initial[random.usize(..self.initial.len() / walker.width) * walker.width..][..walker.width];
        let walked = walker.walk(start, self.simulation.depth, &mut random).and_then(|()| Ok(poll(self.control)?));
        match walked.and_then(|()| self.check_loops(walker)) {
            Ok(()) => {
                if let Some(listener) = &self.simulation.listener {
                    let (variables, steps) = (replay::variable_names(self.instance), walker.story.clone());
                    _ = listener.send((number, Trace { variables, steps, ..Trace::default() }));
                }
            }
            Err(Trouble::Halt(Halt::Outgrown)) => return tally.again.push(number),
            Err(Trouble::Halt(halt)) => tally.halt = Some(halt),
            Err(fault) => tally.fault = Some((number, fault, walker.states(&self.machine))),
        }
        let length = walker.run.len();
        (tally.runs, tally.states, tally.depth) =
            (tally.runs + 1, tally.states + length as u64, tally.depth.max(length as u64));
        (0..length).filter_map(|index| walker.run.action(index)).for_each(|action| tally.coverage[action.index()] += 1);
    }

    fn adapt(&mut self) {
        let (old_width, migration) = (self.machine.width(), self.machine.adapt());
        let mut moved = vec![0; self.initial.len() / old_width * self.machine.width()];
        migration.apply(&self.initial, &mut moved);
        self.initial = moved;
    }

    /// A machine never frees a value, and a simulation has no use for those of its past runs.
    fn move_to(&mut self, machine: Machine) -> Result<(), Trouble> {
        let (old, initial) = (std::mem::replace(&mut self.machine, machine), std::mem::take(&mut self.initial));
        for values in initial.chunks(old.width()).map(|state| old.decode(state)) {
            let state = loop {
                match self.machine.encode(&values) {
                    Err(Stop::Outgrown) => self.adapt(),
                    state => break state?,
                }
            };
            self.initial.extend(state);
        }
        Ok(())
    }

    fn statistics(&self) -> Statistics {
        let (Tally { runs, states, depth, .. }, initial) = (&self.total, self.initial.len() / self.machine.width());
        Statistics { generated: *states, depth: *depth, runs: *runs, initial: initial as u64, ..Statistics::default() }
    }
}
