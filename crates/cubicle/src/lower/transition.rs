//! Transitions as actions.

use throng_model::{self as model, ActionId, Binder, Bound, Diagnostic, Expr, Kind, Name, Op, Span, VariableId};

use super::formula::{Scope, bound};
use super::term::key;
use super::{Lowerer, Ty, distinct, type_error, variable};
use crate::Parsed;
use crate::lexer::Class;
use crate::syntax::{Assigned, Base, Formula, Term, Transition, Update};

/// An action that does not say yet what it leaves alone: later text may still imply more variables.
pub struct Step {
    action: ActionId,
    span: Span,
    bounds: Vec<Bound>,
    arguments: Vec<Expr>,
    conjuncts: Vec<Expr>,
    assigned: Vec<VariableId>,
}

impl Step {
    /// `variables` has them all, in order. The steps share them, since each lists nearly all.
    pub fn finish(self, variables: &[Expr]) -> Expr {
        let span = self.span;
        let kept = variables.iter().zip(0..).filter(|&(_, id)| !self.assigned.contains(&VariableId(id)));
        let kept = kept.map(|(variable, _)| variable.clone());
        let frame = Expr::new(Kind::Unchanged(Expr::op(Op::Tuple, kept, span)), span);
        let body = Expr::all(self.conjuncts.into_iter().chain([frame]), span);
        bound(Binder::Exists, self.bounds, Expr::new(Kind::Action(self.action, self.arguments, body), span), span)
    }
}

impl<'a> Lowerer<'a, '_> {
    pub fn transition(&mut self, transition: &'a Transition<'a>) -> Parsed<Step> {
        let (span, mut scope) = (transition.name.span, Scope::default());
        let action = self.model.add_action(Name { name: transition.name.text.into(), span });
        let (bounds, arguments) = self.bind(&transition.parameters, &mut scope)?;
        scope.parameters = arguments.clone();
        let mut step = Step { action, span, bounds, conjuncts: distinct(&[], &arguments), arguments, assigned: vec![] };
        if let Some(guard) = &transition.guard {
            let guard = self.formula(guard, &scope, 0).map(|guard| step.conjuncts.push(guard));
            self.report(guard);
        }
        for (name, term) in &transition.lets {
            let value = self.term(term, &scope)?;
            scope.bind(name.text, self.nameable(value)?);
        }
        for update in &transition.updates {
            let update = self.update(update, &scope, &mut step.assigned).map(|update| step.conjuncts.push(update));
            self.report(update);
        }
        Ok(step)
    }

    fn update(&mut self, update: &'a Update<'a>, scope: &Scope<'a>, assigned: &mut Vec<VariableId>) -> Parsed<Expr> {
        let target = &update.target;
        let (span, name, (id, ty, constant)) = (target.span, target.head.text, self.state_variable(target)?);
        if constant {
            return Err(type_error(span, format!("`{name}` is a constant, and cannot be assigned")));
        } else if assigned.contains(&id) {
            let mut error = type_error(span, format!("`{name}` is assigned twice in this transition"));
            error.help = (!target.indices.is_empty()).then(|| "to change several cells, use `case`".into());
            return Err(error);
        }
        assigned.push(id);
        let whole = variable(id, target.head.span);
        let value = match (&update.value, target.indices.is_empty()) {
            (Assigned::Any, true) => return Ok(Expr::new(Kind::Relation(vec![id], Expr::bool(true, span)), span)),
            (Assigned::Any, false) => return Err(type_error(span, "a cell of an array cannot be given any value")),
            (Assigned::Term(term), true) => self.term_of_type(term, ty, scope)?,
            (Assigned::Term(term), false) => {
                let (path, value) = (vec![self.cell_key(target, scope)?], self.term_of_type(term, ty, scope)?);
                let old = self.model.add_local(Name { name: "@".into(), span });
                Expr::new(Kind::Except(whole.clone(), vec![model::Update { path, old, value }]), span)
            }
            (Assigned::Case(arms, default), _) => self.case(target, whole.clone(), ty, (arms, default), scope)?,
        };
        Ok(Expr::op(Op::Equal, [whole.primed(), value], span))
    }

    fn case(
        &mut self,
        target: &Base<'a>,
        whole: Expr,
        ty: Ty,
        (arms, default): (&'a [(Formula<'a>, Term<'a>)], &Option<Term>),
        scope: &Scope<'a>,
    ) -> Parsed<Expr> {
        let (span, mut inner) = (target.span, scope.clone());
        if let Some(old) = target.indices.iter().find(|i| i.class == Class::Process || scope.find(i.text).is_some()) {
            let error = type_error(old.span, "`case` assigns every cell, so its indices must be new names");
            return Err(error.help(format!("write `j` here, and test `j = {}` in a branch", old.text)).into());
        }
        let (bounds, indices) = self.bind(&target.indices, &mut inner)?;
        let mut arm = |(condition, value): &'a (Formula<'a>, Term<'a>)| {
            Ok((self.formula(condition, &inner, 0)?, self.term_of_type(value, ty, &inner)?))
        };
        let arms = arms.iter().map(&mut arm).collect::<Parsed<Vec<_>>>()?;
        let default = match default {
            Some(term) => self.term_of_type(term, ty, &inner)?,
            None => {
                let warning = Diagnostic::warning("no-default", span, "this `case` has no `_` branch");
                self.diagnostics.push(warning.help("where no branch holds, the old value is kept"));
                if indices.is_empty() { whole } else { Expr::op(Op::Apply, [whole, key(indices, span)], span) }
            }
        };
        let cell = if arms.is_empty() { default } else { Expr::new(Kind::Case(arms, Some(default)), span) };
        Ok(bound(Binder::Function, bounds, cell, span))
    }
}
