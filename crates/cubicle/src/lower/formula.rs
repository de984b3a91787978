//! Formulas, quantifiers and predicates.

use throng_model::{self as model, Binder, Bound, Expr, Kind, Name, Op, Pattern, Span};

use super::declarations::all_different;
use super::term::Typed;
use super::{Lowerer, PROC, PROCESSES, distinct, set, type_error, unknown};
use crate::Parsed;
use crate::lexer::Token;
use crate::parser::DEEPEST;
use crate::syntax::{Condition, Connective, Formula, Shape, Term};

/// Predicates that use each other twice over grow exponentially.
const LARGEST: usize = 2_000_000;
const MOST_DISJUNCTS: usize = 64;

#[derive(Clone, Default)]
pub struct Scope<'a> {
    names: Vec<(&'a str, Typed)>,
    /// The processes that `forall_other` leaves out.
    pub parameters: Vec<Expr>,
    /// Inside a predicate, how many predicates come before it.
    predicates: Option<usize>,
}

impl<'a> Scope<'a> {
    pub fn find(&self, name: &str) -> Option<&Typed> {
        self.names.iter().rev().find(|(known, _)| *known == name).map(|(_, term)| term)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.names.iter().map(|(name, _)| *name)
    }

    pub fn bind(&mut self, name: &'a str, term: Typed) {
        self.names.push((name, term));
    }
}

/// `body` under a binder, if there is anything to bind.
pub fn bound(binder: Binder, bounds: Vec<Bound>, body: Expr, span: Span) -> Expr {
    if bounds.is_empty() { body } else { Expr::new(Kind::Bind(binder, bounds, body), span) }
}

/// The variables and body of a quantifier over all processes, whether or not it is written with two negations.
fn outermost<'f, 'a>(formula: &'f Formula<'a>, wanted: bool) -> Option<(&'f [Token<'a>], &'f Formula<'a>, bool)> {
    match &formula.shape {
        Shape::Quantifier { universal, others: false, variables, body } if *universal == wanted => {
            Some((variables, body, false))
        }
        Shape::Connective(Connective::Not, inner) => {
            outermost(&inner[0], !wanted).map(|(variables, body, negated)| (variables, body, !negated))
        }
        _ => None,
    }
}

/// Multiplies out the conjunctions, unless that gives too many cases.
fn disjuncts(formula: &Expr) -> Vec<Expr> {
    let product = |cases: Vec<Expr>, part: &Expr| {
        let more = Some(disjuncts(part)).filter(|more| more.len() * cases.len() <= MOST_DISJUNCTS)?;
        Some(cases.iter().flat_map(|a| more.iter().map(|b| Expr::all([a.clone(), b.clone()], formula.span))).collect())
    };
    match &formula.kind {
        Kind::Or(parts) => Some(parts.iter().flat_map(disjuncts).collect()),
        Kind::And(parts) => parts.iter().try_fold(vec![Expr::bool(true, formula.span)], product),
        _ => None,
    }
    .unwrap_or_else(|| vec![formula.clone()])
}

fn mentions_process(formula: &Expr) -> bool {
    formula.contains(&mut |part| matches!(part.kind, Kind::Local(..)))
}

/// The formula with each part that mentions a process replaced so that the result is weaker, or else stronger.
fn without_processes(formula: &Expr, weaker: bool) -> Expr {
    let span = formula.span;
    match &formula.kind {
        _ if !mentions_process(formula) => formula.clone(),
        Kind::And(parts) => Expr::all(parts.iter().map(|part| without_processes(part, weaker)), span),
        Kind::Or(parts) => Expr::any(parts.iter().map(|part| without_processes(part, weaker)), span),
        Kind::Op(Op::Not, inner) => without_processes(&inner[0], !weaker).negated(),
        Kind::Implies(a, b) => Expr::any([without_processes(a, !weaker).negated(), without_processes(b, weaker)], span),
        Kind::If(condition, a, b) if !mentions_process(condition) => {
            Expr::conditional(condition.clone(), without_processes(a, weaker), without_processes(b, weaker), span)
        }
        _ => Expr::bool(weaker, span),
    }
}

impl<'a> Lowerer<'a, '_> {
    /// Binds each name to a process.
    pub fn bind(&mut self, names: &[Token<'a>], scope: &mut Scope<'a>) -> Parsed<(Vec<Bound>, Vec<Expr>)> {
        all_different(names)?;
        let bind = |name: &Token<'a>| {
            let local = self.model.add_local(Name { name: name.text.into(), span: name.span });
            let expr = Expr::local(local, name.span);
            scope.bind(name.text, Typed { expr: expr.clone(), ty: PROC, is_process: true });
            (Bound { pattern: Pattern::Name(local), domain: Some(set(PROCESSES, name.span)) }, expr)
        };
        Ok(names.iter().map(bind).unzip())
    }

    /// The condition's parameters, with the variables of an outermost quantifier of the given kind, and its body.
    fn open(&mut self, condition: &'a Condition<'a>, universal: bool) -> Parsed<(Vec<Bound>, Vec<Expr>, Expr)> {
        let (mut scope, mut body, mut negated) = (Scope::default(), &condition.body, false);
        let (mut bounds, mut processes) = self.bind(&condition.parameters, &mut scope)?;
        if let Some((variables, inner, odd)) = outermost(body, universal) {
            let (more_bounds, more_processes) = self.bind(variables, &mut scope)?;
            bounds.extend(more_bounds);
            processes.extend(more_processes);
            (body, negated) = (inner, odd);
        }
        scope.parameters = processes;
        let body = self.formula(body, &scope, 0)?;
        Ok((bounds, scope.parameters, if negated { body.negated() } else { body }))
    }

    pub fn init(&mut self, init: &'a Condition<'a>) -> Parsed<Expr> {
        let (bounds, _, body) = self.open(init, true)?;
        let span = init.head.span.to(init.body.span);
        // What is said about the global variables alone holds even if there is no process.
        let (local, global): (Vec<_>, Vec<_>) = body.conjuncts().iter().cloned().partition(mentions_process);
        let implied = Vec::from_iter(local.iter().map(|conjunct| without_processes(conjunct, true)));
        let each = (!local.is_empty()).then(|| bound(Binder::Forall, bounds, Expr::all(local, span), span));
        Ok(Expr::all(global.into_iter().chain(each).chain(implied), span))
    }

    /// The claims that no state fits an `unsafe` or `invariant` declaration, numbered on from `earlier`.
    pub fn claims(&mut self, condition: &'a Condition<'a>, earlier: usize, split: bool) -> Parsed<Vec<model::Formula>> {
        let span = condition.head.span.to(condition.body.span);
        let (bounds, processes, body) = self.open(condition, false)?;
        let claim = |(case, number)| {
            let bad = Expr::all(distinct(&[], &processes).into_iter().chain([case]), span);
            let expr = bound(Binder::Forall, bounds.clone(), Expr::op(Op::Not, [bad], span), span);
            model::Formula { name: format!("{}{number}", condition.head.text), expr }
        };
        Ok(if split { disjuncts(&body) } else { vec![body] }.into_iter().zip(earlier + 1..).map(claim).collect())
    }

    pub fn formula(&mut self, formula: &'a Formula<'a>, scope: &Scope<'a>, depth: usize) -> Parsed<Expr> {
        let span = formula.span;
        self.size += 1;
        if self.size > LARGEST || depth > 4 * DEEPEST {
            return Err(type_error(span, "this formula is too large once its predicates are written out"));
        }
        Ok(match &formula.shape {
            Shape::Truth(truth) => Expr::bool(*truth, span),
            Shape::Comparison(sides, relation) => self.comparison(sides, relation.text, scope)?,
            Shape::Call(name, arguments) => self.call(*name, arguments, scope, depth)?,
            Shape::Connective(connective, parts) => {
                let parts =
                    parts.iter().map(|part| self.formula(part, scope, depth + 1)).collect::<Parsed<Vec<_>>>()?;
                match connective {
                    Connective::Not => Expr::op(Op::Not, parts, span),
                    Connective::And => Expr::all(parts, span),
                    Connective::Or => Expr::any(parts, span),
                    Connective::Implies => Expr::new(Kind::Implies(parts[0].clone(), parts[1].clone()), span),
                    Connective::Equivalent => Expr::op(Op::Equivalent, parts, span),
                    Connective::If => Expr::conditional(parts[0].clone(), parts[1].clone(), parts[2].clone(), span),
                }
            }
            Shape::Quantifier { universal, others, variables, body } => {
                let mut inner = scope.clone();
                let (bounds, processes) = self.bind(variables, &mut inner)?;
                let apart = distinct(if *others { &scope.parameters } else { &[] }, &processes);
                let body = self.formula(body, &inner, depth + 1)?;
                if !*universal {
                    bound(Binder::Exists, bounds, Expr::all(apart.into_iter().chain([body]), span), span)
                } else if apart.is_empty() {
                    bound(Binder::Forall, bounds, body, span)
                } else {
                    bound(Binder::Forall, bounds, Expr::new(Kind::Implies(Expr::all(apart, span), body), span), span)
                }
            }
        })
    }

    /// The arguments are resolved first, so that no quantifier of the predicate captures them.
    fn call(&mut self, name: Token, arguments: &[Term], scope: &Scope<'a>, depth: usize) -> Parsed<Expr> {
        let visible = &self.predicates[..scope.predicates.unwrap_or(self.predicates.len())];
        let Some(place) = visible.iter().position(|predicate| predicate.head.text == name.text) else {
            let mut error = unknown("predicate", name, visible.iter().map(|predicate| predicate.head.text));
            error.help.get_or_insert("a predicate is defined before its use, and cannot use itself".into());
            return Err(error);
        };
        let predicate = visible[place];
        if predicate.parameters.len() != arguments.len() {
            let (wanted, given) = (predicate.parameters.len(), arguments.len());
            return Err(type_error(name.span, format!("`{}` takes {wanted} arguments, not {given}", name.text)));
        }
        let mut inner = Scope { predicates: Some(place), ..scope.clone() };
        for (parameter, argument) in predicate.parameters.iter().zip(arguments) {
            let value = self.term(argument, scope)?;
            inner.bind(parameter.text, self.nameable(value)?);
        }
        self.formula(&predicate.body, &inner, depth + 1)
    }

    /// Refuses a sum that has grown too large by being passed on from name to name.
    pub fn nameable(&self, term: Typed) -> Parsed<Typed> {
        let mut nodes = 0;
        let too_large = term.expr.contains(&mut |_| {
            nodes += 1;
            nodes > 2 * DEEPEST
        });
        if too_large {
            Err(type_error(term.expr.span, "this term is too large once it is written out"))
        } else {
            Ok(term)
        }
    }
}
