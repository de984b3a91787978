//! Builds the [`Outcome`]. Nothing becomes a violation here unless the reference evaluator agrees.

use std::ops::ControlFlow;

use throng_eval::{At, Error, Instance};
use throng_model::{Diagnostic, Formula, Outcome, Span, State, Trace, Unfinished, Verdict, Violation, ViolationKind};

use crate::incident::Cause;
use crate::plan::{Check, Claim, Effects, Plan, Scope};
use crate::temporal::{Behaviour, Liveness};
use crate::{facts, replay};

pub struct Answer<'a> {
    instance: &'a Instance,
    effects: Effects,
    /// For each of the model's properties, whether it has a counterexample.
    pub violated: Vec<bool>,
    /// The property that could not be evaluated.
    pub faulty: Option<usize>,
    pub outcome: Outcome,
}

fn last_at(run: &[State], scope: Scope) -> At<'_> {
    match run {
        [.., state, next] if scope == Scope::Step => At { level: run.len() as u64 - 1, ..At::step(state, next) },
        _ => At { state: run.last().map(Vec::as_slice), next: None, level: run.len() as u64 },
    }
}

impl<'a> Answer<'a> {
    pub fn new(instance: &'a Instance, effects: Effects) -> Self {
        let violated = vec![false; instance.model().properties.len()];
        Answer { instance, effects, violated, faulty: None, outcome: Outcome::default() }
    }

    /// Whether nothing has gone wrong so far.
    pub fn is_clear(&self) -> bool {
        self.outcome.violation.is_none() && self.is_unbroken()
    }

    fn is_unbroken(&self) -> bool {
        self.outcome.unfinished.is_none() && !self.outcome.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn give_up(&mut self, reason: Unfinished) {
        self.outcome.unfinished.get_or_insert(reason);
    }

    /// Checks constant formulas, up to the first that fails.
    pub fn require(&mut self, formulas: &[Formula]) {
        for Formula { name, expr } in formulas {
            match self.instance.truth(expr, At::default()) {
                Ok(true) => continue,
                Ok(false) => {
                    let explanation = self.instance.explain(expr, At::default());
                    self.violation(ViolationKind::Assumption, Some(name.clone()), Trace::default(), explanation);
                }
                Err(error) => self.error(error, Vec::new()),
            }
            return;
        }
    }

    pub fn require_postconditions(&mut self) {
        let postconditions = &self.instance.model().search.postconditions;
        if postconditions.is_empty() || self.outcome.diagnostics.iter().any(Diagnostic::is_error) {
            return;
        }
        facts::publish_counts(self.instance, self.outcome.statistics.unwrap_or_default());
        if let Some(violation) = &self.outcome.violation {
            self.instance.publish("CounterExample", self.instance.model().counterexample_record(&violation.trace));
        }
        self.require(postconditions);
    }

    /// Reports what happened at the end of `run`.
    pub fn incident(&mut self, plan: &Plan, cause: Cause, run: Vec<State>) {
        match cause {
            Cause::Check(check, None) => self.failed_check(&plan.checks[check], run),
            Cause::Check(check, Some(error)) => {
                let Check { scope, claims, .. } = &plan.checks[check];
                let faults = |claim: &&Claim| self.instance.truth(&claim.expr, last_at(&run, *scope)).is_err();
                let claim = claims.iter().filter(|_| !self.effects.any).find(faults).or(claims.first());
                self.faulty = claim.filter(|_| !error.assertion).map(|claim| claim.property);
                self.error(error, run);
            }
            Cause::Error(error) => self.error(error, run),
            Cause::Deadlock => self.deadlock(run),
        }
    }

    pub fn error(&mut self, error: Error, run: Vec<State>) {
        // The run to so deep a value could take gigabytes to show.
        let is_shown = error.diagnostic.code != throng_compile::TOO_DEEP;
        let trace = if is_shown { self.replayed(run, None, None) } else { None };
        match trace {
            Some(trace) if error.assertion => self.violation(ViolationKind::Assertion, None, trace, vec![error.into()]),
            _ => {
                self.outcome.diagnostics.push(error.into());
                self.outcome.error_trace = trace.filter(|trace| !trace.steps.is_empty());
            }
        }
    }

    fn failed_check(&mut self, check: &Check, run: Vec<State>) {
        let at = last_at(&run, check.scope);
        let fails = |claim: &&Claim| self.instance.truth(&claim.expr, at).is_ok_and(|truth| !truth);
        // With effects, a second evaluation may differ; each check then has the claims of one property only.
        let Some(claim) = check.claims.iter().find(fails).or(check.claims.first().filter(|_| self.effects.any)) else {
            return self.disagree(check.claims[0].expr.span, "a violation");
        };
        if self.violated[claim.property] {
            return;
        }
        let explanation = self.instance.explain(&claim.expr, at);
        let kind = if check.scope == Scope::State { ViolationKind::Invariant } else { ViolationKind::Action };
        if let Some(trace) = self.replayed(run, None, None) {
            self.property_violation(kind, claim.property, trace, explanation);
        }
    }

    fn deadlock(&mut self, run: Vec<State>) {
        let (mut has_successor, model) = (false, self.instance.model());
        let next = &model.behaviour.as_ref().expect("only a behaviour can deadlock").next;
        let generated = self.instance.successors(next, last_at(&run, Scope::State), &mut |_, _| {
            has_successor = true;
            ControlFlow::Break(())
        });
        if (has_successor || generated.is_err()) && !self.effects.any {
            return self.disagree(next.span, "a deadlock");
        }
        let explanation = self.instance.explain_deadlock(next, last_at(&run, Scope::State));
        if let Some(trace) = self.replayed(run, None, None) {
            self.violation(ViolationKind::Deadlock, None, trace, explanation);
        }
    }

    pub fn counterexample(&mut self, liveness: &Liveness, property: usize, behaviour: Behaviour) {
        let explanation = behaviour.explain(self.instance, liveness);
        let (loops_to, shown) = match behaviour.bad_prefix {
            Some(prefix) => (None, prefix.length()),
            None => (Some(behaviour.loop_start), behaviour.states.len() - 1),
        };
        if let Some(trace) = self.replayed(behaviour.states, Some(shown), loops_to) {
            self.property_violation(ViolationKind::Liveness, property, trace, explanation);
        }
    }

    /// Replays all of `run`, and returns its first `shown` states.
    fn replayed(&mut self, mut run: Vec<State>, shown: Option<usize>, loops_to: Option<usize>) -> Option<Trace> {
        let mut labels = Vec::with_capacity(run.len());
        for label in replay::labels(self.instance, &run.iter().collect::<Vec<_>>()) {
            match label {
                Ok(label) => labels.push(label),
                Err(_) if self.effects.any => labels.push(None),
                Err(reason) => {
                    self.give_up(Unfinished::OutOfMethod(reason));
                    return None;
                }
            }
        }
        run.truncate(shown.unwrap_or(run.len()));
        let (trace, warning) = replay::trace(self.instance, run, labels, loops_to);
        self.outcome.diagnostics.extend(warning);
        Some(trace)
    }

    fn disagree(&mut self, span: Span, what: &str) {
        let message = format!("the search found {what} that the reference evaluator does not confirm");
        self.give_up(Unfinished::OutOfMethod(Diagnostic::error("replay", span, message).help(replay::UNREPEATABLE)));
    }

    fn property_violation(&mut self, kind: ViolationKind, property: usize, trace: Trace, explanation: Vec<Diagnostic>) {
        self.violated[property] = true;
        self.violation(kind, Some(self.instance.model().properties[property].name.clone()), trace, explanation);
    }

    fn violation(&mut self, kind: ViolationKind, property: Option<String>, trace: Trace, explanation: Vec<Diagnostic>) {
        let violation = Violation { kind, property, parameters: Vec::new(), trace, explanation };
        match self.outcome.violation {
            None => self.outcome.violation = Some(violation),
            Some(_) => self.outcome.further_violations.push(violation),
        }
    }

    /// `is_exhaustive` says that every property without a counterexample has been checked in full.
    pub fn finish(mut self, is_exhaustive: bool) -> Outcome {
        let others = if is_exhaustive && self.is_unbroken() { Verdict::Holds } else { Verdict::Unknown };
        let verdicts = self.violated.iter().map(|&violated| if violated { Verdict::Violated } else { others });
        let names = self.instance.model().properties.iter().map(|property| property.name.clone());
        self.outcome.properties = names.zip(verdicts).collect();
        if let Some(faulty) = self.faulty.filter(|&faulty| !self.violated[faulty]) {
            self.outcome.properties[faulty].1 = Verdict::Error;
        }
        self.outcome.verdict = match &self.outcome {
            Outcome { violation: Some(_), .. } => Verdict::Violated,
            Outcome { diagnostics, .. } if diagnostics.iter().any(Diagnostic::is_error) => Verdict::Error,
            _ => others,
        };
        if self.outcome.verdict != Verdict::Unknown {
            self.outcome.unfinished = None;
        }
        self.outcome
    }
}
