//! Bound names. Arguments and `LET` values stay expressions until they are used.

use std::cell::RefCell;
use std::rc::Rc;

use throng_model::{Expr, Kind, LocalId, Model, Value};

use super::Fault;
use super::symbolic::Symbolic;
use crate::logic::Term;

pub type Env = Option<Rc<Scope>>;

/// A value with the faults of its evaluation.
pub(super) type Known = (Symbolic, Vec<Fault>);

pub struct Scope {
    parent: Env,
    bindings: Vec<(LocalId, Binding)>,
}

pub(super) enum Binding {
    Value(Symbolic),
    /// An expression with its own scope, or else with the scope of the binding.
    Named(Expr, Option<Env>, RefCell<Option<Known>>),
}

/// A state predicate as the model writes it and as it was lowered.
#[derive(Clone)]
pub struct Probe {
    pub expr: Expr,
    pub(super) env: Env,
    pub formula: Term,
}

pub fn with_values(env: &Env, values: impl IntoIterator<Item = (LocalId, Symbolic)>) -> Env {
    let bindings = values.into_iter().map(|(local, value)| (local, Binding::Value(value))).collect();
    Some(Rc::new(Scope { parent: env.clone(), bindings }))
}

fn with_names<'a>(parent: &Env, names: impl Iterator<Item = (&'a LocalId, &'a Expr)>, env: Option<&Env>) -> Env {
    let binding = |(&local, expr): (&LocalId, &Expr)| (local, Binding::Named(expr.clone(), env.cloned(), None.into()));
    Some(Rc::new(Scope { parent: parent.clone(), bindings: names.map(binding).collect() }))
}

/// The binding of a name, and the scope that holds it.
pub(super) fn find(mut env: &Env, local: LocalId) -> Option<(&Binding, &Env)> {
    loop {
        let scope = env.as_ref()?;
        if let Some((_, binding)) = scope.bindings.iter().find(|(name, _)| *name == local) {
            return Some((binding, env));
        }
        env = &scope.parent;
    }
}

/// What a name, a call or a `LET` stands for.
pub fn unfold(model: &Model, expr: &Expr, env: &Env) -> Option<(Expr, Env)> {
    match &expr.kind {
        Kind::Call(id, arguments) => {
            let definition = &model[*id];
            Some((definition.body.clone(), with_names(&None, definition.parameters.iter().zip(arguments), Some(env))))
        }
        Kind::Let(values, body) => {
            Some((body.clone(), with_names(env, values.iter().map(|(local, value)| (local, value)), None)))
        }
        Kind::Local(local, arguments) => {
            let (Binding::Named(value, own, _), holder) = find(env, *local)? else { return None };
            let (mut value, mut scope) = (value.clone(), own.as_ref().unwrap_or(holder).clone());
            if arguments.is_empty() {
                return Some((value, scope));
            }
            while let Kind::Local(..) = value.kind {
                (value, scope) = unfold(model, &value, &scope)?;
            }
            let Kind::Lambda(parameters, body) = &value.kind else { return None };
            Some((body.clone(), with_names(&scope, parameters.iter().zip(arguments), Some(env))))
        }
        _ => None,
    }
}

impl Probe {
    /// The predicate with its names bound, for the reference evaluator.
    pub fn closed(&self, decode: &dyn Fn(&Symbolic) -> Option<Value>) -> Option<Expr> {
        close(&self.expr, &self.env, decode)
    }
}

fn close(expr: &Expr, env: &Env, decode: &dyn Fn(&Symbolic) -> Option<Value>) -> Option<Expr> {
    let Some(scope) = env else { return Some(expr.clone()) };
    let mut values = Vec::new();
    for (local, binding) in &scope.bindings {
        values.push(match binding {
            Binding::Value(value) => (*local, Expr::literal(decode(value)?, expr.span)),
            Binding::Named(value, None, _) => (*local, value.clone()),
            Binding::Named(value, Some(own), _) => match &value.kind {
                Kind::Lambda(names, body) => {
                    (*local, Expr::new(Kind::Lambda(names.clone(), close(body, own, decode)?), value.span))
                }
                _ => (*local, close(value, own, decode)?),
            },
        });
    }
    let inner = if values.is_empty() { expr.clone() } else { Expr::new(Kind::Let(values, expr.clone()), expr.span) };
    close(&inner, &scope.parent, decode)
}
