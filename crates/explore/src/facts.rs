//! What a model can learn about the run that checks it.

use throng_eval::Instance;
use throng_model::{Diagnostic, Label, Span, State, Statistics, Trace, Unfinished, Value};

use crate::Options;
use crate::incident::Halt;
use crate::plan::Effects;

pub fn is_count(key: &str) -> bool {
    ["distinct", "generated", "queue", "diameter", "stats"].contains(&key)
}

fn text(instance: &Instance, text: &str) -> Value {
    Value::Str(instance.model().symbols.get(text))
}

fn record<'a>(instance: &Instance, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::function(fields.into_iter().map(|(name, value)| (text(instance, name), value)))
}

fn number(count: u64) -> Value {
    Value::Int(count.try_into().unwrap_or(i64::MAX))
}

pub fn publish_options(instance: &Instance, options: &Options, workers: usize) {
    let mut fields = vec![("worker", number(workers as u64))];
    if let Some(simulation) = &options.simulation {
        fields.push(("mode", text(instance, if simulation.generates { "generate" } else { "simulate" })));
        fields.push(("depth", simulation.depth.try_into().map_or(Value::Int(-1), Value::Int)));
        fields.push(("traces", simulation.runs.map_or(Value::Int(-1), number)));
    }
    instance.publish("config", record(instance, fields));
}

pub fn publish_counts(instance: &Instance, statistics: Statistics) {
    let Statistics { distinct, generated, queued, depth, initial, runs, .. } = statistics;
    let counts = [("distinct", distinct), ("generated", generated), ("queue", queued), ("diameter", depth)];
    counts.into_iter().chain([("initial", initial)]).for_each(|(key, count)| instance.publish(key, number(count)));
    if runs > 0 {
        instance.publish("stats", record(instance, [("traces", number(runs))]));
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

fn state_record(instance: &Instance, names: &[String], state: &State) -> Value {
    record(instance, names.iter().map(String::as_str).zip(state.iter().cloned()))
}

/// Gives `TLCExt!Trace` its value.
pub fn publish_trace(instance: &Instance, names: &[String], states: &[State]) {
    instance.publish("Trace", Value::tuple(states.iter().map(|state| state_record(instance, names, state))));
}

/// Gives `TLCGet("action")` its value: the step that led to a state of a trace. The context is the arguments.
pub fn publish_action(instance: &Instance, label: Option<&Label>, is_initial: bool) {
    let (model, unnamed) = (instance.model(), if is_initial { "Init" } else { "Next" });
    let name = label.map_or(unnamed, |label| &model[label.action].name);
    let parameters = model.definitions.iter().find(|definition| definition.name == name).map(|found| &found.parameters);
    let names = parameters.into_iter().flatten().map(|&parameter| &model[parameter].name[..]);
    let context = record(instance, names.zip(label.into_iter().flat_map(|label| label.arguments.clone())));
    instance.publish("action", record(instance, [("name", text(instance, name)), ("context", context)]));
}

/// Gives `TLCExt!CounterExample` its value: numbered states, and triples of a state, an action and the next state.
pub fn publish_counterexample(instance: &Instance, trace: &Trace) {
    let numbered = trace.steps.iter().zip(1..);
    let nodes: Vec<_> = numbered
        .map(|(step, index)| Value::tuple([Value::Int(index), state_record(instance, &trace.variables, &step.state)]))
        .collect();
    let edges = (1..nodes.len()).chain(trace.loops_to).enumerate().map(|(from, to)| {
        let label = if to > from { &trace.steps[to].label } else { &trace.closing };
        let name = label.as_ref().map_or("Next", |label| &instance.model()[label.action].name);
        Value::tuple([nodes[from].clone(), record(instance, [("name", text(instance, name))]), nodes[to].clone()])
    });
    let fields = [("action", Value::set(edges)), ("state", Value::set(nodes.clone()))];
    instance.publish("CounterExample", record(instance, fields));
}
