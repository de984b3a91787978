//! Decides for all values which of the events that no sample shows can happen.

use std::time::Duration;

use throng_model::{Control, Diagnostic, Expr, Kind};

use super::question::Question;
use super::settle::Settled;
use super::unroll::Unrolling;
use super::{Prover, support};
use crate::smt::Answer;
use crate::vacuity::{self, Event, Knowledge};
use crate::{Stop, Transition, limited};

/// For the samples, and again for the proofs.
const TIME: Duration = Duration::from_secs(10);

impl Prover<'_> {
    pub(super) fn vacuity(&self) -> Vec<Diagnostic> {
        let control = limited(self.control, TIME);
        let instances = (0..).map_while(|index| Some(self.tried(index, &control).ok()??.1));
        vacuity::warnings(self.model, instances, |events| {
            let mut knowledge = vec![Knowledge::Unknown; events.len()];
            // Whatever is not decided in time stays unknown.
            let control = limited(self.control, TIME);
            _ = self.decide_at_start(events, &mut knowledge, &control);
            _ = self.decide_later(events, &mut knowledge, &control);
            knowledge
        })
    }

    /// The events that a fixed number of steps decides.
    fn decide_at_start(&self, events: &[Event], knowledge: &mut [Knowledge], control: &Control) -> Result<(), Stop> {
        let of = |is_possible| if is_possible { Knowledge::Happens } else { Knowledge::Never };
        for (event, known) in events.iter().zip(&mut *knowledge) {
            if let Event::Premise(_, premise) = event
                && premise.is_initial
            {
                let mut question = self.base.clone();
                let probe = self.scalars.formula(question.logic(), &premise.probe)?;
                let mut start = Unrolling::new(&mut question, self.options, control);
                start.require(probe);
                *known = of(start.is_possible()?);
            }
        }
        let mut question = self.base.clone();
        let (mut unrolling, mut depth) = (Unrolling::new(&mut question, self.options, control), 0);
        for (event, known) in events.iter().zip(knowledge) {
            let steps = match *event {
                Event::Start => 0,
                Event::Steps(steps) => steps,
                _ => continue,
            };
            (depth..steps).for_each(|_| unrolling.extend(None));
            depth = steps;
            *known = of(unrolling.is_possible()?);
            if *known == Knowledge::Never {
                break;
            }
        }
        Ok(())
    }

    /// Asks whether any of the other events happens, and strikes out those that a run shows, until none does.
    fn decide_later(&self, events: &[Event], knowledge: &mut [Knowledge], control: &Control) -> Result<(), Stop> {
        let (mut base, mut open) = (self.base.clone(), Vec::new());
        for (at, event) in events.iter().enumerate() {
            let traps = match event {
                Event::Action(id) => {
                    base.system.transitions.iter().filter(|one| one.action == Some(*id)).cloned().collect()
                }
                Event::Case(case) => self.traps(&mut base, &self.model.cases[*case].expr)?,
                Event::Premise(_, premise) if !premise.is_initial => self.traps(&mut base, &premise.probe)?,
                _ => continue,
            };
            open.push((at, traps));
        }
        while !open.is_empty() {
            let mut question = base.clone();
            question.forbid("unseen", open.iter().flat_map(|(_, traps)| traps.clone()).collect());
            let Settled::Refuted(run) = self.settle(&mut question, control)? else {
                open.drain(..).for_each(|(at, _)| knowledge[at] = Knowledge::Never);
                break;
            };
            let (names, values) = (
                [question.parameters.clone(), base.state()].concat(),
                [&run.parameters[..], &run.states[run.states.len() - 2]].concat(),
            );
            let facts: Vec<_> =
                names.into_iter().zip(values).map(|(name, value)| question.logic().equal(name, value)).collect();
            let mut solver = support::solver(&mut question, &facts, self.options, control);
            for (at, traps) in &open {
                let sprung = question.logic().or(traps.iter().map(|trap| trap.guard));
                if solver.check(question.logic(), &[sprung], None)? != Answer::Unsat {
                    knowledge[*at] = Knowledge::Happens;
                }
            }
            open.retain(|(at, _)| knowledge[*at] == Knowledge::Unknown);
        }
        Ok(())
    }

    /// Transitions of which one is enabled exactly where `probe` holds. Its last conjunct may be an `ENABLED`.
    fn traps(&self, question: &mut Question, probe: &Expr) -> Result<Vec<Transition>, Stop> {
        let step = match probe.conjuncts() {
            [first @ .., last] if let Kind::Enabled(step) = &last.kind => {
                Expr::all(first.iter().chain([step]).cloned(), probe.span)
            }
            _ => {
                return Ok(vec![Transition {
                    guard: self.scalars.formula(question.logic(), probe)?,
                    ..Transition::new("premise")
                }]);
            }
        };
        self.scalars.transitions(question.logic(), &step)
    }
}
