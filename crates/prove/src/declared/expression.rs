//! Expressions as terms.

use std::rc::Rc;

use throng_model::{Binder, Bound, Expr, Kind, LocalId, Native, Op, Pattern, Type, Value};

use super::{Lowering, Meaning, flatten, fresh_indices};
use crate::Stop;
use crate::logic::{Logic, Sort, Symbol, Term, Var};

/// The meaning of the bound names, and which state is read.
#[derive(Clone, Default)]
pub struct Scope {
    names: Option<Rc<(LocalId, Binding, Scope)>>,
    primed: bool,
}

enum Binding {
    Term(Term),
    /// An expression to be read where the name is used, with indices before those of the use.
    ByName(Expr, Scope, Vec<Term>),
}

impl Scope {
    fn with(&self, local: LocalId, binding: Binding) -> Scope {
        Scope { names: Some(Rc::new((local, binding, self.clone()))), primed: self.primed }
    }

    pub fn bind(&self, local: LocalId, term: Term) -> Scope {
        self.with(local, Binding::Term(term))
    }

    pub fn primed(&self) -> Scope {
        Scope { primed: true, ..self.clone() }
    }

    fn find(&self, wanted: LocalId) -> Option<&Binding> {
        let (local, binding, outer) = self.names.as_deref()?;
        if *local == wanted { Some(binding) } else { outer.find(wanted) }
    }

    /// `written`, reading the state that this scope reads.
    fn enter(&self, written: &Scope) -> Scope {
        Scope { names: written.names.clone(), primed: self.primed }
    }
}

impl Lowering<'_> {
    /// What a name, call or mark stands for, if `expr` is one.
    pub fn unfold(&self, expr: &Expr, scope: &Scope) -> Option<(Expr, Scope)> {
        let by_name = |inner: Scope, (local, value): (LocalId, &Expr), outer: &Scope| {
            inner.with(local, Binding::ByName(value.clone(), outer.clone(), Vec::new()))
        };
        Some(match &expr.kind {
            Kind::Local(local, arguments) if arguments.is_empty() => match scope.find(*local)? {
                Binding::ByName(value, written, indices) if indices.is_empty() => (value.clone(), scope.enter(written)),
                _ => return None,
            },
            Kind::Call(id, arguments) => {
                let pairs = self.model[*id].parameters.iter().copied().zip(arguments);
                let inner = pairs.fold(scope.enter(&Scope::default()), |inner, pair| by_name(inner, pair, scope));
                (self.model[*id].body.clone(), inner)
            }
            Kind::Let(values, body) => {
                let bind =
                    |inner: Scope, (local, value): &(LocalId, Expr)| by_name(inner.clone(), (*local, value), &inner);
                (body.clone(), values.iter().fold(scope.clone(), bind))
            }
            Kind::Action(_, _, body) => (body.clone(), scope.clone()),
            Kind::Prime(inner) => (inner.clone(), scope.primed()),
            _ => return None,
        })
    }

    /// The value of `expr`, or of its cell at `indices` if it is an array.
    pub fn term(&self, logic: &mut Logic, expr: &Expr, scope: &Scope, indices: &[Term]) -> Result<Term, Stop> {
        if let Some((inner, scope)) = self.unfold(expr, scope) {
            return self.term(logic, &inner, &scope, indices);
        }
        let unsupported = || Stop::unsupported(expr.span, "this expression");
        let apply = |logic: &mut Logic, symbol: Symbol| {
            let fits = indices.iter().map(|&index| logic.sort(index)).eq(logic[symbol].arguments.iter().copied());
            if fits { Ok(logic.apply(symbol, indices)) } else { Err(unsupported()) }
        };
        match &expr.kind {
            Kind::Variable(id) => {
                let symbol = self.variables[id.index()];
                apply(logic, if scope.primed { logic.next_symbol(symbol) } else { symbol })
            }
            Kind::Parameter(id) if let Some(&Meaning::Value(symbol)) = self.parameters.get(id.index()) => {
                apply(logic, symbol)
            }
            Kind::Local(local, _) => match scope.find(*local) {
                Some(&Binding::Term(term)) if indices.is_empty() => Ok(term),
                Some(Binding::ByName(array, written, first)) if !first.is_empty() => {
                    self.term(logic, array, &scope.enter(written), &[first, indices].concat())
                }
                _ => Err(unsupported()),
            },
            Kind::Op(Op::Apply, operands) => {
                let key = self.key(logic, &operands[1], scope)?;
                self.term(logic, &operands[0], scope, &[&key, indices].concat())
            }
            Kind::If(condition, then, otherwise) => {
                let (condition, then) =
                    (self.term(logic, condition, scope, &[])?, self.term(logic, then, scope, indices)?);
                let otherwise = self.term(logic, otherwise, scope, indices)?;
                Ok(logic.ite(condition, then, otherwise))
            }
            Kind::Case(arms, Some(default)) => arms.iter().rev().try_fold(
                self.term(logic, default, scope, indices)?,
                |otherwise, (condition, then)| {
                    let (condition, then) =
                        (self.term(logic, condition, scope, &[])?, self.term(logic, then, scope, indices)?);
                    Ok(logic.ite(condition, then, otherwise))
                },
            ),
            Kind::Bind(Binder::Function, bounds, body) if bounds.len() <= indices.len() => {
                let mut inner = scope.clone();
                for (bound, &index) in bounds.iter().zip(indices) {
                    let Pattern::Name(local) = bound.pattern else { return Err(unsupported()) };
                    inner = inner.bind(local, index);
                }
                self.term(logic, body, &inner, &indices[bounds.len()..])
            }
            Kind::Except(array, updates) => {
                let mut cell = self.term(logic, array, scope, indices)?;
                for (at, update) in updates.iter().enumerate() {
                    let keys = update.path.iter().map(|key| self.key(logic, key, scope));
                    let path = keys.collect::<Result<Vec<_>, _>>()?.concat();
                    let rest = indices.get(path.len()..).ok_or_else(unsupported)?;
                    let same: Vec<Term> = path.iter().zip(indices).map(|(&a, &b)| logic.equal(a, b)).collect();
                    let before = Expr::new(Kind::Except(array.clone(), updates[..at].to_vec()), expr.span);
                    let inner = scope.with(update.old, Binding::ByName(before, scope.clone(), path));
                    let (hit, value) = (logic.and(same), self.term(logic, &update.value, &inner, rest)?);
                    cell = logic.ite(hit, value, cell);
                }
                Ok(cell)
            }
            _ if indices.is_empty() => self.scalar(logic, expr, scope),
            _ => Err(unsupported()),
        }
    }

    fn key(&self, logic: &mut Logic, key: &Expr, scope: &Scope) -> Result<Vec<Term>, Stop> {
        match &key.kind {
            Kind::Op(Op::Tuple, parts) => self.terms(logic, parts, scope),
            _ => self.terms(logic, [key], scope),
        }
    }

    fn terms<'e>(
        &self,
        logic: &mut Logic,
        exprs: impl IntoIterator<Item = &'e Expr>,
        scope: &Scope,
    ) -> Result<Vec<Term>, Stop> {
        exprs.into_iter().map(|expr| self.term(logic, expr, scope, &[])).collect()
    }

    fn scalar(&self, logic: &mut Logic, expr: &Expr, scope: &Scope) -> Result<Term, Stop> {
        let unsupported = || Stop::unsupported(expr.span, "this expression");
        Ok(match &expr.kind {
            Kind::Native(Native::Fail, _) => Term::FALSE,
            Kind::Literal(value) => self.value(logic, value).ok_or_else(unsupported)?,
            Kind::And(_) | Kind::Or(_) | Kind::Implies(..) | Kind::Relation(..) => {
                let parts = self.terms(logic, expr.children(), scope)?;
                match expr.kind {
                    Kind::Or(_) => logic.or(parts),
                    Kind::Implies(..) => logic.implies(parts[0], parts[1]),
                    _ => logic.and(parts),
                }
            }
            Kind::Bind(binder @ (Binder::Forall | Binder::Exists), bounds, body) => {
                let (vars, in_range, inner) = self.bind(logic, bounds, scope)?;
                let body = self.term(logic, body, &inner, &[])?;
                if *binder == Binder::Forall {
                    let body = logic.implies(in_range, body);
                    logic.forall(&vars, body)
                } else {
                    let body = logic.and([in_range, body]);
                    logic.exists(&vars, body)
                }
            }
            Kind::Unchanged(inner) => match &inner.kind {
                Kind::Op(Op::Tuple, parts) => {
                    let each =
                        Vec::from_iter(parts.iter().map(|part| Expr::new(Kind::Unchanged(part.clone()), part.span)));
                    self.scalar(logic, &Expr::new(Kind::And(each), expr.span), scope)?
                }
                _ => self.equation(logic, &Expr::new(Kind::Prime(inner.clone()), inner.span), inner, scope)?,
            },
            Kind::Op(Op::Equal, operands) => self.equation(logic, &operands[0], &operands[1], scope)?,
            Kind::Op(Op::In, operands) => {
                let member = self.term(logic, &operands[0], scope, &[])?;
                self.member(logic, member, &operands[1], scope)?
            }
            Kind::Op(Op::SubsetEq, sets) => {
                let sort = self.member_sort(logic, &sets[0], scope)?;
                let var = logic.fresh_var("x", sort);
                let any = logic.var(var);
                let (inner, outer) =
                    (self.member(logic, any, &sets[0], scope)?, self.member(logic, any, &sets[1], scope)?);
                let body = logic.implies(inner, outer);
                logic.forall(&[var], body)
            }
            Kind::Op(Op::LessEqual, operands)
                if let (Kind::Op(Op::Cardinality, set), Kind::Literal(Value::Int(most @ 0..=64))) =
                    (&operands[0].kind, &operands[1].kind) =>
            {
                self.at_most(logic, &set[0], *most as usize, scope)?
            }
            Kind::Op(op, operands) => {
                let operands = self.terms(logic, operands, scope)?;
                operation(logic, *op, &operands).ok_or_else(unsupported)?
            }
            _ => return Err(unsupported()),
        })
    }

    pub fn value(&self, logic: &mut Logic, value: &Value) -> Option<Term> {
        match value {
            Value::Bool(value) => Some(Term::bool(*value)),
            Value::Int(value) => Some(logic.int(*value)),
            Value::Real(value) => Some(logic.real(**value)),
            Value::Atom(atom) => self.atoms.get(atom).copied(),
            _ => None,
        }
    }

    /// Equality of two values, or of two arrays of which the first is a variable.
    fn equation(&self, logic: &mut Logic, a: &Expr, b: &Expr, scope: &Scope) -> Result<Term, Stop> {
        let (mut indices, mut types): (Vec<Var>, Vec<&Type>) = Default::default();
        let unprimed = if let Kind::Prime(inner) = &a.kind { inner } else { a };
        if let Kind::Variable(id) = unprimed.kind {
            indices = fresh_indices(logic, self.variables[id.index()]);
            types = self.model[id].declared.as_ref().map(|declared| flatten(declared).0).unwrap_or_default();
        }
        let arguments = logic.vars(&indices);
        let (left, right) = (self.term(logic, a, scope, &arguments)?, self.term(logic, b, scope, &arguments)?);
        if logic.sort(left) != logic.sort(right) {
            return Err(Stop::unsupported(a.span.to(b.span), "a comparison of different types"));
        }
        let (in_domain, equal) = (self.have_types(logic, &arguments, &types)?, logic.equal(left, right));
        let body = logic.implies(in_domain, equal);
        Ok(logic.forall(&indices, body))
    }

    /// A variable for each bound name, the condition that they lie in their domains, and the scope with them.
    pub fn bind(&self, logic: &mut Logic, bounds: &[Bound], scope: &Scope) -> Result<(Vec<Var>, Term, Scope), Stop> {
        let (mut vars, mut in_range, mut inner) = (Vec::new(), Vec::new(), scope.clone());
        for bound in bounds {
            let (&Pattern::Name(local), Some(domain)) = (&bound.pattern, &bound.domain) else {
                return Err(Stop::unsupported(self.model[bound.pattern.locals()[0]].span, "this kind of binding"));
            };
            let sort = self.member_sort(logic, domain, scope)?;
            let var = logic.fresh_var(&self.model[local].name, sort);
            let term = logic.var(var);
            vars.push(var);
            in_range.push(self.member(logic, term, domain, scope)?);
            inner = inner.bind(local, term);
        }
        Ok((vars, logic.and(in_range), inner))
    }

    /// The members of a set that lists them.
    fn listed(&self, logic: &mut Logic, set: &Expr, scope: &Scope) -> Result<Vec<Term>, Stop> {
        match &set.kind {
            Kind::Op(Op::SetOf, members) => return self.terms(logic, members, scope),
            Kind::Literal(Value::Set(members)) => members.iter().map(|member| self.value(logic, member)).collect(),
            _ => None,
        }
        .ok_or(Stop::unsupported(set.span, "this set"))
    }

    fn member_sort(&self, logic: &mut Logic, set: &Expr, scope: &Scope) -> Result<Sort, Stop> {
        match &set.kind {
            _ if let Some((inner, scope)) = self.unfold(set, scope) => self.member_sort(logic, &inner, &scope),
            Kind::Parameter(id) if let Some(&Meaning::Set(sort, _)) = self.parameters.get(id.index()) => Ok(sort),
            Kind::Op(Op::Interval | Op::Integers | Op::Naturals, _) => Ok(Sort::Int),
            Kind::Op(Op::Reals, _) => Ok(Sort::Real),
            _ => Ok(self.listed(logic, set, scope)?.first().map_or(Sort::Bool, |&first| logic.sort(first))),
        }
    }

    pub fn member(&self, logic: &mut Logic, member: Term, set: &Expr, scope: &Scope) -> Result<Term, Stop> {
        if self.member_sort(logic, set, scope)? != logic.sort(member) {
            return Err(Stop::unsupported(set.span, "a comparison of different types"));
        }
        Ok(match &set.kind {
            _ if let Some((inner, scope)) = self.unfold(set, scope) => self.member(logic, member, &inner, &scope)?,
            Kind::Parameter(id) => match self.parameters[id.index()] {
                Meaning::Set(_, Some(predicate)) => logic.apply(predicate, &[member]),
                _ => Term::TRUE,
            },
            Kind::Op(Op::Integers | Op::Reals, _) => Term::TRUE,
            Kind::Op(Op::Naturals, _) => {
                let zero = logic.int(0);
                logic.less_equal(zero, member)
            }
            Kind::Op(Op::Interval, ends) => {
                let ends = self.terms(logic, ends, scope)?;
                let sides = [logic.less_equal(ends[0], member), logic.less_equal(member, ends[1])];
                logic.and(sides)
            }
            _ => {
                let listed = self.listed(logic, set, scope)?;
                let cases: Vec<Term> = listed.into_iter().map(|one| logic.equal(member, one)).collect();
                logic.or(cases)
            }
        })
    }

    fn at_most(&self, logic: &mut Logic, set: &Expr, most: usize, scope: &Scope) -> Result<Term, Stop> {
        let sort = self.member_sort(logic, set, scope)?;
        let vars: Vec<Var> = (0..=most).map(|_| logic.fresh_var("x", sort)).collect();
        let members = logic.vars(&vars);
        let mut facts =
            members.iter().map(|&one| self.member(logic, one, set, scope)).collect::<Result<Vec<_>, _>>()?;
        facts.push(logic.distinct(&members));
        let too_many = logic.and(facts);
        let body = logic.not(too_many);
        Ok(logic.forall(&vars, body))
    }
}

fn operation(logic: &mut Logic, op: Op, operands: &[Term]) -> Option<Term> {
    Some(match (op, operands) {
        (Op::Not, &[a]) => logic.not(a),
        (Op::Negate, &[a]) => logic.negate(a),
        (_, &[a, b]) if logic.sort(a) != logic.sort(b) => return None,
        (Op::Equivalent, &[a, b]) => logic.equal(a, b),
        (_, &[a, _]) if matches!(logic.sort(a), Sort::Bool | Sort::Enum(_)) => return None,
        (Op::Add, &[a, b]) => logic.add([a, b]),
        (Op::Subtract, &[a, b]) => logic.subtract(a, b),
        (Op::Multiply, &[a, b]) => logic.multiply(a, b),
        // Evaluation fails unless the divisor is positive, which a proof must exclude.
        (Op::Divide, &[a, b]) if logic.sort(a) == Sort::Int => logic.divide(a, b),
        (Op::Modulo, &[a, b]) if logic.sort(a) == Sort::Int => logic.modulo(a, b),
        (Op::Less, &[a, b]) => logic.less(a, b),
        (Op::Greater, &[a, b]) => logic.less(b, a),
        (Op::LessEqual, &[a, b]) => logic.less_equal(a, b),
        (Op::GreaterEqual, &[a, b]) => logic.less_equal(b, a),
        _ => return None,
    })
}
