//! Follows an action's conjuncts in order, as generating a step does.

use throng_model::{Binder, Expr, Kind, Name, Op, Span};

use super::environment::{Closure, Environment};
use super::value::{Time, without_subscript};
use super::{Assigned, Slot, Translator};
use crate::level::Level;

/// The conjuncts that are still to come.
enum Rest<'a> {
    Nothing,
    Conjuncts(&'a [Expr], &'a Environment, &'a Rest<'a>),
    Unchanged(&'a [Closure], &'a Rest<'a>),
    /// One of these must change.
    Changed(&'a [Closure], &'a Rest<'a>),
}

impl Translator<'_> {
    /// The state predicate that says that `action` has a step.
    pub(super) fn step(&mut self, action: &Expr, environment: &Environment) -> Option<Expr> {
        self.action(action, environment, &Rest::Nothing, &[])
    }

    fn proceed(&mut self, rest: &Rest, assigned: &Assigned) -> Option<Expr> {
        self.bounded(|this| match *rest {
            Rest::Nothing => Some(Expr::bool(true, Span::NONE)),
            Rest::Conjuncts([], _, rest) | Rest::Unchanged([], rest) => this.proceed(rest, assigned),
            Rest::Conjuncts([first, others @ ..], environment, rest) => {
                this.action(first, environment, &Rest::Conjuncts(others, environment, rest), assigned)
            }
            Rest::Unchanged([(part, environment), others @ ..], rest) => {
                let rest = Rest::Unchanged(others, rest);
                match this.unassigned(part, assigned) {
                    Some(slot) => {
                        let now = this.value(part, environment, Time::Now, assigned)?;
                        this.assign(slot, Op::Equal, now, &rest, assigned)
                    }
                    None => this
                        .is_unchanged(part, environment, assigned)
                        .and_then(|test| this.guard(test, &rest, assigned)),
                }
            }
            // A variable that the action leaves open can change.
            Rest::Changed(parts, rest) if parts.iter().any(|(part, _)| this.unassigned(part, assigned).is_some()) => {
                this.proceed(rest, assigned)
            }
            Rest::Changed(parts, rest) => {
                let changes = parts
                    .iter()
                    .map(|(part, environment)| Some(this.is_unchanged(part, environment, assigned)?.negated()));
                let changes: Vec<_> = changes.collect::<Option<_>>()?;
                this.guard(Expr::any(changes, Span::NONE), rest, assigned)
            }
        })
    }

    fn guard(&mut self, test: Expr, rest: &Rest, assigned: &Assigned) -> Option<Expr> {
        let span = test.span;
        Some(Expr::all([test, self.proceed(rest, assigned)?], span))
    }

    fn action(&mut self, expr: &Expr, environment: &Environment, rest: &Rest, assigned: &Assigned) -> Option<Expr> {
        self.bounded(|this| match &expr.kind {
            Kind::Local(..) if let Some((body, inside)) = this.open_argument(expr, environment) => {
                this.action(&body, &inside, rest, assigned)
            }
            _ if this.is_parameter(expr, environment) => None,
            _ if this.level(expr, environment) < Level::Action => this.test(expr, environment, rest, assigned),
            _ => this.primed_action(expr, environment, rest, assigned),
        })
    }

    fn is_parameter(&mut self, expr: &Expr, environment: &Environment) -> bool {
        let is_parameter = matches!(expr.kind, Kind::Local(local, _) if self.parameters.contains(&local) && environment.find(local).is_none());
        self.is_template |= is_parameter;
        is_parameter
    }

    fn open_argument(&mut self, name: &Expr, environment: &Environment) -> Option<Closure> {
        let Kind::Local(local, _) = name.kind else { return None };
        environment.find(local).filter(|(binding, _)| binding.renamed.is_none())?;
        self.open(name, environment)
    }

    fn test(&mut self, expr: &Expr, environment: &Environment, rest: &Rest, assigned: &Assigned) -> Option<Expr> {
        let test = self.value(expr, environment, Time::Now, assigned)?;
        self.guard(test, rest, assigned)
    }

    fn primed_action(
        &mut self,
        expr: &Expr,
        environment: &Environment,
        rest: &Rest,
        assigned: &Assigned,
    ) -> Option<Expr> {
        let mut branching = |branches: Vec<&Expr>| {
            self.with_fresh_names(expr, environment, |this, child, inside| {
                match branches.iter().any(|branch| branch.address() == child.address()) {
                    true => this.action(child, inside, rest, assigned),
                    false => this.value(child, inside, Time::Now, assigned),
                }
            })
        };
        match &expr.kind {
            Kind::Or(disjuncts) => branching(disjuncts.iter().collect()),
            Kind::Bind(Binder::Exists, _, body) => branching(vec![body]),
            Kind::If(_, then, otherwise) => branching(vec![then, otherwise]),
            Kind::Case(arms, default) => branching(arms.iter().map(|(_, arm)| arm).chain(default).collect()),
            Kind::And(conjuncts) => self.proceed(&Rest::Conjuncts(conjuncts, environment, rest), assigned),
            Kind::Implies(premise, then) => {
                let conditional = Kind::If(premise.clone(), then.clone(), Expr::bool(true, expr.span));
                self.action(&Expr::new(conditional, expr.span), environment, rest, assigned)
            }
            Kind::Let(values, body) => {
                self.let_in(values, environment, assigned, |this, inside| this.action(body, inside, rest, assigned))
            }
            Kind::Call(..) | Kind::Local(..) if let Some((body, inside)) = self.open(expr, environment) => {
                self.action(&body, &inside, rest, assigned)
            }
            Kind::StepOrStutter(..) => self.action(&without_subscript(expr), environment, rest, assigned),
            Kind::ChangingStep(action, subscript) => {
                let parts = self.components(subscript, environment)?;
                self.action(action, environment, &Rest::Changed(&parts, rest), assigned)
            }
            Kind::Unchanged(operand) => {
                let parts = self.components(operand, environment)?;
                self.proceed(&Rest::Unchanged(&parts, rest), assigned)
            }
            Kind::Op(op @ (Op::Equal | Op::In | Op::SubsetEq), sides)
                if let Some(slot) = self.target(&sides[0], environment, assigned) =>
            {
                let given = self.value(&sides[1], environment, Time::Now, assigned)?;
                self.assign(slot, *op, given, rest, assigned)
            }
            _ => self.test(expr, environment, rest, assigned),
        }
    }

    fn assign(&mut self, slot: Slot, op: Op, given: Expr, rest: &Rest, assigned: &Assigned) -> Option<Expr> {
        let span = given.span;
        let local = self.model.add_local(Name { name: "next".into(), span });
        let body = self.proceed(rest, &[assigned, &[(slot, local)]].concat())?;
        Some(match op {
            Op::Equal => Expr::new(Kind::Let(vec![(local, given)], body), span),
            Op::In => Expr::bind(Binder::Exists, local, given, body, span),
            _ => Expr::bind(Binder::Exists, local, Expr::op(Op::Subsets, [given], span), body, span),
        })
    }

    fn unassigned(&mut self, expr: &Expr, assigned: &Assigned) -> Option<Slot> {
        self.slot(expr).filter(|slot| assigned.iter().all(|(other, _)| other != slot))
    }

    /// The variable, if `side` is a primed one that has no value yet.
    fn target(&mut self, side: &Expr, environment: &Environment, assigned: &Assigned) -> Option<Slot> {
        let (side, environment) = self.opened(side, environment)?;
        let Kind::Prime(operand) = &side.kind else { return None };
        let (variable, _) = self.opened(operand, &environment)?;
        self.unassigned(&variable, assigned)
    }

    /// Opens definitions down to a variable or an operator. A parameter could be either, so it gives nothing.
    pub(super) fn opened(&mut self, expr: &Expr, environment: &Environment) -> Option<Closure> {
        self.bounded(|this| match this.slot(expr).is_none().then(|| this.open(expr, environment)).flatten() {
            Some((body, inside)) => this.opened(&body, &inside),
            None => (!this.is_parameter(expr, environment)).then(|| (expr.clone(), environment.clone())),
        })
    }

    /// The items of a tuple of tuples.
    fn components(&mut self, expr: &Expr, environment: &Environment) -> Option<Vec<Closure>> {
        let (expr, environment) = self.opened(expr, environment)?;
        let Kind::Op(Op::Tuple, items) = &expr.kind else { return Some(vec![(expr, environment)]) };
        let parts = items.iter().map(|item| self.bounded(|this| this.components(item, &environment)));
        Some(parts.collect::<Option<Vec<_>>>()?.concat())
    }
}
