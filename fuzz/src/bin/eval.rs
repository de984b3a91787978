//! The reference evaluator, on a TLA+ expression or on the first steps of a model in any language.
//!
//! A valid model may compute for ever, so a hang is an evaluation that goes on after it was cancelled.

#![no_main]

use std::ops::ControlFlow;
use std::sync::mpsc::channel;
use std::time::Duration;

use libfuzzer_sys::Corpus;
use throng_eval::{At, Error, Instance, Settings};
use throng_fuzz::{Read, arcasim, cubicle, inspect, show, step, tla};
use throng_model::{Expr, Model, PropertyKind, State};

const PATIENCE: Duration = Duration::from_millis(20);
const MOST_STATES: usize = 6;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    throng_fuzz::mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let text = String::from_utf8_lossy(bytes);
    if let Some(model) = model(&text) {
        return run(model, first_steps);
    }
    let (model, expr, diagnostics) = throng_tla::read_expression(&text, None, &[], &Default::default());
    // Keeping what the front ends refuse would soon leave little that reaches the evaluator.
    let (Some(model), Some(expr)) = (inspect((model, diagnostics), &throng_tla::Tla), expr) else {
        return Corpus::Reject;
    };
    run(model, |instance| instance.value(&expr, At::default()).map(|value| assert!(!value.to_string().is_empty())))
});

/// The model that `text` is, with small values for the numbers that it leaves open.
fn model(text: &str) -> Read {
    let mut model =
        tla(text).or_else(|| cubicle(text, Some(2))).or_else(|| arcasim(text, false)).or_else(|| step(text))?;
    model.search.ints = Some((0, 2));
    for parameter in &mut model.parameters {
        parameter.value.get_or_insert(Expr::int(2, parameter.span));
    }
    Some(model)
}

fn run(model: Model, job: impl FnOnce(&Instance) -> Result<(), Error>) -> Corpus {
    let Ok(instance) = &Instance::new(model, Settings::default()) else { return Corpus::Keep };
    std::thread::scope(|scope| {
        let (_running, ended) = channel::<()>();
        scope.spawn(move || {
            let _ = ended.recv_timeout(PATIENCE);
            instance.cancel();
        });
        if let Err(error) = job(instance) {
            show(instance.model(), std::slice::from_ref(&error.diagnostic));
        }
    });
    Corpus::Keep
}

fn first_steps(instance: &Instance) -> Result<(), Error> {
    let model = instance.model();
    for assumption in &model.assumptions {
        instance.truth(&assumption.expr, At::default())?;
    }
    let Some(behaviour) = &model.behaviour else { return Ok(()) };
    let mut states = Vec::new();
    instance.initial_states(&mut |state| keep(&mut states, state))?;
    for _ in 0..MOST_STATES {
        let Some(state) = states.pop() else { break };
        let at = At::state(&state);
        for invariant in model.properties.iter().filter(|property| property.kind == PropertyKind::Invariant) {
            show(model, &instance.explain(&invariant.expr, at));
        }
        states.clear();
        instance.successors(&behaviour.next, at, &mut |next, _| keep(&mut states, next))?;
        if states.is_empty() {
            show(model, &instance.explain_deadlock(&behaviour.next, at));
        }
    }
    Ok(())
}

fn keep(states: &mut Vec<State>, state: State) -> ControlFlow<()> {
    states.push(state);
    if states.len() < MOST_STATES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}
