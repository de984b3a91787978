//! States and values, laid out as TLC does.

use throng_model::{GraphEdge, Label, Model, StateGraph, Trace, TraceStep, Value};

use super::location;

const WIDTH: usize = 80;

/// A value on one line if it fits, and else with one member to a line.
///
/// ```
/// use throng_model::Value;
/// let long = Value::tuple([Value::set((0..20).map(Value::Int)), Value::set((0..9).map(Value::Int))]);
/// assert!(throng_report::tlc::pretty(&long).ends_with("19},\n   {0, 1, 2, 3, 4, 5, 6, 7, 8} >>"));
/// ```
pub fn pretty(value: &Value) -> String {
    layout(value, 0, 0)
}

/// `value`, starting in column `indent`, with room for `trailer` more characters after it.
fn layout(value: &Value, indent: usize, trailer: usize) -> String {
    let line = value.to_string();
    let bare = |members: &[Value]| members.iter().map(|member| (String::new(), member.clone())).collect();
    let (open, separator, close, members): (_, _, _, Vec<_>) = match value {
        // Far to the right, more line breaks would not help.
        _ if indent + line.chars().count() + trailer <= WIDTH || indent > WIDTH => return line,
        Value::Set(members) => ("{ ", ",", " }", bare(members)),
        Value::Function(function) if function.is_sequence() => ("<< ", ",", " >>", bare(&function.values)),
        Value::Function(function) if line.starts_with('[') => {
            let field =
                |(key, value): (&Value, &Value)| (format!("{} |->", key.to_string().trim_matches('"')), value.clone());
            ("[ ", ",", " ]", function.pairs().map(field).collect())
        }
        Value::Function(function) => {
            ("( ", " @@", " )", function.pairs().map(|(key, value)| (format!("{key} :>"), value.clone())).collect())
        }
        _ => return line,
    };
    if members.is_empty() {
        return line;
    }
    let (indent, last) = (indent + open.len(), members.len() - 1);
    let member = |(index, (key, value)): (usize, (String, Value))| {
        let trailer = if index == last { trailer + close.len() } else { separator.len() };
        let pair = format!("{key} {value}");
        match key.is_empty() {
            true => layout(&value, indent, trailer),
            false if indent + pair.chars().count() + trailer <= WIDTH => pair,
            false => format!("{key}\n{}{}", " ".repeat(indent + 4), layout(&value, indent + 4, trailer)),
        }
    };
    let lines: Vec<_> = members.into_iter().enumerate().map(member).collect();
    format!("{open}{}{close}", lines.join(&format!("{separator}\n{}", " ".repeat(indent))))
}

/// One line for each variable, but for those that are as `before`.
pub(super) fn state(variables: &[String], values: &[Value], before: Option<&[Value]>) -> String {
    let bullet = if variables.len() == 1 { "" } else { "/\\ " };
    let changed = variables
        .iter()
        .zip(values)
        .enumerate()
        .filter(|(at, (_, value))| before.is_none_or(|before| before[*at] != **value));
    changed.map(|(_, (name, value))| format!("{bullet}{name} = {}\n", pretty(value))).collect()
}

pub(super) fn label(model: &Model, label: Option<&Label>) -> String {
    let Some(Label { action, arguments }) = label else { return "<Unknown Action>".into() };
    let arguments: Vec<_> = arguments.iter().map(Value::to_string).collect();
    let arguments = if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(",")) };
    format!("<{}{arguments} {}>", model[*action].name, location(&model.sources, model[*action].span))
}

/// What `-dump` writes.
pub fn dump(graph: &StateGraph) -> String {
    let numbered = |(index, values): (usize, &Vec<Value>)| {
        format!("State {}:\n{}\n", index + 1, state(&graph.variables, values, None))
    };
    graph.states.iter().enumerate().map(numbered).collect()
}

fn records(trace: &Trace) -> Vec<String> {
    let field = |(name, value): (&String, &Value)| format!("{name} |-> {value}");
    let fields = |values: &[Value]| trace.variables.iter().zip(values).map(field).collect::<Vec<_>>().join(", ");
    trace.steps.iter().map(|step| format!("[{}]", fields(&step.state))).collect()
}

fn module(name: &str, definition: &str) -> String {
    format!("---- MODULE {name} ----\nLOCAL INSTANCE TLC\n\n{definition}\n====\n")
}

/// A module that defines `Trace`, the sequence of a trace's states as records.
pub fn trace_module(name: &str, trace: &Trace) -> String {
    module(name, &format!("Trace == <<\n    {}\n>>", records(trace).join(",\n    ")))
}

/// A module that defines `CounterExample`: a set of numbered states, and a set of the steps between them.
pub fn counterexample_module(name: &str, model: &Model, trace: &Trace) -> String {
    module(name, &format!("CounterExample ==\n{}", pretty(&model.counterexample_record(trace))))
}

/// A module with the states of a random run, one definition for each.
pub fn run_module(name: &str, model: &Model, trace: &Trace) -> String {
    let definition = |(index, step): (usize, &TraceStep)| {
        let action = if index == 0 { "<Initial predicate>".into() } else { label(model, step.label.as_ref()) };
        let values = state(&trace.variables, &step.state, None);
        format!("\\* {}\nSTATE_{} == \n{values}\n", crate::printable(&action), index + 1)
    };
    let definitions: String = trace.steps.iter().enumerate().map(definition).collect();
    format!("---------------- MODULE {name} -----------------\n{definitions}====\n")
}

pub fn trace_graph(trace: &Trace) -> StateGraph {
    let edges = trace.edges().map(|(from, label, to)| GraphEdge { from, to, action: label.map(|label| label.action) });
    StateGraph {
        variables: trace.variables.clone(),
        states: trace.steps.iter().map(|step| step.state.clone()).collect(),
        initial: trace.steps.len().min(1),
        edges: edges.collect(),
    }
}
