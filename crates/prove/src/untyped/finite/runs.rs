//! All the runs of a finite instance, up to some length, as one formula.

use std::rc::Rc;

use throng_model::Control;

use super::ground::{Frame, Step};
use super::{Ground, Universe, World};
use crate::logic::{Logic, Sort};
use crate::sat::Lit;
use crate::untyped::problem::{Duty, Rules};
use crate::{Stop, Transition};

/// A shorter run stands still at its end.
pub struct Runs {
    ground: Ground,
    frames: Vec<Frame>,
    taken: Vec<Lit>,
    /// The steps beyond the last frame, for the duties that are about a step.
    beyond: Vec<(Rc<[Transition]>, Step)>,
}

impl Runs {
    pub fn new(logic: &mut Logic, rules: &Rules, universe: Rc<Universe>, depth: usize) -> Runs {
        let mut ground = Ground::new(logic, rules, universe);
        let start = ground.start(logic, rules);
        [start.taken, start.fits].into_iter().for_each(|literal| ground.circuit.sat.clause([literal]));
        let (mut frames, mut taken) = (vec![start.after], Vec::new());
        for at in 0..depth {
            ground.narrow(logic, frames[at]);
            let step = ground.step(logic, frames[at], &rules.steps);
            for needed in [step.changes, step.fits].into_iter().chain(taken.last().copied()) {
                ground.circuit.sat.clause([-step.taken, needed]);
            }
            frames.push(step.after);
            taken.push(step.taken);
        }
        Runs { ground, frames, taken, beyond: Vec::new() }
    }

    /// The literals that say that the run ends by doing what the duty forbids, and the frame after that.
    fn breach(&mut self, logic: &Logic, duty: &Duty) -> (Vec<Lit>, Option<Frame>) {
        let last = self.frames[self.frames.len() - 1];
        self.ground.breach(logic, last, duty, &mut self.beyond)
    }

    /// A run that does what the duty forbids. The outer `None` means that `conflicts` were not enough to tell.
    pub fn find(
        &mut self,
        logic: &Logic,
        duty: &Duty,
        conflicts: u64,
        control: &Control,
    ) -> Result<Option<Option<Vec<World>>>, Stop> {
        let (breach, after) = self.breach(logic, duty);
        let found = self.ground.circuit.sat.solve_within(&breach, conflicts, control)?;
        Ok(found.map(|found| found.then(|| self.run(logic, after))))
    }

    /// Of the runs that `find` can return, one with the least parameters and then the fewest steps, as far as
    /// `conflicts` for each question can tell.
    pub fn least(
        &mut self,
        logic: &Logic,
        rules: &Rules,
        duty: &Duty,
        conflicts: u64,
        control: &Control,
    ) -> Result<Option<Vec<World>>, Stop> {
        let ((mut wanted, after), mut best) = (self.breach(logic, duty), None);
        let numbers = rules.rigid.iter().filter(|&&it| logic[it].result == Sort::Int && logic[it].arguments.is_empty());
        let wires = numbers.map(|&number| self.ground.table(logic, self.frames[0], number)[0].clone());
        let mut ladders = Vec::from_iter(wires.map(|wire| Vec::from_iter(wire.steps()[1..].iter().map(|step| step.1))));
        ladders.push(self.taken.clone());
        for ladder in ladders {
            let mut rung = ladder.len();
            loop {
                let lower = Vec::from_iter(wanted.iter().copied().chain(ladder.get(rung).map(|above| -above)));
                if self.ground.circuit.sat.solve_within(&lower, conflicts, control)? != Some(true) {
                    wanted.extend(ladder.get(rung + 1).map(|above| -above));
                    break;
                }
                best = Some(self.run(logic, after));
                match ladder.iter().rposition(|&literal| self.ground.circuit.sat.value(literal)) {
                    Some(highest) => rung = highest,
                    None => break wanted.extend(ladder.first().map(|above| -above)),
                }
            }
        }
        Ok(best)
    }

    fn run(&mut self, logic: &Logic, after: Option<Frame>) -> Vec<World> {
        let length = self.taken.iter().take_while(|&&taken| self.ground.circuit.sat.value(taken)).count();
        self.frames[..=length].iter().chain(&after).map(|&frame| self.ground.world(logic, frame)).collect()
    }
}

impl Ground {
    /// The literals that say that the duty is broken in `frame`, and the frame after the step if it is about one.
    /// `known` keeps the steps from that frame.
    pub fn breach(
        &mut self,
        logic: &Logic,
        frame: Frame,
        duty: &Duty,
        known: &mut Vec<(Rc<[Transition]>, Step)>,
    ) -> (Vec<Lit>, Option<Frame>) {
        let Some(steps) = &duty.steps else { return (vec![self.literal(logic, frame, duty.bad)], None) };
        let step = self.step_once(logic, frame, steps, known);
        (vec![step.taken, step.fits, step.changes, self.literal(logic, step.both, duty.bad)], Some(step.after))
    }

    pub fn step_once(
        &mut self,
        logic: &Logic,
        frame: Frame,
        steps: &Rc<[Transition]>,
        known: &mut Vec<(Rc<[Transition]>, Step)>,
    ) -> Step {
        if let Some((_, step)) = known.iter().find(|(other, _)| Rc::ptr_eq(other, steps)) {
            return step.clone();
        }
        let step = self.step(logic, frame, steps);
        known.push((steps.clone(), step.clone()));
        step
    }
}
