//! Confirms a run with the reference evaluator, and names its steps.

use std::ops::ControlFlow;

use throng_eval::{At, Instance};
use throng_model::{Behaviour, Diagnostic, Expr, Label, Span, State, Trace, TraceStep, Value};

/// After this many successors, a step is tested instead of sought.
const MOST_SUCCESSORS: usize = 50_000;

pub(crate) const UNREPEATABLE: &str =
    "unless the model makes random choices or keeps values in registers, this is a fault in throng";

/// Checks that `states` are a run of the instance, and gives each step the action that makes it. With `loops_to`, the
/// last state must lead to the one with that index. The model's alias, if it has one, is shown in place of the states.
pub fn replay(instance: &Instance, states: &[State], loops_to: Option<usize>) -> Result<Trace, Diagnostic> {
    let closed: Vec<_> = states.iter().chain(loops_to.and_then(|index| states.get(index))).collect();
    let labels = labels(instance, &closed).into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(trace(instance, states.to_vec(), labels, loops_to).0)
}

/// For each state, the action that leads to it, or why none does.
pub(crate) fn labels(instance: &Instance, states: &[&State]) -> Vec<Result<Option<Label>, Diagnostic>> {
    let Some(behaviour) = &instance.model().behaviour else { return Vec::new() };
    let first = states.first().map(|state| initial(instance, behaviour, state).map(|()| None));
    let later = states.windows(2).zip(1..).map(|(pair, level)| step(instance, behaviour, pair[0], pair[1], level));
    first.into_iter().chain(later).collect()
}

fn refusal(span: Span, message: String) -> Diagnostic {
    Diagnostic::error("replay", span, message).help(UNREPEATABLE)
}

fn initial(instance: &Instance, behaviour: &Behaviour, state: &State) -> Result<(), Diagnostic> {
    if instance.is_initial(state).is_ok_and(|truth| truth) {
        return Ok(());
    }
    // As a test, the condition may compare values that it cannot; as a generator it only assigns them.
    let mut is_found = false;
    instance.initial_states(&mut |candidate| {
        is_found = candidate == *state;
        if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let message = "the first state of a counterexample is no initial state";
    if is_found { Ok(()) } else { Err(refusal(behaviour.init.span, message.into())) }
}

fn step(
    instance: &Instance,
    behaviour: &Behaviour,
    state: &State,
    next: &State,
    level: u64,
) -> Result<Option<Label>, Diagnostic> {
    let at = At { state: Some(state), next: None, level };
    let is_step = || state == next || instance.truth(&behaviour.next, At { next: Some(next), ..at }).is_ok_and(|is| is);
    let (mut found, mut tried) = (None, 0);
    let generated = instance.successors(&behaviour.next, at, &mut |candidate, label| {
        tried += 1;
        if candidate == *next {
            found = Some(label);
        } else if tried == MOST_SUCCESSORS && is_step() {
            found = Some(None);
        }
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    match found {
        Some(label) => Ok(label),
        None if is_step() => Ok(None),
        None => {
            generated?;
            Err(refusal(
                behaviour.next.span,
                format!("state {} of a counterexample does not follow state {level}", level + 1),
            ))
        }
    }
}

/// The trace to show, and a warning if the alias could not be used.
pub(crate) fn trace(
    instance: &Instance,
    states: Vec<State>,
    labels: Vec<Option<Label>>,
    loops_to: Option<usize>,
) -> (Trace, Option<Diagnostic>) {
    let variables = variable_names(instance);
    let alias = instance.model().search.alias.as_ref().filter(|_| !states.is_empty());
    let (variables, states, warning) = match alias.map(|alias| aliased(instance, alias, &states, &labels, loops_to)) {
        Some(Ok((names, shown))) => (names, shown, None),
        Some(Err(cause)) => {
            let message = format!("the trace shows the variables, because the alias fails: {}", cause.message);
            (variables, states, Some(Diagnostic::warning("alias", cause.span, message)))
        }
        None => (variables, states, None),
    };
    let closing = loops_to.and_then(|_| labels.get(states.len())?.clone());
    let steps = states.into_iter().zip(labels).map(|(state, label)| TraceStep { label, state }).collect();
    (Trace { variables, steps, loops_to, closing }, warning)
}

pub(crate) fn variable_names(instance: &Instance) -> Vec<String> {
    instance.model().variables.iter().map(|variable| variable.name.clone()).collect()
}

fn aliased(
    instance: &Instance,
    alias: &Expr,
    states: &[State],
    labels: &[Option<Label>],
    loops_to: Option<usize>,
) -> Result<(Vec<String>, Vec<State>), Diagnostic> {
    let (mut fields, mut shown) = (None, Vec::new());
    let may_read_trace = !instance.is_pure(alias);
    for (index, state) in states.iter().enumerate() {
        if may_read_trace {
            instance.follow(index, TraceStep { label: labels[index].clone(), state: state.clone() });
        }
        let next = states.get(index + 1).or(loops_to.map(|start| &states[start])).unwrap_or(state);
        match instance.value(alias, At { level: index as u64 + 1, ..At::step(state, next) })? {
            Value::Function(record)
                if record.is_record() && *fields.get_or_insert(record.domain.clone()) == record.domain =>
            {
                shown.push(record.values.to_vec());
            }
            _ => {
                return Err(Diagnostic::error(
                    "alias",
                    alias.span,
                    "it must be a record with the same fields throughout",
                ));
            }
        }
    }
    let name = |field: &Value| if let Value::Str(name) = field { name.to_string() } else { field.to_string() };
    Ok((fields.iter().flat_map(|fields| fields.iter()).map(name).collect(), shown))
}
