//! Explores a spec with a machine, and compares every answer with the reference evaluator's.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use throng_compile::{Machine, Options, Steps, Stop, Worker};
use throng_eval::{At, Instance, Settings};
use throng_model::{ActionId, DefinitionId, Expr, Kind, State};

#[derive(Default)]
pub struct Tally {
    pub states: usize,
    pub answers: u64,
    pub errors: u64,
    /// Answers that the reference evaluator had to give, though they were neither errors nor misfits.
    pub referred: u64,
    pub widenings: u64,
}

/// Steps with their repetitions, or the message of an error.
type Generated = Result<Vec<(State, Option<ActionId>)>, String>;

struct Subject {
    machine: Machine,
    worker: Worker,
    tally: Tally,
}

impl Subject {
    /// Asks until the layout fits.
    fn ask<T>(&mut self, mut question: impl FnMut(&Machine, &mut Worker) -> Result<T, Stop>) -> Result<T, String> {
        loop {
            let referred = self.worker.referred();
            match question(&self.machine, &mut self.worker) {
                Ok(answer) => {
                    self.tally.answers += 1;
                    self.tally.referred += self.worker.referred() - referred;
                    return Ok(answer);
                }
                Err(Stop::Error(error)) => {
                    self.tally.errors += 1;
                    return Err(error.diagnostic.message);
                }
                Err(Stop::Outgrown) => {
                    self.tally.widenings += 1;
                    self.machine.adapt();
                    self.worker = self.machine.worker();
                }
            }
        }
    }
}

fn decoded(machine: &Machine, steps: &Steps) -> impl Iterator<Item = (State, Option<ActionId>)> {
    (0..steps.len()).flat_map(|at| vec![(machine.decode(steps.state(at)), steps.action(at)); steps.weight(at) as usize])
}

/// The same steps, as often, and first met in the same order.
fn assert_same(compiled: &Generated, reference: &Generated, place: &str) {
    let summary = |steps: &Generated| {
        steps.clone().map(|mut steps| {
            let mut seen = BTreeSet::new();
            let firsts: Vec<_> = steps.iter().filter(|&step| seen.insert(step.clone())).cloned().collect();
            steps.sort();
            (firsts, steps)
        })
    };
    assert_eq!(summary(compiled), summary(reference), "{place}");
}

/// The definitions named `Holds...` are state predicates, and those named `Step...` action predicates.
pub fn compare(module: &str, options: Options, most_states: usize) -> Tally {
    let (model, diagnostics) = throng_tla::read_text(module, "INIT Init NEXT Next CONSTANTS a = a b = b nil = nil");
    assert!(!diagnostics.iter().any(|diagnostic| diagnostic.is_error()), "{diagnostics:?}\n{module}");
    let named = |prefix: &str| -> Vec<Expr> {
        let definitions =
            model.definitions.iter().zip(0..).filter(|(definition, _)| definition.name.starts_with(prefix));
        definitions
            .map(|(definition, id)| Expr::new(Kind::Call(DefinitionId(id), Vec::new()), definition.span))
            .collect()
    };
    let (of_states, predicates) = (named("Holds").len(), [named("Holds"), named("Step")].concat());
    let instance = Arc::new(Instance::new(model, Settings::default()).expect("all constants are set"));
    let next = &instance.model().behaviour.as_ref().expect("the configuration names one").next;
    let machine = Machine::new(instance.clone(), predicates.clone(), options).expect("there is no symmetry to fail");
    let mut subject = Subject { worker: machine.worker(), machine, tally: Tally::default() };

    let mut initial = Vec::new();
    let reference = instance.initial_states(&mut |state| {
        initial.push((state, None));
        ControlFlow::Continue(())
    });
    let compiled = subject.ask(|machine, worker| {
        let mut states = Vec::new();
        worker.initial(&mut |steps| {
            states.extend(decoded(machine, steps));
            ControlFlow::Continue(())
        })?;
        Ok(states)
    });
    assert_same(&compiled, &reference.map(|()| initial.clone()).map_err(|error| error.diagnostic.message), module);

    let mut seen = BTreeSet::new();
    let mut queue: Vec<State> =
        initial.into_iter().map(|step| step.0).filter(|state| seen.insert(state.clone())).collect();
    while let Some(state) = queue.get(subject.tally.states).filter(|_| subject.tally.states < most_states).cloned() {
        subject.tally.states += 1;
        let place = format!("from {:?} in\n{module}", state.iter().map(ToString::to_string).collect::<Vec<_>>());
        let mut steps = Vec::new();
        let reference = instance.successors(next, At::state(&state), &mut |next, label| {
            steps.push((next, label.map(|label| label.action)));
            ControlFlow::Continue(())
        });
        let compiled = subject.ask(|machine, worker| {
            let mut steps = Steps::new(machine.width());
            worker.successors(&machine.encode(&state)?, &mut steps)?;
            Ok(decoded(machine, &steps).collect())
        });
        assert_same(&compiled, &reference.map(|()| steps.clone()).map_err(|error| error.diagnostic.message), &place);

        let targets = [&state].into_iter().chain(steps.iter().take(3).map(|step| &step.0));
        let steps_to_test =
            targets.flat_map(|next| (of_states..predicates.len()).map(move |predicate| (predicate, Some(next))));
        for (predicate, next) in (0..of_states).map(|predicate| (predicate, None)).chain(steps_to_test) {
            let reference =
                instance.truth(&predicates[predicate], At { next: next.map(Vec::as_slice), ..At::state(&state) });
            let compiled = subject.ask(|machine, worker| {
                let next = next.map(|next| machine.encode(next)).transpose()?;
                Ok(worker.holds(predicate, &machine.encode(&state)?, next.as_deref())?)
            });
            assert_eq!(
                compiled,
                reference.map_err(|error| error.diagnostic.message),
                "predicate {predicate} to {next:?} {place}"
            );
        }
        // A value may double with each step.
        let is_small = |state: &State| state.iter().all(|value| value.to_string().len() < 1000);
        queue
            .extend(steps.into_iter().map(|step| step.0).filter(|state| is_small(state) && seen.insert(state.clone())));
    }
    subject.tally
}
