//! The phrases that text, JSON and the page have in common.

use throng_model::{Formula, Label, Proof, Statistics, Trace, Unfinished, Value, Verdict, Violation, ViolationKind};

use crate::Report;
use crate::change::listed;

/// A number with its thousands set apart.
///
/// ```
/// assert_eq!(throng_report::grouped(32214600), "32,214,600");
/// ```
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::Violated => "violated",
        Verdict::Error => "error",
        Verdict::Unknown => "unknown",
    }
}

pub(crate) fn lemmas_title(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Holds { "Inductive invariant" } else { "Lemmas found so far" }
}

pub(crate) fn statistics_line(statistics: &Statistics) -> String {
    let Statistics { distinct, generated, stored, queued, depth, runs, .. } = *statistics;
    if runs > 0 {
        return format!("{} with {}", counted(runs, "random run"), counted(generated, "state"));
    }
    let mut line = counted(distinct, "distinct state");
    if stored < distinct {
        line += &format!(" ({} stored)", grouped(stored));
    }
    line += &format!(", {} generated, depth {}", grouped(generated), grouped(depth));
    if queued > 0 {
        line += &format!(", {} not expanded", grouped(queued));
    }
    line
}

pub(crate) fn unfinished_reason(unfinished: &Unfinished) -> &str {
    match unfinished {
        Unfinished::OutOfTime => "out of time (`--timeout` sets the limit)",
        Unfinished::OutOfMemory => "out of memory (`--memory` sets the limit)",
        Unfinished::Interrupted => "interrupted",
        Unfinished::OutOfMethod(why) => &why.message,
    }
}

impl Report {
    /// The run to show: a counterexample, or the way to an evaluation error.
    pub fn trace(&self) -> Option<&Trace> {
        let counterexample = self.outcome.violation.as_ref().map(|violation| &violation.trace);
        counterexample.or(self.outcome.error_trace.as_ref()).filter(|trace| !trace.steps.is_empty())
    }

    /// `Action` or `Action(argument, ...)`.
    pub(crate) fn label(&self, label: &Label) -> String {
        let name = &self.model[label.action].name;
        if label.arguments.is_empty() {
            name.clone()
        } else {
            format!("{name}({})", listed(&*self.notation, &label.arguments))
        }
    }

    pub(crate) fn step_title(&self, trace: &Trace, index: usize) -> String {
        match &trace.steps[index].label {
            _ if index == 0 => "initial state".into(),
            Some(label) => self.label(label),
            None => "next".into(),
        }
    }

    /// How a lasso goes on after its last state. States count from 1.
    pub(crate) fn loop_line(&self, trace: &Trace) -> Option<String> {
        let target = trace.loops_to? + 1;
        if target == trace.steps.len() {
            return Some(format!("Stays in state {target} forever"));
        }
        let action = trace.closing.as_ref().map(|label| format!(" by {}", self.label(label))).unwrap_or_default();
        Some(format!("Back to state {target}{action}, and round again forever"))
    }

    /// What the verdict is about, in one phrase.
    pub(crate) fn summary(&self) -> String {
        let outcome = &self.outcome;
        match outcome.verdict {
            Verdict::Holds => self.what_holds(),
            Verdict::Violated => outcome.violation.as_ref().map(|found| self.what_fails(found)).unwrap_or_default(),
            Verdict::Unknown => outcome.unfinished.as_ref().map_or("not settled", unfinished_reason).into(),
            Verdict::Error => {
                let errors = outcome.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
                format!("stopped by {}", counted(errors as u64, "error"))
            }
        }
    }

    fn what_holds(&self) -> String {
        let scope = if self.outcome.proof.is_some() { "by proof" } else { "on this instance" };
        let was_searched = self.outcome.proof.is_none() && self.model.behaviour.is_some();
        let what = match self.outcome.properties.as_slice() {
            [] if was_searched && self.model.search.check_deadlock => {
                format!("no deadlock, {scope}; no property was given")
            }
            [] if self.model.behaviour.is_none() && !self.model.assumptions.is_empty() => {
                format!("the assumptions, {scope}")
            }
            [] => "no property was checked".to_owned(),
            [(name, _)] => format!("{name}, {scope}"),
            [(first, _), (second, _)] => format!("{first} and {second}, {scope}"),
            all => format!("all {} properties, {scope}", all.len()),
        };
        let warnings = self.outcome.diagnostics.len() as u64;
        if warnings > 0 { format!("{what} (see {} above)", counted(warnings, "warning")) } else { what }
    }

    pub(crate) fn what_fails(&self, violation: &Violation) -> String {
        let noun = match violation.kind {
            ViolationKind::Invariant => "invariant",
            ViolationKind::Action => "action property",
            ViolationKind::Liveness => "temporal property",
            ViolationKind::Deadlock => "deadlock",
            ViolationKind::Assumption => "assumption",
            ViolationKind::Assertion => "assertion",
        };
        let mut phrase = match &violation.property {
            Some(name) if name.contains(noun) => name.clone(),
            Some(name) if violation.kind != ViolationKind::Deadlock => format!("{noun} {name}"),
            _ => noun.to_owned(),
        };
        match violation.trace.steps.len() as u64 {
            0 => {}
            _ if violation.trace.loops_to.is_some() => phrase += ", by an infinite run",
            1 => phrase += ", in an initial state",
            states => phrase += &format!(", after {}", counted(states - 1, "step")),
        }
        let settings = violation.parameters.iter().map(|(name, value)| match value {
            Value::Int(number) => format!("{name} = {number}"),
            _ => format!("{name} = {}", self.notation.value(value)),
        });
        let instance = settings.collect::<Vec<_>>().join(", ");
        if instance.is_empty() { phrase } else { format!("{phrase}, with {instance}") }
    }

    /// The names and texts of a proof's formulas, in the model's language.
    pub(crate) fn formulas<'a>(&self, proof: &Proof, formulas: &'a [Formula]) -> Vec<(&'a str, String)> {
        let mut model = self.model.clone();
        model.locals.extend(proof.locals.iter().cloned());
        formulas.iter().map(|formula| (formula.name.as_str(), self.notation.formula(&model, &formula.expr))).collect()
    }
}
