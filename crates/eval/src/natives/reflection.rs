//! A model's view of its own parts: `TLCGet("spec")`.

use throng_model::{Expr, Formula, Kind, Level, Model, PropertyKind, Temporal, Value};

use super::Call;

pub fn specification(call: &Call) -> Value {
    let model = call.instance.model();
    let part = |name: &str, span| call.record(model.name_and_location(name, span));
    let formulas = |all: &[Formula]| Value::set(all.iter().map(|formula| part(&formula.name, formula.expr.span)));
    let properties = |wanted: &'static str| {
        let chosen = model.properties.iter().filter(|property| {
            wanted
                == match property.kind {
                    PropertyKind::Invariant => "invariants",
                    _ if call.instance.level(&property.expr) <= Level::State => "impliedinits",
                    _ if is_about_steps(model, &property.expr) => "impliedactions",
                    _ => "impliedtemporals",
                }
        });
        (wanted, Value::set(chosen.map(|property| part(&property.name, property.expr.span))))
    };
    let fairness = model.behaviour.iter().flat_map(|behaviour| &behaviour.fairness);
    call.record([
        ("variables", Value::set(model.variables.iter().map(|variable| part(&variable.name, variable.span)))),
        ("inits", Value::set([model.initial_record()])),
        ("actions", Value::set(model.actions.iter().map(|action| part(&action.name, action.span)))),
        ("temporals", Value::set(fairness.map(|conjunct| part("UnnamedAction", conjunct.span)))),
        properties("invariants"),
        properties("impliedinits"),
        properties("impliedactions"),
        properties("impliedtemporals"),
        ("constraints", formulas(&model.search.constraints)),
        ("actionconstraints", formulas(&model.search.action_constraints)),
    ])
}

/// Whether `property` names a formula of the form `[][A]_v`.
fn is_about_steps(model: &Model, property: &Expr) -> bool {
    let Kind::Call(id, _) = property.kind else { return false };
    matches!(&model[id].body.kind, Kind::Temporal(Temporal::Always, body) if matches!(body[0].kind, Kind::StepOrStutter(..)))
}
