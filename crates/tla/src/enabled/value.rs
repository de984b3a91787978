//! Copies an expression, with a bound name in place of each primed variable.

use throng_model::{Bound, Expr, Kind, LocalId, Op, Pattern};

use super::environment::Environment;
use super::{Assigned, Translator};
use crate::level::Level;

#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Now,
    Next,
    /// Under an inner `ENABLED`, which has primed variables of its own.
    Inner,
}

impl Translator<'_> {
    pub(super) fn value(
        &mut self,
        expr: &Expr,
        environment: &Environment,
        time: Time,
        assigned: &Assigned,
    ) -> Option<Expr> {
        self.bounded(|this| {
            let time =
                if time == Time::Next && this.level(expr, environment) == Level::Constant { Time::Now } else { time };
            if let Some(slot) = (time == Time::Next).then(|| this.slot(expr)).flatten() {
                let unassigned =
                    || Expr::fail(&this.model.symbols, "this is primed before it has a value", [], expr.span);
                let local = assigned.iter().find(|(other, _)| *other == slot);
                return Some(local.map_or_else(unassigned, |&(_, local)| Expr::local(local, expr.span)));
            }
            match (&expr.kind, time) {
                (Kind::Prime(operand), Time::Now) if this.opened(operand, environment).is_none() => None,
                (Kind::Prime(operand), Time::Now) => this.value(operand, environment, Time::Next, assigned),
                (Kind::Unchanged(operand), Time::Now) => this.is_unchanged(operand, environment, assigned),
                (Kind::StepOrStutter(..) | Kind::ChangingStep(..), Time::Now) => {
                    this.value(&without_subscript(expr), environment, time, assigned)
                }
                (Kind::Compose(..), Time::Now) | (Kind::Enabled(_), Time::Next) => None,
                (Kind::Enabled(_), _) => this.copy(expr, environment, Time::Inner, assigned),
                (Kind::Let(values, body), _) => {
                    this.let_in(values, environment, assigned, |this, inside| this.value(body, inside, time, assigned))
                }
                _ if this.must_open(expr, environment, time) => {
                    let (body, inside) = this.open(expr, environment)?;
                    this.value(&body, &inside, time, assigned)
                }
                _ => this.copy(expr, environment, time, assigned),
            }
        })
    }

    pub(super) fn is_unchanged(&mut self, expr: &Expr, environment: &Environment, assigned: &Assigned) -> Option<Expr> {
        let next = self.value(expr, environment, Time::Next, assigned)?;
        Some(next.binary(Op::Equal, self.value(expr, environment, Time::Now, assigned)?))
    }

    fn must_open(&mut self, expr: &Expr, environment: &Environment, time: Time) -> bool {
        let level = match &expr.kind {
            Kind::Call(id, _) => self.levels.of_definition(self.model, *id),
            Kind::Local(local, _) => match environment.find(*local) {
                Some((binding, _)) if binding.renamed.is_none() => return true,
                found => found.map_or(Level::Constant, |(binding, _)| binding.level),
            },
            _ => return false,
        };
        matches!((time, level), (Time::Now, Level::Action) | (Time::Next, Level::State | Level::Action))
    }

    pub(super) fn let_in(
        &mut self,
        values: &[(LocalId, Expr)],
        environment: &Environment,
        assigned: &Assigned,
        body: impl FnOnce(&mut Self, &Environment) -> Option<Expr>,
    ) -> Option<Expr> {
        let inside = self.enter_let(values, environment, Self::fresh);
        let mut kept = Vec::new();
        for (local, value) in values.iter().filter(|(local, _)| inside.renamed(*local) != *local) {
            kept.push((inside.renamed(*local), self.value(value, &inside, Time::Now, assigned)?));
        }
        let body = body(self, &inside)?;
        Some(if kept.is_empty() { body } else { Expr::new(Kind::Let(kept, body.clone()), body.span) })
    }

    fn copy(&mut self, expr: &Expr, environment: &Environment, time: Time, assigned: &Assigned) -> Option<Expr> {
        self.with_fresh_names(expr, environment, |this, child, inside| this.value(child, inside, time, assigned))
    }

    /// The same node, binding fresh names, with children that `translate` makes.
    pub(super) fn with_fresh_names(
        &mut self,
        expr: &Expr,
        environment: &Environment,
        mut translate: impl FnMut(&mut Self, &Expr, &Environment) -> Option<Expr>,
    ) -> Option<Expr> {
        let inside = self.rename(bound_names(&mut expr.kind.clone()).into_iter().map(|local| *local), environment);
        let mut is_complete = true;
        let copy = expr.map_children(&mut |child| {
            translate(self, child, &inside).unwrap_or_else(|| {
                is_complete = false;
                child.clone()
            })
        });
        let mut kind = copy.kind.clone();
        bound_names(&mut kind).into_iter().for_each(|local| *local = inside.renamed(*local));
        if let Kind::Local(local, _) = &mut kind {
            *local = inside.renamed(*local);
        }
        is_complete.then(|| Expr::new(kind, expr.span))
    }
}

/// `[A]_v` or `<<A>>_v`, spelt out.
pub fn without_subscript(expr: &Expr) -> Expr {
    let unchanged = |subscript: &Expr| Expr::new(Kind::Unchanged(subscript.clone()), subscript.span);
    match &expr.kind {
        Kind::StepOrStutter(action, subscript) => Expr::any([action.clone(), unchanged(subscript)], expr.span),
        Kind::ChangingStep(action, subscript) => Expr::all([action.clone(), unchanged(subscript).negated()], expr.span),
        _ => expr.clone(),
    }
}

fn bound_names(kind: &mut Kind) -> Vec<&mut LocalId> {
    fn of_bounds(bounds: &mut [Bound]) -> impl Iterator<Item = &mut LocalId> {
        bounds.iter_mut().flat_map(|bound| match &mut bound.pattern {
            Pattern::Name(local) => std::slice::from_mut(local),
            Pattern::Tuple(locals) => locals,
        })
    }
    match kind {
        Kind::Lambda(parameters, _) => parameters.iter_mut().collect(),
        Kind::Bind(_, bounds, _) => of_bounds(bounds).collect(),
        Kind::RecursiveFunction(function, bounds, _) => of_bounds(bounds).chain([function]).collect(),
        Kind::Except(_, updates) => updates.iter_mut().map(|update| &mut update.old).collect(),
        _ => Vec::new(),
    }
}
