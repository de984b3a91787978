mod large;
mod liveness;
mod oracle;
mod parallel;
mod runs;
mod safety;
mod symmetry;
mod vacuity;

use std::sync::Arc;

use throng_eval::{Instance, Settings};
use throng_explore::Options;
use throng_model::{Control, Model, Outcome, Trace, Value, Violation};

/// Reads the body of a module, with its configuration.
fn model(body: &str, config: &str) -> Model {
    let text = format!("---- MODULE M ----\nEXTENDS Integers, Sequences, FiniteSets, TLC\n{body}\n====");
    let (model, diagnostics) = throng_tla::read_text(&text, config);
    assert!(!diagnostics.iter().any(|diagnostic| diagnostic.is_error()), "{text}\n{diagnostics:#?}");
    model
}

fn instance(model: Model) -> Arc<Instance> {
    Arc::new(Instance::new(model, Settings::default()).unwrap())
}

fn workers(workers: usize) -> Control {
    Control { workers, ..Control::default() }
}

fn check_with(body: &str, config: &str, options: &Options, control: &Control) -> Outcome {
    throng_explore::check(&instance(model(body, config)), options, control)
}

fn check(body: &str, config: &str) -> Outcome {
    check_with(body, config, &Options::default(), &workers(2))
}

fn violation(outcome: &Outcome) -> &Violation {
    outcome.violation.as_ref().unwrap_or_else(|| panic!("no violation in {outcome:#?}"))
}

/// The first variable, which is an integer, at each step.
fn numbers(trace: &Trace) -> Vec<i64> {
    let number = |value: &Value| if let Value::Int(number) = value { *number } else { panic!("{value} is no integer") };
    trace.steps.iter().map(|step| number(&step.state[0])).collect()
}

/// Distinct states, generated states and depth.
fn counts(outcome: &Outcome) -> (u64, u64, u64) {
    let statistics = outcome.statistics.unwrap();
    (statistics.distinct, statistics.generated, statistics.depth)
}
