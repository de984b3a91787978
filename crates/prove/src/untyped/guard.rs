//! The guard on the translation: on small instances, the typed system must do what the reference evaluator does.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fastrand::Rng;
use throng_eval::{At, Settings};
use throng_model::{Behaviour, Control, Model, Span, State};

use super::concrete::{Decoder, instance_name};
use super::finite::{Evaluator, Instance, Universe, World, size_lists};
use super::problem::{Problem, Translation};
use crate::Stop;
use crate::logic::{Logic, Sort};

/// How many instances are compared, with how many walks of how many steps in each.
const INSTANCES: usize = 3;
const WALKS: usize = 3;
const LENGTH: usize = 8;
/// With more successors than this, only the sampled step is compared.
const SUCCESSORS: usize = 64;
/// How far the integers of a compared state stay from the ends of the window.
const SLACK: i64 = 4;

pub struct Guard<'a> {
    pub model: &'a Model,
    pub translation: &'a Translation,
    pub control: &'a Control,
    pub random: Rng,
}

impl Guard<'_> {
    /// Returns how many states were compared; `None` if no small instance satisfies the assumptions.
    pub fn compare(&mut self, logic: &mut Logic) -> Result<Option<usize>, Stop> {
        let (rules, mut states, mut instances) = (&self.translation.rules, 0, 0);
        for largest in 1..=if rules.domains.is_empty() { 1 } else { 10 } {
            let mut lists = size_lists(rules.domains.len(), largest);
            lists.retain(|sizes| sizes.is_empty() || sizes.contains(&largest));
            for sizes in lists.iter().rev().filter(|_| instances < INSTANCES).collect::<Vec<_>>() {
                let universe = Universe::new(logic, rules, sizes, SLACK);
                if let Some(mut instance) = Instance::new(logic, rules, universe, self.control)? {
                    states += self.compare_runs(logic, &mut instance)?;
                    self.compare_properties(logic, sizes)?;
                    instances += 1;
                    break;
                }
            }
        }
        Ok((instances > 0).then_some(states))
    }

    fn reference(&self, logic: &Logic, world: &World) -> Result<throng_eval::Instance, Stop> {
        let model = self.decoder(logic).instance(world).ok_or_else(|| self.mismatch(logic, world, "the parameters"))?;
        let reference = throng_eval::Instance::new(model, Settings::default());
        let reference = reference.map_err(|_| self.mismatch(logic, world, "the parameters"))?;
        // One that cannot be evaluated, such as one about all the integers, is taken as it was lowered.
        if self.model.assumptions.iter().any(|it| matches!(reference.truth(&it.expr, At::default()), Ok(false))) {
            return Err(self.mismatch(logic, world, "the assumptions"));
        }
        Ok(reference)
    }

    fn decoder<'a>(&'a self, logic: &'a Logic) -> Decoder<'a> {
        Decoder { model: self.model, logic, translation: self.translation }
    }

    fn mismatch(&self, logic: &Logic, world: &World, what: &str) -> Stop {
        let instance = instance_name(&self.decoder(logic).parameters(world));
        Stop::unknown(
            "translation",
            Span::NONE,
            format!("the prover and the evaluator disagree on {what} for {instance}"),
        )
    }

    fn compare_runs(&mut self, logic: &Logic, instance: &mut Instance) -> Result<usize, Stop> {
        let (rules, mut compared) = (&self.translation.rules, 0);
        let Some(behaviour) = &self.model.behaviour else { return Ok(0) };
        for _ in 0..WALKS {
            let mut run = instance.walk(logic, rules, LENGTH, &mut self.random, self.control)?;
            let first = run.first().cloned().map_or_else(|| instance.any_world(logic, self.control), Ok)?;
            let reference = self.reference(logic, &first)?;
            run.truncate(run.iter().take_while(|world| self.is_inside_window(logic, world)).count());
            for (at, from) in [None].into_iter().chain(run.iter().map(Some)).enumerate() {
                let listed = instance.successors(
                    logic,
                    rules,
                    from.unwrap_or(&first),
                    from.is_none(),
                    SUCCESSORS,
                    self.control,
                )?;
                let agree = self.agree(logic, &reference, behaviour, from, listed, run.get(at));
                if !agree.map_err(|error| unevaluable(&error))? {
                    return Err(self.mismatch(
                        logic,
                        &first,
                        if from.is_some() { "a step" } else { "the initial states" },
                    ));
                }
            }
            compared += run.len();
        }
        Ok(compared)
    }

    fn is_inside_window(&self, logic: &Logic, world: &World) -> bool {
        let (universe, window) = (&world.universe, &world.universe.window);
        let inside = window.start() + 1..=window.end() - SLACK / 2;
        self.translation.rules.state.iter().filter(|&&symbol| logic[symbol].result == Sort::Int).all(|&symbol| {
            let cells = universe.offset(symbol).map(|offset| &world.cells[offset..][..universe.cells(logic, symbol)]);
            cells.unwrap_or_default().iter().all(|value| inside.contains(value))
        })
    }

    /// Whether both sides give the same states after `from`, or the same initial ones. If there are too many to list,
    /// whether the evaluator accepts the one that was `sampled`.
    fn agree(
        &self,
        logic: &Logic,
        reference: &throng_eval::Instance,
        behaviour: &Behaviour,
        from: Option<&World>,
        listed: Option<Vec<World>>,
        sampled: Option<&World>,
    ) -> Result<bool, throng_eval::Error> {
        let decoder = self.decoder(logic);
        let before = from.map(|world| decoder.state(world).unwrap_or_default());
        let Some(listed) = listed else {
            return match (sampled.and_then(|world| decoder.state(world)), &before) {
                (None, _) => Ok(sampled.is_none()),
                (Some(state), None) => reference.truth(&behaviour.init, At::state(&state)),
                (Some(state), Some(before)) => reference.truth(&behaviour.next, At::step(before, &state)),
            };
        };
        let mut theirs = BTreeSet::new();
        let mut sink = |state: State| {
            theirs.extend((Some(&state) != before.as_ref()).then_some(state));
            if theirs.len() > SUCCESSORS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        match &before {
            None => reference.initial_states(&mut sink)?,
            Some(before) => reference.successors(&behaviour.next, At::state(before), &mut |state, _| sink(state))?,
        }
        Ok(listed.iter().map(|world| decoder.state(world)).collect::<Option<BTreeSet<State>>>() == Some(theirs))
    }

    /// The state predicates of the properties must agree too, also in states that are not reachable: in the others,
    /// those of a property that holds are always true.
    fn compare_properties(&mut self, logic: &mut Logic, sizes: &[i64]) -> Result<(), Stop> {
        for Problem { rules, probes, .. } in self.translation.properties.iter().flatten().filter_map(|all| all.first())
        {
            let Some(mut instance) =
                Instance::new(logic, rules, Universe::new(logic, rules, sizes, SLACK), self.control)?
            else {
                continue;
            };
            let mut worlds = instance.walk(logic, rules, LENGTH, &mut self.random, self.control)?;
            let Some(first) = worlds.first().cloned() else { continue };
            for formula in probes.iter().flat_map(|probe| [probe.formula, logic.not(probe.formula)]).collect::<Vec<_>>()
            {
                worlds.extend(instance.near(
                    logic,
                    &worlds[worlds.len() / 2],
                    formula,
                    &mut self.random,
                    self.control,
                )?);
            }
            let (reference, decoder) = (self.reference(logic, &first)?, self.decoder(logic));
            for (world, probe) in worlds.iter().flat_map(|world| probes.iter().map(move |probe| (world, probe))) {
                let closed = probe.closed(&|value| decoder.value(world, value)).zip(decoder.state(world));
                let theirs = closed.and_then(|(expr, state)| reference.truth(&expr, At::state(&state)).ok());
                if theirs.is_some_and(|theirs| theirs != Evaluator::new(logic, world).holds(probe.formula)) {
                    return Err(self.mismatch(logic, world, "the property"));
                }
            }
        }
        Ok(())
    }
}

fn unevaluable(error: &throng_eval::Error) -> Stop {
    let reason =
        format!("the translation cannot be compared with the evaluator, which says: {}", error.diagnostic.message);
    Stop::unknown("translation", error.diagnostic.span, reason)
}
