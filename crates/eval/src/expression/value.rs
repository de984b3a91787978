//! The value of an expression.

use std::borrow::Cow;

use smallvec::SmallVec;
use throng_model::{Expr, Kind, Native, Op, Update, Value};

use super::cache::Cache;
use super::env::{Binding, Thunk};
use super::{Env, Evaluator};
use crate::error::{Fault, Result};
use crate::values::{Access, apply, contains, equal, function_on, index, settle};
use crate::{At, Operand, natives};

impl Evaluator<'_> {
    #[inline]
    pub fn value(&self, expr: &Expr, env: &Env) -> Result<Value> {
        self.operand(expr, env).map(Cow::into_owned)
    }

    /// The value, which is not copied if it is already stored somewhere. Most work is on such leaves.
    #[inline]
    pub(super) fn operand<'v>(&'v self, expr: &'v Expr, env: &'v Env<'v>) -> Result<Cow<'v, Value>> {
        match self.leaf(expr, env) {
            Some(value) => Ok(Cow::Borrowed(value)),
            None => self.inner_node(expr, env).map(Cow::Owned),
        }
    }

    #[inline]
    pub(super) fn leaf<'v>(&'v self, expr: &'v Expr, env: &'v Env<'v>) -> Option<&'v Value> {
        match &expr.kind {
            Kind::Literal(value) => Some(value),
            Kind::Variable(variable) => self.stored(*variable),
            Kind::Local(local, _) => match env.find(*local) {
                Ok(Binding::Value(value)) => Some(value),
                _ => None,
            },
            Kind::Parameter(_) | Kind::Call(..) => self.constant(expr)?.known(),
            _ => None,
        }
    }

    #[inline(never)]
    fn inner_node(&self, expr: &Expr, env: &Env) -> Result<Value> {
        self.within(expr, env, || self.compound(expr, env))
    }

    pub fn truth(&self, expr: &Expr, env: &Env) -> Result<bool> {
        self.operand(expr, env)?.bool().map_err(|fault| self.place(fault, expr, env))
    }

    /// The value in the form that is stored.
    pub(super) fn settled(&self, expr: &Expr, env: &Env) -> Result<Value> {
        settle(self.value(expr, env)?).map_err(|fault| self.place(fault, expr, env))
    }

    /// Each arm that needs room on the stack is a function of its own, since recursion passes through here.
    fn compound(&self, expr: &Expr, env: &Env) -> Result<Value> {
        let truth = match &expr.kind {
            Kind::Literal(value) => return Ok(value.clone()),
            Kind::Variable(variable) => return self.variable(*variable),
            Kind::Parameter(_)
            | Kind::Call(..)
            | Kind::Local(..)
            | Kind::Let(..)
            | Kind::Action(..)
            | Kind::Lambda(..) => {
                return self.named(expr, env);
            }
            Kind::If(condition, then, otherwise) => {
                return self.value(if self.truth(condition, env)? { then } else { otherwise }, env);
            }
            Kind::Case(..) => return self.named(expr, env),
            Kind::Op(op, operands) => return self.operation(*op, operands, env),
            Kind::Native(native, operands) => return self.native(*native, operands, env, Vec::new()),
            Kind::Bind(binder, bounds, body) => return self.binder(*binder, bounds, body, env),
            Kind::RecursiveFunction(..) => return self.whole_function(Thunk { expr, env, cache: &Cache::default() }),
            Kind::Except(function, updates) => return self.except(function, updates, env),
            Kind::Prime(inner) => return self.in_next(|next| next.value(inner, env)),

            Kind::And(all) => !self.any_is(false, all, env)?,
            Kind::Or(all) => self.any_is(true, all, env)?,
            Kind::Implies(premise, conclusion) => !self.truth(premise, env)? || self.truth(conclusion, env)?,
            Kind::Unchanged(inner) => self.is_unchanged(inner, env)?,
            Kind::Enabled(action) => self.is_enabled(action, env)?,
            Kind::Compose(first, second) => self.composition_holds(first, second, env)?,
            Kind::StepOrStutter(action, subscript) => self.truth(action, env)? || self.is_unchanged(subscript, env)?,
            Kind::ChangingStep(action, subscript) => self.truth(action, env)? && !self.is_unchanged(subscript, env)?,
            Kind::Relation(_, body) => self.truth(body, env)?,
            Kind::Temporal(..) => return Err(Fault::new("a temporal formula has no value in a single state or step")),
        };
        Ok(Value::Bool(truth))
    }

    fn any_is(&self, wanted: bool, all: &[Expr], env: &Env) -> Result<bool> {
        for expr in all {
            if self.truth(expr, env)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(never)]
    fn named(&self, expr: &Expr, env: &Env) -> Result<Value> {
        if let Some(constant) = self.constant(expr) {
            return self.constant_value(constant, expr, env);
        }
        match self.with_thunk(expr, env, |thunk| self.force(thunk))? {
            Some(value) => Ok(value),
            None => self.expand(expr, env),
        }
    }

    #[inline(never)]
    fn operation(&self, op: Op, operands: &[Expr], env: &Env) -> Result<Value> {
        let symbols = &self.model().symbols;
        match (op, operands) {
            (Op::Apply, [function, key]) => match self.leaf(function, env) {
                Some(function) => index(function, &*self.operand(key, env)?).cloned(),
                None => self.point(function, env, &self.settled(key, env)?),
            },
            (Op::Equal, [a, b]) => equal(&*self.operand(a, env)?, &*self.operand(b, env)?).map(Value::Bool),
            (Op::In, [value, set]) => self.is_member(&*self.operand(value, env)?, set, env).map(Value::Bool),
            (Op::Domain, [function]) => self.domain(function, env),
            (Op::SubsetEq | Op::Intersection | Op::Difference, [left, set]) => self.test_against(op, left, set, env),
            (_, [a]) => apply(op, std::slice::from_ref(&*self.operand(a, env)?), symbols),
            (_, [a, b]) => apply(op, &[self.value(a, env)?, self.value(b, env)?], symbols),
            _ => apply(
                op,
                &operands.iter().map(|operand| self.value(operand, env)).collect::<Result<Vec<_>>>()?,
                symbols,
            ),
        }
    }

    /// Adds the `pending` operands to those that are `ready`, and calls the native.
    #[inline(never)]
    fn native(&self, native: Native, pending: &[Expr], env: &Env, ready: Vec<Operand>) -> Result<Value> {
        let mut ready = ready;
        for (at, operand) in pending.iter().enumerate() {
            let operator = self.operator(operand, env)?;
            if operator.is_none() && !(native == Native::AssertError && ready.len() == 1) {
                ready.push(Operand::Value(self.value(operand, env)?));
                continue;
            }
            let mut call = |values: &[Value]| match operator {
                Some(operator) if operator.names.len() == values.len() => {
                    let env = Env::Values { names: operator.names, values, outer: operator.env };
                    self.run.round(self.value(operator.body, &env)?)
                }
                Some(_) => {
                    Err(Fault::new(format!("`{}` needs an operator of {} arguments", native.name(), values.len())))
                }
                None => self.value(operand, env),
            };
            let shortened = ready.into_iter().map(Operand::shorten);
            return self.native(
                native,
                &pending[at + 1..],
                env,
                shortened.chain([Operand::Operator(&mut call)]).collect(),
            );
        }
        let at = At {
            state: self.current.whole(),
            next: self.next.whole(),
            level: self.run.at.level + u64::from(self.primed),
        };
        if self.run.repeating.get() {
            return natives::repeat(self.run.instance, native, &mut ready, at);
        }
        self.run.instance.native(native, &mut ready, at)
    }

    #[inline(never)]
    fn except(&self, function: &Expr, updates: &[Update], env: &Env) -> Result<Value> {
        updates.iter().try_fold(self.value(function, env)?, |old, update| {
            self.update(&old, &self.path(update, env)?, update, env)
        })
    }

    fn path(&self, update: &Update, env: &Env) -> Result<SmallVec<[Value; 2]>> {
        update.path.iter().map(|key| self.settled(key, env)).collect()
    }

    /// `old` with the part at `path` replaced.
    fn update(&self, old: &Value, path: &[Value], update: &Update, env: &Env) -> Result<Value> {
        let [key, deeper @ ..] = path else { return self.settled(&update.value, &env.with(&update.old, old)) };
        let function = old.function()?;
        let Some(at) = function.position(key) else {
            // A key of another kind than the domain's members is an error.
            return contains(&Value::Set(function.domain.clone()), key).map(|_| old.clone());
        };
        let new = self.update(&function.values[at], deeper, update, env)?;
        let mut values = function.values.clone();
        values[at] = new;
        Ok(function_on(function.domain.clone(), values))
    }

    /// Stops at the first component of a tuple that changes, so the others need no next value.
    pub(super) fn is_unchanged(&self, expr: &Expr, env: &Env) -> Result<bool> {
        self.within(expr, env, || {
            if let Kind::Op(Op::Tuple, components) = &expr.kind {
                return components
                    .iter()
                    .try_fold(true, |same, component| Ok(same && self.is_unchanged(component, env)?));
            }
            match self.unfold(expr, env, |inner, env| self.is_unchanged(inner, env))? {
                Some(same) => Ok(same),
                None => equal(&self.value(expr, env)?, &self.in_next(|next| next.value(expr, env))?),
            }
        })
    }
}
