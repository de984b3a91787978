//! Quantifiers and constructors: unrolled over small fixed sets, loops otherwise.

use std::rc::Rc;

use throng_model::{Binder, Bound, Expr, Kind, Op, Pattern};

use super::scope::{Meaning, Scope};
use super::{Mode, Specialiser};
use crate::terms::{Head, Local, Loop, Operands, Term};
use crate::values::{Form, Handle, Items, Lazy, Primitive};

/// Unrolling stops for good at this many terms.
const TERM_BUDGET: usize = 100_000;
/// In terms.
const SMALL_BODY: u32 = 32;

/// Makes a body from the bound value and the depth inside the binder.
type Body<'b, S> = &'b mut dyn FnMut(&mut S, Term, u32) -> Term;

impl<'a> Specialiser<'a> {
    pub(super) fn binder(
        &mut self,
        binder: Binder,
        bounds: &'a [Bound],
        body: &'a Expr,
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        let kind = match (binder, mode.acts) {
            (Binder::Function, _) => return self.function(bounds, body, scope, mode.value()),
            (Binder::Forall, false) => Loop::Forall,
            (Binder::Forall, true) => Loop::Each,
            (Binder::Exists, false) => Loop::Exists,
            (Binder::Exists, true) => Loop::Pick,
            (Binder::Map, _) => Loop::Map,
            (Binder::Choose, _) if bounds.len() == 1 => Loop::Choose,
            (Binder::Filter, _) if bounds.len() == 1 => Loop::Filter,
            _ => return None,
        };
        let mode = if matches!(kind, Loop::Each | Loop::Pick) { mode } else { mode.value() };
        let domains = self.domains(bounds, scope, mode)?;
        let nest = self.nest(kind, bounds, &domains, body, scope, mode);
        if domains.len() == 1 {
            return Some(nest);
        }
        let sets: Operands =
            domains.iter().map(|&domain| self.terms.primitive(Primitive::Members, &[domain])).collect();
        Some(self.terms.after(&sets, nest))
    }

    fn domains(&mut self, bounds: &'a [Bound], scope: &Rc<Scope<'a>>, mode: Mode) -> Option<Operands> {
        bounds.iter().map(|bound| Some(self.term(bound.domain.as_ref()?, scope, mode.value()))).collect()
    }

    /// The first name varies fastest.
    fn nest(
        &mut self,
        kind: Loop,
        bounds: &'a [Bound],
        domains: &[Term],
        body: &'a Expr,
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Term {
        let Some(((bound, inner_bounds), (&domain, inner_domains))) = bounds.split_last().zip(domains.split_last())
        else {
            return if kind == Loop::Map { self.settled(body, scope, mode) } else { self.term(body, scope, mode) };
        };
        let term = self.over(kind, domain, scope.depth, &mut |this, value, depth| {
            let (checks, scope) = this.bind_key(std::slice::from_ref(bound), value, scope, depth);
            let inner = this.nest(kind, inner_bounds, inner_domains, body, &scope, mode);
            this.terms.after(&checks, inner)
        });
        if kind == Loop::Map && !inner_bounds.is_empty() { self.terms.op(Op::BigUnion, &[term]) } else { term }
    }

    /// `UNION` of sets that are written out, as a chain of unions, so that none of them need be enumerated.
    pub(super) fn union_of(&mut self, sets: &'a Expr, scope: &Rc<Scope<'a>>, mode: Mode) -> Option<Term> {
        let parts: Operands = match &sets.kind {
            Kind::Op(Op::SetOf, sets) => sets.iter().map(|set| self.term(set, scope, mode)).collect(),
            Kind::Bind(Binder::Map, bounds, body) if bounds.len() == 1 => {
                let domain = self.keys(bounds, scope, mode)?;
                let members = self.worth_unrolling(Loop::Map, domain, false)?.1;
                let copies = self.copies;
                self.copies *= members.len().max(1);
                let part = |member| {
                    let member = self.terms.constant(member);
                    let (checks, scope) = self.bind_key(bounds, member, scope, scope.depth);
                    let part = self.term(body, &scope, mode);
                    self.terms.after(&checks, part)
                };
                let parts = members.into_iter().map(part).collect();
                self.copies = copies;
                parts
            }
            _ => return None,
        };
        if !parts.iter().any(|&part| self.terms.facts(part).unsettled || self.terms.facts(part).filters_lazy) {
            let sets = self.terms.op(Op::SetOf, &parts);
            return Some(self.terms.op(Op::BigUnion, &[sets]));
        }
        let empty = self.terms.op(Op::SetOf, &[]);
        Some(parts.iter().fold(empty, |union, &part| self.terms.op(Op::Union, &[union, part])))
    }

    /// The domain of a function constructor.
    pub(super) fn keys(&mut self, bounds: &'a [Bound], scope: &Rc<Scope<'a>>, mode: Mode) -> Option<Term> {
        Some(match *self.domains(bounds, scope, mode)? {
            [lone] => lone,
            ref factors => {
                let factors = self.terms.tuple(factors);
                self.terms.primitive(Primitive::Lazy(Lazy::Product), &[factors])
            }
        })
    }

    pub(super) fn function(
        &mut self,
        bounds: &'a [Bound],
        body: &'a Expr,
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        let keys = self.keys(bounds, scope, mode)?;
        Some(self.over(Loop::Function, keys, scope.depth, &mut |this, key, depth| {
            let (checks, scope) = this.bind_key(bounds, key, scope, depth);
            let value = this.settled(body, &scope, mode);
            this.terms.after(&checks, value)
        }))
    }

    /// Gives the bounds' names their parts of `key`. Also returns the terms that check its shape.
    pub(super) fn bind_key(
        &mut self,
        bounds: &'a [Bound],
        key: Term,
        scope: &Rc<Scope<'a>>,
        depth: u32,
    ) -> (Operands, Rc<Scope<'a>>) {
        let (mut checks, mut names) = (Operands::new(), Vec::new());
        let parts = if bounds.len() == 1 {
            [key].into_iter().collect()
        } else {
            self.components(key, bounds.len(), &mut checks)
        };
        for (bound, part) in bounds.iter().zip(parts) {
            let values = match &bound.pattern {
                Pattern::Name(_) => [part].into_iter().collect(),
                Pattern::Tuple(locals) => self.components(part, locals.len(), &mut checks),
            };
            names.extend(bound.pattern.locals().iter().copied().zip(values.into_iter().map(Meaning::Value)));
        }
        (checks, scope.with(depth, names))
    }

    fn components(&mut self, tuple: Term, count: usize, checks: &mut Operands) -> Operands {
        let indices = self.terms.operations.indices(count).map_or(Term::FAIL, |indices| self.terms.constant(indices));
        checks.push(self.terms.primitive(Primitive::Conform, &[tuple, indices]));
        let component = |index| {
            let index = self.terms.constant(Handle::small(index));
            self.terms.op(Op::Apply, &[tuple, index])
        };
        (1..=count as i32).map(component).collect()
    }

    pub(super) fn over(&mut self, kind: Loop, set: Term, depth: u32, body: Body<Self>) -> Term {
        let (set, members) = match self.worth_unrolling(kind, set, false) {
            Some(unrolled) => unrolled,
            None => {
                let local = Local::Bound(depth);
                let value = self.terms.local(local);
                let body = body(self, value, depth + 1);
                match self.reads_a_column(body, value).then(|| self.worth_unrolling(kind, set, true)).flatten() {
                    Some(unrolled) => unrolled,
                    None => return self.terms.make(Head::Loop(kind, local), &[set, body]),
                }
            }
        };
        let copies = self.copies;
        self.copies *= members.len().max(1);
        let members: Operands = members.into_iter().map(|member| self.terms.constant(member)).collect();
        let bodies: Operands = members.iter().map(|&member| body(self, member, depth)).collect();
        self.copies = copies;
        match kind {
            Loop::Forall | Loop::Each => self.terms.make(Head::And, &bodies),
            Loop::Exists => self.terms.make(Head::Or, &bodies),
            Loop::Pick => self.terms.make(Head::Branch, &bodies),
            Loop::Steps | Loop::Subsequence => unreachable!("no binder is of these kinds"),
            Loop::Filter => self.terms.primitive(Primitive::Select(set), &bodies),
            Loop::Map => self.terms.op(Op::SetOf, &bodies),
            Loop::Function => self.terms.primitive(Primitive::Table(set), &bodies),
            Loop::Choose => (bodies.iter().zip(members))
                .rfold(Term::FAIL, |rest, (&condition, member)| self.terms.make(Head::If, &[condition, member, rest])),
        }
    }

    /// Whether a small body reads `x[name][constant]`. As a loop it would depend on all of `x`, and put that together.
    fn reads_a_column(&self, body: Term, name: Term) -> bool {
        let terms = &*self.terms;
        let application = |term| match (terms.head(term), terms.operands(term)) {
            (Head::Primitive(Primitive::Op(Op::Apply)), &[function, key]) => Some((function, key)),
            _ => None,
        };
        let is_cell = |term| {
            application(term).is_some_and(|(row, column)| {
                let is_variable = |matrix| matches!(terms.head(matrix), Head::Local(Local::Variable(..)));
                terms.as_constant(column).is_some()
                    && application(row).is_some_and(|(matrix, key)| key == name && is_variable(matrix))
            })
        };
        let is_small = terms.facts(body).size <= SMALL_BODY;
        is_small && (is_cell(body) || terms.operands(body).iter().any(|&part| self.reads_a_column(part, name)))
    }

    /// Unrolling lets a function's cells, and an action's instances, be told apart: those get the larger allowance.
    fn worth_unrolling(&self, kind: Loop, set: Term, reads_a_column: bool) -> Option<(Handle, Items)> {
        let (largest, most_copies) = match kind {
            _ if reads_a_column => (16, 1024),
            Loop::Function => (64, 512),
            Loop::Pick => (16, 64),
            _ => (16, 100),
        };
        let operations = &self.terms.operations;
        let set =
            operations.members(self.terms.as_constant(set).filter(|&set| operations.has_at_most(set, largest))?)?;
        let members = operations.items(Form::Set, set)?;
        let affordable =
            members.len() <= 1 || members.len() * self.copies <= most_copies && self.terms.len() < TERM_BUDGET;
        affordable.then(|| (set, Items::from_slice(members)))
    }
}
