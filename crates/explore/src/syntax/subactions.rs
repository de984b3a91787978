//! How a fair action relates to the next-state action, as far as the text shows.

use hashbrown::HashSet;
use throng_eval::Instance;
use throng_model::{Binder, DefinitionId, Expr, Kind, Model, Op, Value};

use super::Scoped;

/// The most parts of an action or subscript to look at. Missing one only costs time.
const BUDGET: usize = 2_000;

/// A definition with constant arguments. Equal ones mean the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Application {
    pub definition: DefinitionId,
    pub arguments: Vec<Value>,
}

impl Application {
    pub fn of(call: &Scoped, instance: &Instance) -> Option<Application> {
        let Kind::Call(definition, arguments) = &call.expr.kind else { return None };
        let arguments = arguments.iter().map(|argument| call.part(argument).constant(instance).ok());
        Some(Application { definition: *definition, arguments: arguments.collect::<Option<_>>()? })
    }
}

pub struct Subactions<'a> {
    instance: &'a Instance,
    /// Other names for the next-state action.
    whole: HashSet<Application>,
    /// Actions that imply it.
    parts: HashSet<Application>,
}

impl<'a> Subactions<'a> {
    pub fn new(instance: &'a Instance, next: &Expr) -> Self {
        let next = Scoped::new(next);
        let whole = next.unfoldings(instance.model()).filter_map(|name| Application::of(&name, instance)).collect();
        let (mut parts, mut pending) = (HashSet::new(), vec![next]);
        for _ in 0..BUDGET {
            let Some(part) = pending.pop() else { break };
            parts.extend(Application::of(&part, instance));
            pending.extend(alternatives(&part, instance).unwrap_or_default());
        }
        Subactions { instance, whole, parts }
    }

    /// Whether the steps of `<<action>>_subscript` are exactly the generated steps that change the state.
    pub fn is_every_change(&self, action: &Scoped, subscript: &Scoped) -> bool {
        let model = self.instance.model();
        action.unfoldings(model).any(|name| self.is_in(&self.whole, &name)) && has_every_variable(subscript, model)
    }

    /// Whether each step of `action` is a step of the next-state action.
    pub fn contains(&self, action: &Scoped) -> bool {
        let mut pending = vec![action.clone()];
        for _ in 0..BUDGET {
            let Some(part) = pending.pop() else { return true };
            if !self.is_in(&self.parts, &part) {
                let Some(inner) = alternatives(&part, self.instance) else { return false };
                pending.extend(inner);
            }
        }
        false
    }

    fn is_in(&self, known: &HashSet<Application>, action: &Scoped) -> bool {
        Application::of(action, self.instance).is_some_and(|application| known.contains(&application))
    }
}

/// Actions whose disjunction is `action`.
fn alternatives(action: &Scoped, instance: &Instance) -> Option<Vec<Scoped>> {
    match &action.expr.kind {
        Kind::Or(parts) => Some(parts.iter().map(|part| action.part(part)).collect()),
        Kind::Bind(Binder::Exists, bounds, body) => action.instances(bounds, body, instance).ok(),
        _ => Some(vec![action.unfold(instance.model())?]),
    }
}

fn has_every_variable(subscript: &Scoped, model: &Model) -> bool {
    let (mut found, mut pending) = (HashSet::new(), vec![subscript.clone()]);
    for _ in 0..BUDGET {
        let Some(part) = pending.pop().map(|part| part.core(model)) else { break };
        match &part.expr.kind {
            Kind::Variable(id) => drop(found.insert(*id)),
            Kind::Op(Op::Tuple, items) => pending.extend(items.iter().map(|item| part.part(item))),
            _ => {}
        }
    }
    found.len() == model.variables.len()
}
