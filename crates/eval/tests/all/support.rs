//! Reading TLA+ and evaluating it.

use std::ops::ControlFlow;

use throng_eval::{At, Error, Instance, Settings, settle};
use throng_model::{Diagnostic, Expr, Model, State, Value};

fn instance_of(model: Model, diagnostics: &[Diagnostic], settings: Settings, text: &str) -> Instance {
    assert!(!diagnostics.iter().any(Diagnostic::is_error), "{text}: {diagnostics:?}");
    Instance::new(model, settings).unwrap()
}

pub fn evaluate_with(text: &str, settings: Settings) -> Result<String, Error> {
    let (model, expr, diagnostics) = throng_tla::read_expression(text, None, &[], &Default::default());
    let value = instance_of(model, &diagnostics, settings, text).value(&expr.unwrap(), At::default())?;
    Ok(settle(value).unwrap().to_string())
}

pub fn evaluate(text: &str) -> Result<String, Error> {
    evaluate_with(text, Settings::default())
}

/// Each line is an expression, `-->`, and its value or `error:` with a part of its message.
pub fn table(prelude: &str, lines: &str) {
    let wrong = lines.lines().filter(|line| !line.trim().is_empty()).filter_map(|line| {
        let (text, expected) = line.split_once(" --> ").unwrap();
        let found = evaluate(&format!("{prelude}\n----\n{text}"));
        let agrees = match (&found, expected.strip_prefix("error: ")) {
            (Ok(value), _) => value == expected,
            (Err(error), part) => part.is_some_and(|part| error.diagnostic.message.contains(part)),
        };
        (!agrees).then(|| format!("{line}\n  but: {}", found.unwrap_or_else(|error| error.to_string())))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A module with the variables `x` and `y`.
pub struct Spec(pub Instance);

impl Spec {
    /// Without an `Init` of its own, both start at 0; without a `Next`, they stay.
    pub fn new(definitions: &str) -> Spec {
        let fallback =
            |name: &str, body| if definitions.contains(name) { String::new() } else { format!("{name} {body}") };
        let (init, next) = (fallback("Init ==", "x = 0 /\\ y = 0"), fallback("Next ==", "UNCHANGED <<x, y>>"));
        let head = "---- MODULE M ----\nEXTENDS Integers, Sequences, FiniteSets, TLC, TLCExt\nVARIABLES x, y";
        let text = format!("{head}\n{definitions}\n{init}\n{next}\n====");
        let (model, diagnostics) = throng_tla::read_text(&text, "INIT Init NEXT Next");
        Spec(instance_of(model, &diagnostics, Settings::default(), definitions))
    }

    pub fn body(&self, name: &str) -> &Expr {
        &self.0.model().definitions.iter().rfind(|definition| definition.name == name).unwrap().body
    }

    pub fn next(&self) -> &Expr {
        &self.0.model().behaviour.as_ref().unwrap().next
    }

    pub fn initial(&self) -> Vec<State> {
        let mut states = Vec::new();
        let mut sink = |state| {
            states.push(state);
            ControlFlow::Continue(())
        };
        self.0.initial_states(&mut sink).unwrap();
        states
    }

    /// The steps from the first initial state, each as `x,y`.
    pub fn successors(&self) -> Result<String, Error> {
        let mut states = Vec::new();
        self.0.successors(self.next(), At::state(&self.initial()[0]), &mut |state, _| {
            states.push(state);
            ControlFlow::Continue(())
        })?;
        Ok(listed(&states))
    }
}

pub fn listed(states: &[State]) -> String {
    let one = |state: &State| state.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
    states.iter().map(one).collect::<Vec<_>>().join(" ")
}

/// A message and its notes, one on each line.
pub fn lines(diagnostic: &Diagnostic) -> String {
    let notes = diagnostic.notes.iter().map(|(_, note)| note.as_str());
    std::iter::once(diagnostic.message.as_str()).chain(notes).collect::<Vec<_>>().join("\n")
}
