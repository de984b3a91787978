//! A run of the simulation as a trace of the model, confirmed by the reference evaluator.

use std::collections::BTreeSet;

use throng_eval::{At, Settings};
use throng_model::{
    Diagnostic, Expr, Kind, Label, Model, Outcome, Rational64, Span, Trace, TraceStep, Value, Verdict, Violation,
    ViolationKind,
};

use super::Task;
use super::instance::{Domain, GAP, Instance, State};
use crate::Stop;
use crate::declared::Meaning;
use crate::logic::{Sort, tuples};

/// Numbers the values of each free sort from 1, in their order.
struct Numbering(Vec<(Sort, Vec<i64>)>);

impl Numbering {
    fn values(&self, sort: Sort) -> &[i64] {
        self.0.iter().find(|(known, _)| *known == sort).map_or(&[], |(_, values)| values)
    }

    fn value(&self, sort: Sort, value: i64) -> Value {
        Value::Int(self.values(sort).partition_point(|&other| other < value) as i64 + 1)
    }
}

fn mismatch() -> Stop {
    Stop::unknown("unconfirmed", Span::NONE, "a counterexample was found, but the evaluator does not confirm it")
}

impl Task<'_> {
    pub(super) fn replay(&self, instance: &Instance, run: &[State]) -> Result<Outcome, Stop> {
        let (sort, slots) = (self.protocol.sort, Vec::from_iter((0..instance.size as i64).map(|slot| slot * GAP)));
        let held = |wanted: Sort| {
            let cells = run.iter().flat_map(|state| state.iter().zip(&instance.domains));
            let cells = cells.filter(|(_, domain)| matches!(domain, Domain::Names { sort, .. } if *sort == wanted));
            let values: BTreeSet<i64> =
                cells.map(|(value, _)| value).chain(slots.iter().filter(|_| wanted == sort)).copied().collect();
            (wanted, Vec::from_iter(values))
        };
        let sets = self
            .lowering
            .parameters
            .iter()
            .filter_map(|m| if let &Meaning::Set(sort, None) = m { Some(sort) } else { None });
        let numbering = Numbering(sets.map(held).collect());
        let processes = Vec::from_iter(slots.iter().map(|&slot| numbering.value(sort, slot)));

        let (mut model, mut parameters) = (self.lowering.model.clone(), Vec::new());
        for (parameter, meaning) in model.parameters.iter_mut().zip(&self.lowering.parameters) {
            let members = match *meaning {
                Meaning::Set(set, None) => (1..=numbering.values(set).len().max(1) as i64).map(Value::Int).collect(),
                _ => processes.clone(),
            };
            if *meaning != Meaning::Set(sort, None) {
                parameters.push((parameter.name.clone(), Value::Int(members.len() as i64)));
            }
            parameter.value = Some(Expr::literal(Value::set(members), parameter.span));
        }
        let mut steps = Vec::new();
        for (at, state) in run.iter().enumerate() {
            let rule = at.checked_sub(1).map(|before| instance.rule_between(&run[before], state).ok_or_else(mismatch));
            let label = rule.transpose()?.and_then(|rule| {
                let action = instance.rules[rule].bound.action?;
                let declared = self.system.transitions.iter().find(|transition| transition.action == Some(action))?;
                let slots = instance.rules[rule].arguments.iter().take(declared.parameters.len());
                Some(Label { action, arguments: slots.map(|&slot| processes[slot as usize].clone()).collect() })
            });
            steps.push(TraceStep { label, state: self.model_state(state, &numbering, &processes) });
        }
        let variables = model.variables.iter().map(|variable| variable.name.clone()).collect();
        let (property, explanation) = confirm(model, &steps).ok_or_else(mismatch)?;
        let trace = Trace { variables, steps, ..Trace::default() };
        let violation =
            Violation { kind: ViolationKind::Invariant, property: Some(property), parameters, trace, explanation };
        Ok(Outcome { verdict: Verdict::Violated, violation: Some(violation), ..Outcome::default() })
    }

    fn model_state(&self, state: &[i64], numbering: &Numbering, processes: &[Value]) -> Vec<Value> {
        let (logic, mut cells) = (&self.system.logic, state.iter().copied());
        let variable = |&symbol: &crate::logic::Symbol| {
            let mut next = || match (cells.next().unwrap_or(0), logic[symbol].result) {
                (value, Sort::Bool) => Value::Bool(value != 0),
                (value, Sort::Int) => Value::Int(value),
                (value, Sort::Real) => Value::Real(Rational64::new(value, self.protocol.unit).into()),
                (value, Sort::Enum(id)) => {
                    Value::Atom(self.lowering.model.symbols.get(&logic[id].members[value as usize]))
                }
                (value, sort) => numbering.value(sort, value),
            };
            match logic[symbol].arguments.len() {
                0 => next(),
                1 => Value::function(processes.iter().map(|process| (process.clone(), next()))),
                arity => Value::function(
                    tuples(&vec![processes.to_vec(); arity]).into_iter().map(|key| (Value::tuple(key), next())),
                ),
            }
        };
        self.lowering.variables.iter().map(variable).collect()
    }
}

/// A relation means its body. That can be tested on given states, even where it cannot be enumerated.
fn without_relations(expr: &Expr) -> Expr {
    if let Kind::Relation(_, body) = &expr.kind {
        without_relations(body)
    } else {
        expr.map_children(&mut without_relations)
    }
}

/// The first property that fails at the end and why, if the steps are a run of the model.
fn confirm(mut model: Model, steps: &[TraceStep]) -> Option<(String, Vec<Diagnostic>)> {
    let behaviour = model.behaviour.take()?;
    let (init, next) = (without_relations(&behaviour.init), without_relations(&behaviour.next));
    let instance = throng_eval::Instance::new(model, Settings::default()).ok()?;
    let (first, last) = (&steps.first()?.state, &steps.last()?.state);
    let holds = |formula, at| instance.truth(formula, at).ok();
    let is_run = instance.model().assumptions.iter().all(|assumed| holds(&assumed.expr, At::default()) == Some(true))
        && holds(&init, At::state(first))?
        && steps.windows(2).all(|pair| holds(&next, At::step(&pair[0].state, &pair[1].state)) == Some(true));
    let failing =
        instance.model().properties.iter().find(|property| holds(&property.expr, At::state(last)) == Some(false));
    failing
        .filter(|_| is_run)
        .map(|property| (property.name.clone(), instance.explain(&property.expr, At::state(last))))
}
