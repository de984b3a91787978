//! What a model can learn about the run that checks it.

use throng_eval::Instance;
use throng_model::{Diagnostic, Span, Statistics, Unfinished, Value};

use crate::Options;
use crate::incident::Halt;
use crate::plan::Effects;

pub fn is_count(key: &str) -> bool {
    ["distinct", "generated", "queue", "diameter", "stats"].contains(&key)
}

fn number(count: u64) -> Value {
    Value::Int(count.try_into().unwrap_or(i64::MAX))
}

pub fn publish_options(instance: &Instance, options: &Options, workers: usize) {
    let (model, mut fields) = (instance.model(), vec![("worker", number(workers as u64))]);
    if let Some(simulation) = &options.simulation {
        fields.push(("mode", model.string(if simulation.generates { "generate" } else { "simulate" })));
        // TLC counts a run's steps, not its states.
        fields.push(("depth", Value::Int(simulation.depth.try_into().map_or(-1, |states: i64| states - 1))));
        fields.extend([("aril", model.string("0")), ("sched", model.string("random"))]);
        fields.push(("traces", simulation.runs.map_or(Value::Int(-1), number)));
    }
    instance.publish("config", model.record(fields));
}

pub fn publish_counts(instance: &Instance, statistics: Statistics) {
    let Statistics { distinct, generated, queued, depth, initial, runs, .. } = statistics;
    let counts = [("distinct", distinct), ("generated", generated), ("queue", queued), ("diameter", depth)];
    counts.into_iter().chain([("initial", initial)]).for_each(|(key, count)| instance.publish(key, number(count)));
    if runs > 0 {
        // In a simulation, TLC gives this name to the number of runs.
        instance.publish("diameter", number(runs));
        instance.publish("stats", instance.model().record([("levelmean", number(generated / runs))]));
    }
}

/// Tells a model with effects how far the run has come, and fails if it wants the run to end.
pub fn keep_up(instance: &Instance, effects: Effects, statistics: Statistics) -> Result<(), Halt> {
    if effects.reads_counts {
        publish_counts(instance, statistics);
    }
    if instance.wants_to_exit() {
        let reason = Diagnostic::warning("exit", Span::NONE, "the model ended the run with `TLCSet(\"exit\", TRUE)`");
        return Err(Unfinished::OutOfMethod(reason).into());
    }
    Ok(())
}
