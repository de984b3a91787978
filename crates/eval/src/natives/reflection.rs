//! A model's view of its own parts: `TLCGet("action")` and `TLCGet("spec")`.

use std::path::Path;

use throng_model::{Formula, PropertyKind, Span, Value};

use super::{Call, trace};
use crate::error::{Fault, Result};

/// The action that leads to the current state on a shortest run.
pub fn last_action(call: &Call) -> Result<Value> {
    let (world, model) = (&call.instance.world, call.instance.model());
    if world.fact("config").is_some_and(|config| call.field(&config, "mode").is_ok()) {
        return Err(Fault::new("TLCGet(\"action\") has no value in a simulation"));
    }
    let label = trace::last_step(call)?;
    let (name, span) =
        label.as_ref().map_or(("Init", Span::NONE), |label| (&model[label.action].name, model[label.action].span));
    let definition = model.definitions.iter().rfind(|definition| definition.name == name);
    let parameters =
        definition.iter().flat_map(|definition| &definition.parameters).map(|&local| model[local].name.as_str());
    let context = call.record(parameters.clone().zip(label.into_iter().flat_map(|label| label.arguments)));
    let parameters = Value::tuple(parameters.map(|name| call.string(name)));
    Ok(call.record(described(call, name, span).into_iter().chain([("context", context), ("parameters", parameters)])))
}

pub fn specification(call: &Call) -> Value {
    let model = call.instance.model();
    let part = |name: &str, span| call.record(described(call, name, span));
    let formulas = |all: &[Formula]| Value::set(all.iter().map(|formula| part(&formula.name, formula.expr.span)));
    let properties = |kind| {
        let chosen = model.properties.iter().filter(|property| property.kind == kind);
        Value::set(chosen.map(|property| part(&property.name, property.expr.span)))
    };
    call.record([
        ("variables", Value::set(model.variables.iter().map(|variable| part(&variable.name, variable.span)))),
        ("actions", Value::set(model.actions.iter().map(|action| part(&action.name, action.span)))),
        ("invariants", properties(PropertyKind::Invariant)),
        ("impliedtemporals", properties(PropertyKind::Temporal)),
        ("constraints", formulas(&model.search.constraints)),
        ("actionconstraints", formulas(&model.search.action_constraints)),
    ])
}

fn described(call: &Call, name: &str, span: Span) -> [(&'static str, Value); 2] {
    let source = call.instance.model().sources.get(span);
    let place = |offset| source.map_or((0, 0), |source| source.line_column(offset));
    let (begin, end) = (place(span.start), place(span.end));
    let numbers =
        [("beginLine", begin.0), ("beginColumn", begin.1), ("endLine", end.0), ("endColumn", end.1.saturating_sub(1))];
    let module = source.and_then(|source| Path::new(&source.name).file_stem()?.to_str()).unwrap_or_default();
    let numbers = numbers.into_iter().map(|(field, number)| (field, Value::Int(number as i64)));
    [("name", call.string(name)), ("location", call.record(numbers.chain([("module", call.string(module))])))]
}
