//! Confirms a run that a solver found, by checking the model's instance on that run's states alone.

use std::sync::Arc;

use throng_eval::{Instance, Settings};
use throng_model::{Expr, Kind, Model, Op, Outcome, Property, Span, State, Value, VariableId, Verdict};

use super::Prover;
use super::question::{Question, Run, as_int};
use crate::Stop;

/// The instance with these parameters, whose open integers range over `ints`.
pub fn instance(mut model: Model, parameters: &[i64], ints: (i64, i64)) -> Result<Arc<Instance>, Stop> {
    for (parameter, &value) in model.parameters.iter_mut().zip(parameters) {
        parameter.value = Some(Expr::int(value, Span::NONE));
    }
    model.search.ints = Some(ints);
    Instance::new(model, Settings::default()).map(Arc::new).map_err(|mut errors| errors.remove(0).into())
}

fn not_confirmed() -> Stop {
    Stop::unknown("not-replayed", Span::NONE, "the evaluator did not confirm the counterexample that was found")
}

impl Prover<'_> {
    /// What `check` says of the run: that it violates `property`, or that it ends in an error.
    pub(super) fn replay(&self, question: &Question, run: &Run, property: Option<&Property>) -> Result<Outcome, Stop> {
        let logic = &question.system.logic;
        let states: Option<Vec<State>> = run.states.iter().map(|cells| self.scalars.state(logic, cells)).collect();
        let states = states.ok_or_else(not_confirmed)?;
        let parameters: Vec<i64> = run.parameters.iter().filter_map(|&value| as_int(logic, value)).collect();
        let numbers = || run.states.iter().flatten().filter_map(|&value| as_int(logic, value));
        let ints = (numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));

        let mut model = Model { cases: Vec::new(), ..self.model.clone() };
        if let Some(property) = property {
            model.properties = vec![property.clone()];
        }
        let ids: Vec<_> = (0..model.variables.len() as u32).map(VariableId).collect();
        let variables = || ids.iter().map(|&id| Expr::new(Kind::Variable(id), Span::NONE));
        let behaviour = model.behaviour.as_mut().ok_or_else(not_confirmed)?;
        let condition = if let Kind::Relation(_, body) = &behaviour.init.kind { body } else { &behaviour.init };
        let start = Expr::all(super::samples::equations(&states[0]).chain([condition.clone()]), Span::NONE);
        behaviour.init = Expr::new(Kind::Relation(ids.clone(), start), Span::NONE);
        let visited = Expr::literal(Value::set(states.iter().cloned().map(Value::tuple)), Span::NONE);
        let stays = Expr::op(Op::Tuple, variables().map(Expr::primed), Span::NONE).binary(Op::In, visited);
        behaviour.next = Expr::all([behaviour.next.clone(), stays], Span::NONE);
        if question.fairness.is_none() {
            // The bad prefix need not go on fairly within these states.
            behaviour.fairness.clear();
        }

        let options = throng_explore::Options { reduce: false, ..Default::default() };
        let mut outcome = throng_explore::check(&instance(model, &parameters, ints)?, &options, self.control);
        Stop::poll(self.control)?;
        outcome.diagnostics.retain(throng_model::Diagnostic::is_error);
        if let Some(violation) = &mut outcome.violation {
            let names = self.model.parameters.iter().map(|parameter| parameter.name.clone());
            violation.parameters = names.zip(parameters.into_iter().map(Value::Int)).collect();
        }
        match outcome.verdict {
            Verdict::Violated | Verdict::Error => Ok(outcome),
            _ => Err(not_confirmed()),
        }
    }
}
