//! Lays a relation's body open: definitions are inlined, primes reach the variables, constants are folded, and
//! universal quantifiers over constant sets are unrolled.

use std::rc::Rc;

use throng_model::{Binder, Bound, Expr, Kind, LocalId, Op, Pattern};

use super::Rewriter;
use super::fold::fold;
use super::unknowns::Place;
use crate::expression::with_stack;

/// How many copies of quantified bodies one relation may have.
const UNROLLING_LIMIT: usize = 200_000;

#[derive(Clone, Default)]
struct Scope(Option<Rc<(LocalId, Meaning, Scope)>>);

enum Meaning {
    Expanded(Expr),
    ByName(Expr, Scope),
}

impl Scope {
    fn with(self, local: LocalId, meaning: Meaning) -> Scope {
        Scope(Some(Rc::new((local, meaning, self))))
    }

    fn get(&self, local: LocalId) -> Option<&Meaning> {
        let entries = std::iter::successors(self.0.as_deref(), |entry| entry.2.0.as_deref());
        entries.filter(|entry| entry.0 == local).map(|entry| &entry.1).next()
    }
}

pub(super) struct Expander<'a, 'b> {
    rewriter: &'a mut Rewriter<'b>,
    /// Each array that is to be chosen, and its cells.
    arrays: &'a [(Expr, Expr)],
    copies: usize,
}

impl<'a, 'b> Expander<'a, 'b> {
    pub fn new(rewriter: &'a mut Rewriter<'b>, arrays: &'a [(Expr, Expr)]) -> Self {
        Expander { rewriter, arrays, copies: 0 }
    }

    pub fn run(mut self, body: &Expr) -> Expr {
        self.expand(body, &Scope::default(), false)
    }

    fn expand(&mut self, expr: &Expr, scope: &Scope, primed: bool) -> Expr {
        let expanded = with_stack(|| self.expand_node(expr, scope, primed));
        fold(expanded, &self.rewriter.plain.model().symbols)
    }

    fn expand_node(&mut self, expr: &Expr, scope: &Scope, primed: bool) -> Expr {
        let by_name = |inner: Scope, (local, value): (LocalId, &Expr)| {
            inner.with(local, Meaning::ByName(value.clone(), scope.clone()))
        };
        match &expr.kind {
            Kind::Parameter(_) => self.rewriter.literal(expr).unwrap_or_else(|_| expr.clone()),
            Kind::Variable(_) => {
                let place = if primed { expr.clone().primed() } else { expr.clone() };
                let array = self.arrays.iter().find(|array| Place::of(&array.0) == Place::of(&place));
                array.map_or(place, |array| array.1.clone())
            }
            Kind::Local(local, _) => match scope.get(*local) {
                Some(Meaning::Expanded(value)) => value.clone(),
                Some(Meaning::ByName(value, outer)) => self.expand(value, outer, primed),
                None => expr.clone(),
            },
            Kind::Call(id, arguments) => {
                let definition = &self.rewriter.plain.model()[*id];
                let inner = definition.parameters.iter().copied().zip(arguments).fold(Scope::default(), by_name);
                self.expand(&definition.body, &inner, primed)
            }
            Kind::Let(values, body) => {
                let bind = |outer: Scope, (local, value): &(LocalId, Expr)| {
                    outer.clone().with(*local, Meaning::ByName(value.clone(), outer))
                };
                self.expand(body, &values.iter().fold(scope.clone(), bind), primed)
            }
            Kind::Prime(inner) => self.expand(inner, scope, true),
            Kind::Op(Op::Not, operand) => match &operand[0].kind {
                Kind::Bind(Binder::Exists, bounds, body) => {
                    self.binder(Binder::Forall, bounds, &body.clone().negated(), scope, primed)
                }
                _ => self.expand(&operand[0], scope, primed).negated(),
            },
            Kind::Bind(binder, bounds, body) => self.binder(*binder, bounds, body, scope, primed),
            _ => expr.map_children(&mut |child| self.expand(child, scope, primed)),
        }
    }

    fn binder(&mut self, binder: Binder, bounds: &[Bound], body: &Expr, scope: &Scope, primed: bool) -> Expr {
        let domains: Vec<_> =
            bounds.iter().map(|bound| bound.domain.as_ref().map(|set| self.expand(set, scope, primed))).collect();
        if let Some(scopes) = (binder == Binder::Forall).then(|| self.instances(bounds, &domains, scope)).flatten() {
            return Expr::all(scopes.iter().map(|inner| self.expand(body, inner, primed)), body.span);
        }
        // The body may be copied, and each binder has its own names.
        let mut inner = scope.clone();
        let mut rename = |local: &LocalId| {
            let name = self.rewriter.locals[local.index()].clone();
            let fresh = self.rewriter.fresh(&name.name, name.span);
            inner = inner.clone().with(*local, Meaning::Expanded(Expr::local(fresh, name.span)));
            fresh
        };
        let renamed = bounds.iter().zip(domains).map(|(bound, domain)| {
            let pattern = match &bound.pattern {
                Pattern::Name(local) => Pattern::Name(rename(local)),
                Pattern::Tuple(locals) => Pattern::Tuple(locals.iter().map(&mut rename).collect()),
            };
            Bound { pattern, domain }
        });
        let renamed = renamed.collect();
        Expr::new(Kind::Bind(binder, renamed, self.expand(body, &inner, primed)), body.span)
    }

    /// A scope for each choice of the bound names, if their domains are constant and small enough.
    fn instances(&mut self, bounds: &[Bound], domains: &[Option<Expr>], scope: &Scope) -> Option<Vec<Scope>> {
        let mut scopes = vec![scope.clone()];
        for (bound, domain) in bounds.iter().zip(domains) {
            let (Pattern::Name(local), Some(domain)) = (&bound.pattern, domain) else { return None };
            if domain.contains(&mut |inner| !matches!(inner.kind, Kind::Literal(_) | Kind::Op(..))) {
                return None;
            }
            let members = self.rewriter.members(domain).ok()?;
            if self.copies + scopes.len() * members.len() > UNROLLING_LIMIT {
                return None;
            }
            let meaning = |member: &throng_model::Value| Meaning::Expanded(Expr::literal(member.clone(), domain.span));
            let extend =
                |outer: &Scope| members.iter().map(|m| outer.clone().with(*local, meaning(m))).collect::<Vec<_>>();
            scopes = scopes.iter().flat_map(extend).collect();
        }
        self.copies += scopes.len();
        Some(scopes)
    }
}
