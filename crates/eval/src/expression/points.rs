//! Applying a function at one point without building it, as recursion and infinite domains need.

use throng_model::{Binder, Bound, Expr, Kind, Op, Update, Value};

use super::binders::{domain_of, split_key, with_key};
use super::cache::Cache;
use super::env::Thunk;
use super::{Env, Evaluator};
use crate::error::{Brief, Fault, Result};
use crate::values::{Access, contains, function_on, index, outside_domain};

type Then<'t, T> = &'t mut dyn FnMut(&Expr, &Env) -> Result<T>;

impl Evaluator<'_> {
    /// `function[key]`, for a settled key.
    #[inline(never)]
    pub(super) fn point(&self, function: &Expr, env: &Env, key: &Value) -> Result<Value> {
        match &function.kind {
            Kind::Variable(_) | Kind::Literal(_) => index(&*self.operand(function, env)?, key).cloned(),
            Kind::Prime(inner) => self.in_next(|next| next.deeper(|| next.point(inner, env, key))),
            Kind::Op(..) | Kind::Native(..) | Kind::Except(..) => match self.value(function, env) {
                Ok(whole) => index(&whole, key).cloned(),
                Err(fault) => {
                    fault.retry(|| self.with_part_of(function, env, key, &mut |part, env| self.settled(part, env)))
                }
            },
            _ => match self.handy(function, env)? {
                Some(whole) => index(&whole, key).cloned(),
                None => self.deeper(|| self.computed_point(function, env, key)),
            },
        }
    }

    fn computed_point(&self, function: &Expr, env: &Env, key: &Value) -> Result<Value> {
        if constructor(function).is_some() {
            return self.thunk_point(Thunk { expr: function, env, cache: &Cache::default() }, key);
        }
        let remembered = |thunk: Thunk| self.remember_point(thunk.cache, key, || self.thunk_point(thunk, key));
        if let Some(value) = self.with_thunk(function, env, remembered)? {
            return Ok(value);
        }
        match self.descend(function, env, |inner, env| self.point(inner, env, key))? {
            Some(value) => Ok(value),
            None => index(&self.value(function, env)?, key).cloned(),
        }
    }

    fn thunk_point(&self, thunk: Thunk, key: &Value) -> Result<Value> {
        let Some((bounds, _)) = constructor(thunk.expr) else { return self.point(thunk.expr, thunk.env, key) };
        self.check_key(bounds, thunk, key)?;
        enter_point(thunk, key, &mut |body, env| self.settled(body, env))
    }

    fn check_key(&self, bounds: &[Bound], function: Thunk, key: &Value) -> Result<()> {
        let Thunk { env, cache, .. } = function;
        match self.remember(&cache.parts().domain, || self.keys(bounds, env)) {
            Ok(domain) if contains(&domain, key)? => Ok(()),
            Ok(domain) => Err(outside_domain(key, format_args!("this function, {}", Brief(&domain)))),
            Err(fault) => fault.retry(|| {
                for (bound, part) in bounds.iter().zip(split_key(bounds, key)?) {
                    if !self.is_member(part, domain_of(bound)?, env)? {
                        return Err(outside_domain(key, "this function"));
                    }
                }
                Ok(Some(()))
            }),
        }
    }

    /// All the points of a function that may refer to itself.
    #[inline(never)]
    pub(super) fn whole_function(&self, function: Thunk) -> Result<Value> {
        let Some((bounds, _)) = constructor(function.expr) else { return self.value(function.expr, function.env) };
        let domain = self.listed_domain(bounds, function.env)?;
        let compute = |key| enter_point(function, key, &mut |body, env| self.settled(body, env));
        let values = domain.iter().map(|key| self.remember_point(function.cache, key, || compute(key)));
        let values = values.collect::<Result<_>>()?;
        Ok(function_on(domain, values))
    }

    #[inline(never)]
    pub(super) fn domain(&self, function: &Expr, env: &Env) -> Result<Value> {
        let of = |whole: Value| Ok(Value::Set(whole.function()?.domain.clone()));
        if let Some(whole) = self.handy(function, env)? {
            return of(whole);
        }
        if let Some((bounds, _)) = constructor(function) {
            return self.keys(bounds, env);
        }
        if let Some(domain) = self.descend(function, env, |inner, env| self.deeper(|| self.domain(inner, env)))? {
            return Ok(domain);
        }
        self.value(function, env).and_then(of).or_else(|fault| {
            fault.retry(|| match &function.kind {
                Kind::Except(base, _) => self.domain(base, env).map(Some),
                _ => self.enter_application(function, env, &mut |part, env| self.domain(part, env)),
            })
        })
    }

    /// If `expr` applies a function, record or tuple, runs `then` on the expression of the part that it selects.
    pub(super) fn enter_application<T>(&self, expr: &Expr, env: &Env, then: Then<T>) -> Result<Option<T>> {
        let Kind::Op(Op::Apply, operands) = &expr.kind else { return Ok(None) };
        self.with_part_of(&operands[0], env, &self.settled(&operands[1], env)?, then)
    }

    fn with_part_of<T>(&self, whole: &Expr, env: &Env, key: &Value, then: Then<T>) -> Result<Option<T>> {
        let mut result = None;
        self.enter_part(whole, env, key, &mut |part, env| {
            result = Some(then(part, env)?);
            Ok(())
        })?;
        Ok(result)
    }

    fn enter_part(&self, whole: &Expr, env: &Env, key: &Value, then: Then<()>) -> Result<()> {
        let mut enter = |function: Thunk| match constructor(function.expr) {
            Some((bounds, _)) => self.check_key(bounds, function, key).and_then(|()| enter_point(function, key, then)),
            None => self.deeper(|| self.enter_part(function.expr, function.env, key, then)),
        };
        if constructor(whole).is_some() {
            return enter(Thunk { expr: whole, env, cache: &Cache::default() });
        }
        if self.with_thunk(whole, env, enter)?.is_some() {
            return Ok(());
        }
        let mut go_on = |inner: &Expr, env: &Env| self.deeper(|| self.enter_part(inner, env, key, then));
        let part = match (&whole.kind, key) {
            (Kind::Op(Op::Record, fields), _) => {
                fields.chunks_exact(2).find(|field| field[0].as_literal() == Some(key)).map(|field| &field[1])
            }
            (Kind::Op(Op::Tuple, items), Value::Int(place @ 1..)) => items.get(*place as usize - 1),
            (Kind::Op(Op::Apply, _), _) => return self.enter_application(whole, env, &mut go_on).map(drop),
            (Kind::Except(base, updates), _) => {
                return self.deeper(|| self.enter_update(base, updates, env, key, then));
            }
            _ if self.descend(whole, env, go_on)?.is_some() => return Ok(()),
            _ => None,
        };
        match part {
            Some(part) => then(part, env),
            None => then(&Expr::literal(index(&self.value(whole, env)?, key)?.clone(), whole.span), env),
        }
    }

    /// `[f EXCEPT ![key][j] = e][key]` is `[f[key] EXCEPT ![j] = e]`.
    fn enter_update(&self, base: &Expr, updates: &[Update], env: &Env, key: &Value, then: Then<()>) -> Result<()> {
        let [earlier @ .., last] = updates else { return self.enter_part(base, env, key, then) };
        let (before, span) = (Expr::new(Kind::Except(base.clone(), earlier.to_vec()), base.span), base.span);
        if self.settled(&last.path[0], env)? != *key || !contains(&self.domain(base, env)?, key)? {
            return self.enter_part(&before, env, key, then);
        }
        let old = before.binary(Op::Apply, Expr::literal(key.clone(), span));
        let new = match &last.path[1..] {
            [] => Kind::Let(vec![(last.old, old)], last.value.clone()),
            deeper => Kind::Except(old, vec![Update { path: deeper.to_vec(), ..last.clone() }]),
        };
        then(&Expr::new(new, span), env)
    }
}

/// The bounds and body of a function that is written as such.
fn constructor(expr: &Expr) -> Option<(&[Bound], &Expr)> {
    match &expr.kind {
        Kind::Bind(Binder::Function, bounds, body) | Kind::RecursiveFunction(_, bounds, body) => Some((bounds, body)),
        _ => None,
    }
}

/// Runs `then` on a function's body at `key`. A recursive function's calls of itself share its cache.
fn enter_point<T>(function: Thunk, key: &Value, then: Then<T>) -> Result<T> {
    let Thunk { expr, env, cache } = function;
    let Some((bounds, body)) = constructor(expr) else { return Err(Fault::new("this is not a function")) };
    let scope = match expr.kind {
        Kind::RecursiveFunction(name, ..) => &Env::Function { name, function: expr, cache, outer: env },
        _ => env,
    };
    with_key(bounds, key, scope, &mut |env| then(body, env))
}
