//! Violations and errors, with their traces.

use std::time::Duration;

use throng_model::{Diagnostic, Model, Outcome, PropertyKind, Trace, Unfinished, Verdict, Violation, ViolationKind};

use super::states::{label, state};
use super::{Class, GENERAL, Transcript, explained, location, status};

impl Transcript {
    /// Reports all that a search found, and returns the exit status.
    pub fn outcome(&mut self, model: &Model, outcome: &Outcome, elapsed: Duration) -> u8 {
        if let Some(statistics) = outcome.statistics {
            self.initial_states(statistics);
        }
        let mut statuses = Vec::new();
        for violation in outcome.violation.iter().chain(&outcome.further_violations) {
            statuses.push(self.violation(model, violation));
        }
        for error in outcome.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
            statuses.push(self.evaluation_error(model, outcome, error));
        }
        if let Some(trace) = &outcome.error_trace {
            self.behaviour(model, trace);
        }
        statuses.extend(outcome.unfinished.as_ref().and_then(|reason| self.unfinished(model, reason)));
        self.warnings(&model.sources, &outcome.diagnostics);
        if outcome.verdict == Verdict::Holds {
            self.say(2193, "Model checking completed. No error has been found.");
        }
        self.statistics(model, outcome, elapsed);
        let has_answer = outcome.verdict == Verdict::Holds || outcome.unfinished.is_some();
        statuses.first().copied().unwrap_or(if has_answer { status::SUCCESS } else { status::OTHER })
    }

    fn fault(&mut self, code: u32, text: &str) {
        self.message(code, Class::Error, text);
    }

    fn violation(&mut self, model: &Model, violation: &Violation) -> u8 {
        let (name, trace) = (violation.property.as_deref().unwrap_or_default(), &violation.trace);
        let initially = |transcript: &mut Self, code, what| {
            let values = state(&trace.variables, &trace.steps[0].state, None);
            transcript.fault(code, &format!("{what} {name} is violated by the initial state:\n{values}"));
        };
        let (code, text, status) = match violation.kind {
            ViolationKind::Invariant if trace.steps.len() == 1 => {
                initially(self, 2107, "Invariant");
                return status::INVARIANT;
            }
            ViolationKind::Action if trace.steps.len() == 1 => {
                initially(self, 2108, "Property");
                return status::PROPERTY;
            }
            ViolationKind::Liveness => {
                self.fault(2116, &format!("Temporal property {name} was violated.\n"));
                self.fault(2264, "The following behavior constitutes a counter-example:\n");
                self.trace(model, trace);
                return status::PROPERTY;
            }
            ViolationKind::Invariant => (2110, format!("Invariant {name} is violated."), status::INVARIANT),
            ViolationKind::Action => (2112, format!("Action property {name} is violated."), status::PROPERTY),
            ViolationKind::Deadlock => (2114, "Deadlock reached.".into(), status::DEADLOCK),
            ViolationKind::Assertion => {
                let reason = violation.explanation.first().map(|reason| explained(&model.sources, reason));
                let text = "The first argument of Assert evaluated to FALSE; the second argument was:";
                (
                    2132,
                    format!("{text}\n{}", reason.unwrap_or_default().trim_start_matches("assertion failed: ")),
                    status::ASSERTION,
                )
            }
            ViolationKind::Assumption => {
                let place = |formulas: &[throng_model::Formula]| {
                    formulas
                        .iter()
                        .find(|formula| formula.name == name)
                        .map(|found| location(&model.sources, found.expr.span))
                };
                match place(&model.assumptions) {
                    Some(place) => (2104, format!("Assumption {place} is false."), status::ASSUMPTION),
                    None => {
                        let definition = model.definitions.iter().rfind(|definition| definition.name == name);
                        let place = definition.map(|definition| location(&model.sources, definition.body.span));
                        (
                            2404,
                            format!("Postcondition {name} at {} is false.", place.unwrap_or_default()),
                            status::ASSUMPTION,
                        )
                    }
                }
            }
        };
        self.fault(code, &text);
        self.behaviour(model, trace);
        status
    }

    fn evaluation_error(&mut self, model: &Model, outcome: &Outcome, error: &Diagnostic) -> u8 {
        let text = explained(&model.sources, error);
        let is_evaluation = !error.code.starts_with("temporal");
        let mut properties = model.properties.iter().zip(&outcome.properties);
        let failed = properties.find(|(_, (_, verdict))| *verdict == Verdict::Error).map(|(property, _)| property);
        let (code, text, status) = match failed {
            _ if matches!(error.code, "internal" | "threads" | "disk" | "checkpoint") => {
                (GENERAL, text, status::SYSTEM)
            }
            Some(property) if property.kind == PropertyKind::Invariant => {
                (2111, format!("Evaluating invariant {} failed.\n{text}", property.name), status::INVARIANT_FAILED)
            }
            Some(property) => {
                (GENERAL, format!("Evaluating property {} failed.\n{text}", property.name), status::PROPERTY_FAILED)
            }
            None if outcome.statistics.is_none() && !model.assumptions.is_empty() && is_evaluation => {
                let place = location(&model.sources, error.span);
                (2105, format!("Evaluating assumption {place} failed.\n{text}"), status::ASSUMPTION)
            }
            None if !is_evaluation => (GENERAL, text, status::PROPERTY_FAILED),
            None => (GENERAL, text, status::SPECIFICATION_FAILED),
        };
        self.fault(code, &text);
        status
    }

    fn unfinished(&mut self, model: &Model, reason: &Unfinished) -> Option<u8> {
        let (code, text, status) = match reason {
            // Finding nothing is all that a simulation can do.
            Unfinished::OutOfMethod(reason) if reason.code == "simulation" => return None,
            Unfinished::OutOfMethod(reason) if reason.code == "exit" => {
                self.warnings(&model.sources, std::slice::from_ref(reason));
                return None;
            }
            Unfinished::OutOfMethod(reason) => (GENERAL, explained(&model.sources, reason), status::OTHER),
            Unfinished::OutOfTime if self.style.stops_in_time => {
                self.message(GENERAL, Class::Warning, "The run was stopped at its time limit.");
                return None;
            }
            Unfinished::OutOfMemory => (1001, "The states do not fit in memory.".into(), status::TOO_MANY_STATES),
            Unfinished::OutOfTime | Unfinished::Interrupted => {
                (GENERAL, "The run was stopped before its end.".into(), status::OTHER)
            }
        };
        self.fault(code, &text);
        Some(status)
    }

    fn behaviour(&mut self, model: &Model, trace: &Trace) {
        if !trace.steps.is_empty() {
            self.fault(2121, "The behavior up to this point is:");
            self.trace(model, trace);
        }
    }

    fn trace(&mut self, model: &Model, trace: &Trace) {
        let heading = if self.style.tool { "" } else { "State " };
        for (index, step) in trace.steps.iter().enumerate() {
            let is_last = index + 1 == trace.steps.len();
            let before =
                index.checked_sub(1).filter(|_| self.style.only_changes && !is_last && trace.loops_to.is_none());
            let values = state(&trace.variables, &step.state, before.map(|before| &trace.steps[before].state[..]));
            let action = if index == 0 { "<Initial predicate>".into() } else { label(model, step.label.as_ref()) };
            self.message(2217, Class::State, &format!("{heading}{}: {action}\n{values}", index + 1));
        }
        let Some(target) = trace.loops_to.map(|index| index + 1) else { return };
        let action = label(model, trace.closing.as_ref());
        if target == trace.steps.len() {
            self.message(2218, Class::State, &format!("{heading}{}: Stuttering", target + 1));
        } else if self.style.tool {
            self.message(2122, Class::State, &format!("{target}: Back to state: {action}\n"));
        } else {
            self.message(2122, Class::State, &format!("Back to state {target}: {action}\n"));
        }
    }
}
