//! Going from a name, call or choice to the expression that it stands for.

use smallvec::SmallVec;
use throng_model::{Expr, Kind, LocalId, Value};

use super::cache::Cache;
use super::env::{Binding, Thunk};
use super::{Env, Evaluator};
use crate::error::{Fault, Result};

/// The largest lazy set to go through for an argument of which only a part is needed.
const PATIENCE: u64 = 1 << 8;

/// An operator with parameters, and the environment of its body.
#[derive(Clone, Copy)]
pub struct Operator<'a> {
    pub names: &'a [LocalId],
    pub body: &'a Expr,
    pub env: &'a Env<'a>,
}

impl<'a> Evaluator<'a> {
    /// Runs `then` on what a name, call or `LET` stands for. `None` if `expr` is something else.
    #[inline]
    pub(super) fn unfold<T>(
        &self,
        expr: &Expr,
        env: &Env,
        then: impl FnOnce(&Expr, &Env) -> Result<T>,
    ) -> Result<Option<T>> {
        let (operator, arguments) = match &expr.kind {
            Kind::Call(id, arguments) => {
                let definition = &self.model()[*id];
                (Operator { names: &definition.parameters, body: &definition.body, env: &Env::Empty }, arguments)
            }
            Kind::Local(local, arguments) => match env.find(*local)? {
                Binding::Value(_) => return Ok(None),
                Binding::Deferred(thunk) if arguments.is_empty() => return then(thunk.expr, thunk.env).map(Some),
                Binding::Deferred(thunk) => match self.operator(thunk.expr, thunk.env)? {
                    Some(operator) => (operator, arguments),
                    None => return Err(Fault::new("this name takes no arguments")),
                },
            },
            Kind::Let(values, body) => {
                return then(body, &Env::Let { values, caches: &Cache::many(values.len()), outer: env }).map(Some);
            }
            Kind::Parameter(id) => {
                return self.model()[*id].value.as_ref().map(|value| then(value, &Env::Empty)).transpose();
            }
            Kind::Lambda(names, body) if names.is_empty() => return then(body, env).map(Some),
            Kind::Action(_, _, body) => return then(body, env).map(Some),
            _ => return Ok(None),
        };
        let Operator { names, body, env: outer } = operator;
        if names.len() != arguments.len() {
            return Err(Fault::new(format!("this operator takes {} arguments, not {}", names.len(), arguments.len())));
        }
        let caches = Cache::many(names.len());
        let arguments = arguments.iter().zip(&caches).map(|(argument, cache)| env.pass(argument, cache));
        let arguments = &arguments.collect::<SmallVec<[_; 4]>>();
        then(body, &Env::Call { site: expr, names, arguments, caller: env, outer }).map(Some)
    }

    /// Like `unfold`, and also takes the branch of an `IF` or `CASE`.
    pub(super) fn descend<T>(
        &self,
        expr: &Expr,
        env: &Env,
        then: impl FnOnce(&Expr, &Env) -> Result<T>,
    ) -> Result<Option<T>> {
        match self.branch(expr, env)? {
            Some(branch) => then(branch, env).map(Some),
            None => self.unfold(expr, env, then),
        }
    }

    /// The branch that an `IF` or `CASE` takes.
    pub(super) fn branch<'e>(&self, expr: &'e Expr, env: &Env) -> Result<Option<&'e Expr>> {
        match &expr.kind {
            Kind::If(condition, then, otherwise) => {
                Ok(Some(if self.truth(condition, env)? { then } else { otherwise }))
            }
            Kind::Case(arms, default) => {
                for (condition, branch) in arms {
                    if self.truth(condition, env)? {
                        return Ok(Some(branch));
                    }
                }
                default.as_ref().map(Some).ok_or_else(|| Fault::new("no arm of this CASE applies, and it has no OTHER"))
            }
            _ => Ok(None),
        }
    }

    /// The operator that an argument stands for, if it is one that takes arguments.
    pub(super) fn operator<'e>(&self, mut expr: &'e Expr, mut env: &'e Env<'e>) -> Result<Option<Operator<'e>>>
    where
        'a: 'e,
    {
        // A name that is defined as itself leads nowhere.
        for _ in 0..super::MAX_DEPTH {
            (expr, env) = match &expr.kind {
                Kind::Lambda(names, body) if !names.is_empty() => return Ok(Some(Operator { names, body, env })),
                Kind::Call(id, none) if none.is_empty() && !self.model()[*id].parameters.is_empty() => {
                    let definition = &self.model()[*id];
                    return Ok(Some(Operator {
                        names: &definition.parameters,
                        body: &definition.body,
                        env: &Env::Empty,
                    }));
                }
                Kind::Local(local, none) if none.is_empty() => match env.find(*local)? {
                    Binding::Deferred(thunk) => (thunk.expr, thunk.env),
                    Binding::Value(_) => break,
                },
                _ => break,
            };
        }
        Ok(None)
    }

    /// The value of what `expr` stands for, without looking in its cache.
    pub(super) fn expand(&self, expr: &Expr, env: &Env) -> Result<Value> {
        self.descend(expr, env, |body, env| self.value(body, env))?.ok_or_else(|| Fault::new("this has no value"))
    }

    /// Runs `then` on the thunk of an argument, `LET` name or definition without parameters or effects.
    pub(super) fn with_thunk<T>(
        &self,
        expr: &Expr,
        env: &Env,
        then: impl FnOnce(Thunk) -> Result<T>,
    ) -> Result<Option<T>> {
        match &expr.kind {
            Kind::Local(local, none) if none.is_empty() => match env.find(*local)? {
                Binding::Deferred(thunk) => then(thunk).map(Some),
                Binding::Value(_) => Ok(None),
            },
            Kind::Call(id, none) if none.is_empty() && !self.traits(*id).effect => {
                let address = self.model()[*id].body.address();
                let cache = &self.run.definitions.borrow_mut().entry(address).or_default().clone();
                self.unfold(expr, env, |expr, env| then(Thunk { expr, env, cache }))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn force(&self, thunk: Thunk) -> Result<Value> {
        self.remember(&thunk.cache.whole, || match thunk.expr.kind {
            Kind::RecursiveFunction(..) => self.within(thunk.expr, thunk.env, || self.whole_function(thunk)),
            _ => self.value(thunk.expr, thunk.env),
        })
    }

    /// The value of a name, if it is known or cheap to find. Otherwise the caller should follow its expression.
    pub(super) fn handy(&self, expr: &Expr, env: &Env) -> Result<Option<Value>> {
        if let Some(constant) = self.constant(expr) {
            return self.handy_constant(constant, expr, env);
        }
        if let Kind::Local(local, _) = expr.kind
            && let Binding::Value(value) = env.find(local)?
        {
            return Ok(Some(value.clone()));
        }
        Ok(self.with_thunk(expr, env, |thunk| self.handy_thunk(thunk))?.flatten())
    }

    /// The value of `expr`, if it is cheap to find.
    pub(super) fn attempt_value(&self, expr: &Expr, env: &Env) -> Result<Option<Value>> {
        self.attempt(PATIENCE, || self.value(expr, env))
    }

    fn handy_thunk(&self, thunk: Thunk) -> Result<Option<Value>> {
        let known = self.recall(&thunk.cache.whole);
        if known.is_some() || thunk.cache.unwieldy.get() || matches!(thunk.expr.kind, Kind::RecursiveFunction(..)) {
            return Ok(known);
        }
        // Another name may stand for a recursive function, even for the one that is being evaluated.
        let value = match &thunk.expr.kind {
            Kind::Local(_, none) | Kind::Call(_, none) if none.is_empty() => {
                let (value, reads) =
                    self.run.watch(|| self.within(thunk.expr, thunk.env, || self.handy(thunk.expr, thunk.env)));
                let noted = |value| self.remember(&thunk.cache.whole, || Ok(value).inspect(|_| self.run.note(reads)));
                value?.map(noted).transpose()?
            }
            _ => self.attempt(PATIENCE, || self.force(thunk))?,
        };
        thunk.cache.unwieldy.set(value.is_none());
        Ok(value)
    }
}
