//! `ENABLED`, `WF` and `SF` inside an instance.
//!
//! Substitution does not reach under `ENABLED`: with `INSTANCE M WITH done <- (x = 0)`, M's `ENABLED (done' = TRUE)`
//! asks for a value of `done'`, not of `x'`. The model has no such variable, so the action is turned into a state
//! predicate here: each assignment to a primed variable becomes a binder around what follows it.

mod action;
mod environment;
mod value;

use hashbrown::{HashMap, HashSet};
use throng_model::{DefinitionId, Expr, Kind, LocalId, Model, Temporal, VariableId};

use crate::level::Levels;
use crate::resolve::Resolver;
use environment::Environment;
use value::Time;

/// Each disjunct gets its own copy of the conjuncts after it, so the result can be far larger than the action.
const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 1000;

/// A variable of the module that says `ENABLED`.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Variable(VariableId),
    Substituted(DefinitionId),
}

/// The primed variables that have a value so far, each under a bound name.
type Assigned = [(Slot, LocalId)];

struct Translator<'a> {
    model: &'a mut Model,
    levels: &'a mut Levels,
    /// The definitions that stand for the instance's variables.
    substituted: &'a HashSet<DefinitionId>,
    /// The parameters of the definition at hand. What they stand for is not known here.
    parameters: Vec<LocalId>,
    /// The definitions that ask whether one of their arguments is enabled, with their bodies as written. A call from
    /// inside an instance is replaced by the body. For one from outside, plain `ENABLED` will do.
    templates: &'a HashMap<DefinitionId, Expr>,
    /// Whether the definition at hand is such a one.
    is_template: bool,
    /// Whether the action primes one of `substituted`. If not, plain `ENABLED` means the same.
    is_needed: bool,
    nodes: usize,
    depth: usize,
}

pub fn translate(resolver: &mut Resolver) {
    let (mut levels, mut templates) = (Levels::default(), HashMap::new());
    for index in 0..resolver.model.definitions.len() {
        let id = DefinitionId(index as u32);
        let substituted = resolver.instantiated.get(&id).and_then(|instance| resolver.substituted.get(instance));
        let Some(substituted) = substituted else { continue };
        let (model, levels) = (&mut resolver.model, &mut levels);
        let (parameters, body) = (model[id].parameters.clone(), model[id].body.clone());
        let mut asks = |part: &Expr| match part.kind {
            Kind::Call(id, _) => templates.contains_key(&id),
            _ => matches!(part.kind, Kind::Enabled(_) | Kind::Temporal(..)),
        };
        if body.contains(&mut asks) {
            let (is_template, is_needed, nodes, depth) = (false, false, 0, 0);
            let mut translator = Translator {
                model,
                levels,
                substituted,
                parameters,
                templates: &templates,
                is_template,
                is_needed,
                nodes,
                depth,
            };
            let translated = translator.within(&body, &Environment::default());
            if translator.is_template {
                templates.insert(id, body);
            }
            resolver.model.definitions[index].body = translated;
        }
    }
}

impl Translator<'_> {
    /// `expr` with each `ENABLED` in it replaced.
    fn within(&mut self, expr: &Expr, environment: &Environment) -> Expr {
        if let Some(body) = self.inlined(expr, environment) {
            return crate::with_stack(|| self.within(&body, environment));
        }
        let environment = match &expr.kind {
            Kind::Let(values, _) => self.enter_let(values, environment, |_, local| local),
            _ => environment.clone(),
        };
        let expr = crate::with_stack(|| expr.map_children(&mut |child| self.within(child, &environment)));
        let temporal = |temporal, operand| Expr::new(Kind::Temporal(temporal, vec![operand]), expr.span);
        let often = |operand| temporal(Temporal::Always, temporal(Temporal::Eventually, operand));
        let translated = match &expr.kind {
            Kind::Enabled(action) => self.enabled(action, &environment),
            Kind::Temporal(strength @ (Temporal::WeakFairness | Temporal::StrongFairness), operands) => {
                let step = Expr::new(Kind::ChangingStep(operands[0].clone(), operands[1].clone()), expr.span);
                self.enabled(&step, &environment).map(|enabled| {
                    let excuse = match strength {
                        Temporal::WeakFairness => often(enabled.negated()),
                        _ => temporal(Temporal::Eventually, temporal(Temporal::Always, enabled.negated())),
                    };
                    Expr::any([excuse, often(step)], expr.span)
                })
            }
            _ => None,
        };
        translated.unwrap_or(expr)
    }

    /// If `call` is one of a template, its body with the arguments in place.
    fn inlined(&mut self, call: &Expr, environment: &Environment) -> Option<Expr> {
        let Kind::Call(id, _) = call.kind else { return None };
        let body = self.templates.get(&id)?;
        // A recursive one would be inlined without end.
        if body.contains(
            &mut |part| matches!(part.kind, Kind::Call(other, _) if other >= id && self.templates.contains_key(&other)),
        ) {
            return None;
        }
        let (_, inside) = self.open(call, environment)?;
        self.nodes = 0;
        self.value(body, &inside, Time::Inner, &[])
    }

    /// The state predicate, unless plain `ENABLED` will do. What cannot be translated fails if it is evaluated.
    fn enabled(&mut self, action: &Expr, environment: &Environment) -> Option<Expr> {
        (self.is_needed, self.nodes) = (false, 0);
        let was_template = std::mem::take(&mut self.is_template);
        let predicate = self.step(action, environment);
        let needs_argument = self.is_template;
        self.is_template |= was_template;
        let Some(predicate) = predicate else {
            if needs_argument {
                return None;
            }
            let message = "cannot decide whether this action is enabled under the substitutions of its INSTANCE";
            return Some(Expr::fail(&self.model.symbols, message, [], action.span));
        };
        self.is_needed.then_some(predicate)
    }

    /// Runs one level of the translation, unless it has grown too large.
    fn bounded<T>(&mut self, level: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.nodes, self.depth) = (self.nodes + 1, self.depth + 1);
        let result =
            if self.nodes > MAX_NODES || self.depth > MAX_DEPTH { None } else { crate::with_stack(|| level(self)) };
        self.depth -= 1;
        result
    }

    fn slot(&mut self, expr: &Expr) -> Option<Slot> {
        match expr.kind {
            Kind::Variable(variable) => Some(Slot::Variable(variable)),
            Kind::Call(id, _) if self.substituted.contains(&id) => {
                self.is_needed = true;
                Some(Slot::Substituted(id))
            }
            _ => None,
        }
    }
}
