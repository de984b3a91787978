//! What the bound names stand for.

use throng_model::{Expr, Kind, LocalId, Pattern, Value};

use super::cache::Cache;
use crate::error::{Fault, Result};

/// The innermost group of bound names, linked to those around it.
pub enum Env<'a> {
    Empty,
    Values {
        names: &'a [LocalId],
        values: &'a [Value],
        outer: &'a Env<'a>,
    },
    Let {
        values: &'a [(LocalId, Expr)],
        caches: &'a [Cache],
        outer: &'a Env<'a>,
    },
    /// A recursive function, seen from its own body.
    Function {
        name: LocalId,
        function: &'a Expr,
        cache: &'a Cache,
        outer: &'a Env<'a>,
    },
    /// An operator's parameters. `site` is the call, and `caller` the environment of its arguments.
    Call {
        site: &'a Expr,
        names: &'a [LocalId],
        arguments: &'a [Binding<'a>],
        caller: &'a Env<'a>,
        outer: &'a Env<'a>,
    },
}

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Value(&'a Value),
    Deferred(Thunk<'a>),
}

/// An expression that is evaluated where it is used.
#[derive(Clone, Copy)]
pub struct Thunk<'a> {
    pub expr: &'a Expr,
    pub env: &'a Env<'a>,
    pub cache: &'a Cache,
}

impl<'a> Env<'a> {
    pub fn find(&'a self, local: LocalId) -> Result<Binding<'a>> {
        let position = |names: &[LocalId]| names.iter().position(|&name| name == local);
        let deferred = |expr, env, cache| Ok(Binding::Deferred(Thunk { expr, env, cache }));
        let mut env = self;
        loop {
            env = match *env {
                Env::Empty => return Err(Fault::new("this name is used outside its scope")),
                Env::Values { names, values, outer } => match position(names) {
                    Some(at) => return Ok(Binding::Value(&values[at])),
                    None => outer,
                },
                Env::Let { values, caches, outer } => match values.iter().position(|(name, _)| *name == local) {
                    Some(at) => return deferred(&values[at].1, env, &caches[at]),
                    None => outer,
                },
                Env::Function { name, function, cache, outer } if name == local => {
                    return deferred(function, outer, cache);
                }
                Env::Function { outer, .. } => outer,
                Env::Call { names, arguments, outer, .. } => match position(names) {
                    Some(at) => return Ok(arguments[at]),
                    None => outer,
                },
            };
        }
    }

    /// What an argument stands for. A name that is only passed on keeps its value or cache.
    pub fn pass(&'a self, argument: &'a Expr, cache: &'a Cache) -> Binding<'a> {
        let passed_on = match &argument.kind {
            Kind::Literal(value) => Some(Binding::Value(value)),
            Kind::Local(local, none) if none.is_empty() => self.find(*local).ok(),
            _ => None,
        };
        passed_on.unwrap_or(Binding::Deferred(Thunk { expr: argument, env: self, cache }))
    }

    /// Whether `expr` is a name that was bound since the last call, or by it, and not by `LET`.
    pub fn binds(&self, expr: &Expr) -> bool {
        let Kind::Local(local, _) = &expr.kind else { return false };
        match self {
            Env::Empty => false,
            Env::Call { names, .. } => names.contains(local),
            Env::Values { names, outer, .. } => names.contains(local) || outer.binds(expr),
            Env::Let { outer, .. } | Env::Function { outer, .. } => outer.binds(expr),
        }
    }

    pub fn with(&'a self, name: &'a LocalId, value: &'a Value) -> Env<'a> {
        Env::Values { names: std::slice::from_ref(name), values: std::slice::from_ref(value), outer: self }
    }

    pub fn bind(&'a self, pattern: &'a Pattern, value: &'a Value) -> Result<Env<'a>> {
        match pattern {
            Pattern::Name(name) => Ok(self.with(name, value)),
            Pattern::Tuple(names) => Ok(Env::Values { names, values: components(value, names.len())?, outer: self }),
        }
    }
}

pub fn components(tuple: &Value, count: usize) -> Result<&[Value]> {
    match tuple {
        Value::Function(tuple) if tuple.values.len() == count && tuple.is_sequence() => Ok(&tuple.values),
        _ => Err(Fault::expected(&format!("a tuple of {count}"), tuple)),
    }
}
