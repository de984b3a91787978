//! The method for systems of processes, on models in Cubicle's language.

mod certificates;
mod meaning;
mod random;
mod results;

use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_model::{Control, Model, Outcome, Verdict};
use throng_prove::Options;

const TICKET_LOCK: &str = include_str!("../../../../../examples/ticket-lock/ticket_lock.cub");
const DIRECTORY: &str = include_str!("../../../../../examples/directory/directory.cub");
const BROADCAST: &str = include_str!("../../../../../examples/broadcast/broadcast.cub");

/// The model for all sizes, or its instance with `procs` processes.
fn read(text: &str, procs: Option<u32>) -> Model {
    let options = throng_cubicle::Options { prove: procs.is_none(), procs, ..Default::default() };
    let (model, diagnostics) = throng_cubicle::read("m.cub", text, &options);
    assert!(diagnostics.iter().all(|message| !message.is_error()), "{diagnostics:?}\n{text}");
    model
}

/// The deadline only keeps a broken search from hanging the tests.
fn control() -> Control {
    Control { workers: 1, deadline: Some(Instant::now() + Duration::from_secs(60)), ..Control::default() }
}

fn prove(text: &str) -> Outcome {
    throng_prove::prove(&read(text, None), &Options::default(), &control())
}

fn check(text: &str, procs: u32) -> Outcome {
    let instance = throng_eval::Instance::new(read(text, Some(procs)), Default::default()).unwrap();
    throng_explore::check(&Arc::new(instance), &Default::default(), &control())
}

fn steps(outcome: &Outcome) -> Option<usize> {
    outcome.violation.as_ref().map(|violation| violation.trace.steps.len() - 1)
}

/// The processes and steps of the counterexample, or `None` if the model is safe.
fn failure(outcome: &Outcome) -> Option<(u32, usize)> {
    assert!(matches!(outcome.verdict, Verdict::Holds | Verdict::Violated), "{outcome:?}");
    let (name, procs) = &outcome.violation.as_ref()?.parameters[0];
    assert_eq!(name, "procs");
    Some((procs.to_string().parse().unwrap(), steps(outcome)?))
}
