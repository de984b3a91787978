//! Checks the types of expressions and lowers them.

use throng_model::{Binder, Diagnostic, Expr, Kind, Name, Op, Span, Temporal, Value};

use crate::expression::{DEPTH_LIMIT, too_deep};
use crate::scope::{Builder, Entity, ScopeId};
use crate::syntax::{Operator, Term, TermKind, Type};
use crate::types::{LISTING_LIMIT, Ty};

/// How many terms a model may have, with its macros and instances written out.
const SIZE_LIMIT: usize = 1_000_000;

/// A prime stands around a whole variable or cell, and leaves its indices in the old state.
#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Ty,
    pub primed: bool,
    pub temporal: bool,
    pub size: usize,
    pub depth: usize,
}

impl Typed {
    pub fn leaf(expr: Expr, ty: Ty) -> Typed {
        Typed { expr, ty, primed: false, temporal: false, size: 1, depth: 1 }
    }

    pub fn literal(value: Value, span: Span) -> Typed {
        Typed::leaf(Expr::literal(value.clone(), span), Ty::of(&value))
    }

    pub fn unknown(span: Span) -> Typed {
        Typed::leaf(Expr::bool(true, span), Ty::Unknown)
    }

    fn over(parts: &[Typed], expr: Expr, ty: Ty) -> Typed {
        Typed {
            expr,
            ty,
            primed: parts.iter().any(|part| part.primed),
            temporal: parts.iter().any(|part| part.temporal),
            size: parts.iter().fold(1, |size, part| size.saturating_add(part.size)),
            depth: 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0),
        }
    }

    /// `self[index]`, if this is an array.
    fn cell(&self, index: &Typed, span: Span) -> Typed {
        let Ty::Array(_, cell) = &self.ty else { return Typed::unknown(span) };
        let apply = |array: &Expr| Expr::op(Op::Apply, [array.clone(), index.expr.clone()], span);
        let expr = if let Kind::Prime(array) = &self.expr.kind { apply(array).primed() } else { apply(&self.expr) };
        Typed::over(&[self.clone(), index.clone()], expr, (**cell).clone())
    }

    /// The scalars that this value consists of.
    pub fn scalars(&self) -> Vec<Typed> {
        let (Ty::Array(index, _), span) = (&self.ty, self.expr.span) else { return vec![self.clone()] };
        let keys = index.values().unwrap_or_default().into_iter();
        keys.flat_map(|key| self.cell(&Typed::literal(key, span), span).scalars()).collect()
    }
}

/// Whether an expression is a variable or a cell of one.
pub fn is_place(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Op(Op::Apply, operands) => is_place(&operands[0]),
        kind => matches!(kind, Kind::Variable(_)),
    }
}

impl<'a> Builder<'a> {
    /// The type of a declaration.
    pub fn type_(&mut self, scope: ScopeId, written: &'a Type) -> Ty {
        let problem = match written {
            Type::Int => return Ty::Int,
            Type::Bool => return Ty::Bool,
            Type::Missing => return Ty::Unknown,
            Type::Named(name) => {
                match self.owner(scope, &name.name).map(|at| &self.scopes[at].names[name.name.as_str()].0) {
                    Some(Entity::Type(ty)) => return ty.clone(),
                    Some(_) => Diagnostic::error("misplaced-name", name.span, format!("`{}` is not a type", name.name)),
                    None => return self.unknown(scope, name).ty,
                }
            }
            Type::Enumeration(names) => return self.enumeration(names),
            Type::Range(low, high, span) => match [low, high].map(|end| self.constant(scope, end)) {
                [Some(low), Some(high)] if low <= high => return Ty::Range(low, high),
                [Some(low), Some(high)] => {
                    Diagnostic::error("empty-range", *span, format!("the range `[{low}..{high}]` is empty")).help(
                        "a variable of this type has no value, and every access to an array over it is out of range",
                    )
                }
                _ => return Ty::Unknown,
            },
            Type::Array(index, cell, span) => {
                match Ty::Array(self.type_(scope, index).into(), self.type_(scope, cell).into()) {
                    array if array.cells() <= LISTING_LIMIT as usize => return array,
                    _ => Diagnostic::error(
                        "too-large",
                        *span,
                        format!("an array can have at most {LISTING_LIMIT} cells"),
                    ),
                }
            }
        };
        self.report(problem).ty
    }

    fn enumeration(&mut self, names: &'a [Name]) -> Ty {
        let mut symbols = Vec::new();
        for name in names {
            let symbol = self.model.symbols.intern(&name.name);
            if let Some(first) = symbols.iter().position(|earlier| *earlier == symbol) {
                self.duplicate(name, names[first].span);
            }
            self.constants.insert(&name.name, symbol.clone());
            symbols.push(symbol);
        }
        Ty::Enumeration(symbols)
    }

    fn constant(&mut self, scope: ScopeId, term: &'a Term) -> Option<i64> {
        let value = self.of_type(scope, term, &Ty::Int);
        if value.ty != Ty::Unknown && value.expr.as_int().is_none() {
            self.error("not-constant", term.span, "the ends of a range must be constant integers");
        }
        value.expr.as_int()
    }

    pub fn of_type(&mut self, scope: ScopeId, term: &'a Term, wanted: &Ty) -> Typed {
        let value = self.term(scope, term);
        self.checked(value, wanted, term.span)
    }

    fn checked(&mut self, value: Typed, wanted: &Ty, span: Span) -> Typed {
        if value.ty.fits(wanted) {
            return value;
        }
        let describe = |ty: &Ty| if let Ty::Range(..) = ty { Ty::Int.to_string() } else { ty.to_string() };
        self.error(
            "type",
            span,
            format!("expected a value of type `{}`, found `{}`", describe(wanted), describe(&value.ty)),
        )
    }

    /// A term about one state.
    pub fn in_state(&mut self, scope: ScopeId, term: &'a Term, wanted: &Ty) -> Typed {
        let value = self.of_type(scope, term, wanted);
        let value = self.without_time(value, term.span);
        self.without_primes(value, term.span)
    }

    pub fn without_primes(&mut self, value: Typed, span: Span) -> Typed {
        if value.primed { self.error("level", span, "a primed name can only be used in `modrel`") } else { value }
    }

    pub fn without_time(&mut self, value: Typed, span: Span) -> Typed {
        if value.temporal { self.error("level", span, "a temporal operator cannot be used here") } else { value }
    }

    pub fn term(&mut self, scope: ScopeId, term: &'a Term) -> Typed {
        self.effort += 1;
        if self.effort == SIZE_LIMIT {
            return self.error("too-large", term.span, format!("the model has more than {SIZE_LIMIT} terms"));
        } else if self.effort > SIZE_LIMIT {
            return Typed::unknown(term.span);
        } else if self.depth == DEPTH_LIMIT {
            return self.report(too_deep(term.span));
        }
        self.depth += 1;
        let value = self.term_of_kind(scope, term);
        self.depth -= 1;
        match value {
            Typed { depth, .. } if depth > DEPTH_LIMIT => self.report(too_deep(term.span)),
            Typed { size: SIZE_LIMIT.., .. } => {
                self.error("too-large", term.span, "this is too large once written out")
            }
            _ => value,
        }
    }

    fn term_of_kind(&mut self, scope: ScopeId, term: &'a Term) -> Typed {
        let span = term.span;
        match &*term.kind {
            TermKind::Missing => Typed::unknown(span),
            TermKind::Int(number) => Typed::literal(Value::Int(*number), span),
            TermKind::Bool(truth) => Typed::literal(Value::Bool(*truth), span),
            TermKind::Path(path) => {
                let value = self.path(scope, path).0;
                Typed { expr: Expr::new(value.expr.kind.clone(), span), ..value }
            }
            TermKind::Index(array, index) => self.index(scope, array, index, span),
            TermKind::Prime(inner) => self.next_value(scope, inner),
            TermKind::Apply(operator, operands) => {
                let values: Vec<_> = operands.iter().map(|operand| self.term(scope, operand)).collect();
                self.operation(*operator, values, span)
            }
            TermKind::Quantified(binder, name, domain, body) => {
                self.quantified(scope, (*binder, name, domain), body, span)
            }
        }
    }

    fn index(&mut self, scope: ScopeId, array: &'a Term, index: &'a Term, span: Span) -> Typed {
        let (values, key) = (self.term(scope, array), self.term(scope, index));
        let key = self.without_time(key, index.span);
        match &values.ty {
            Ty::Array(..) if key.primed && matches!(values.expr.kind, Kind::Prime(_)) => self.primed_index(span),
            Ty::Array(keys, _) => values.cell(&self.checked(key, keys, index.span), span),
            Ty::Unknown => values,
            other => self.error("type", array.span, format!("expected an array, found `{other}`")),
        }
    }

    fn primed_index(&mut self, span: Span) -> Typed {
        self.error("level", span, "the indices of a primed cell read the old state, so they cannot be primed")
    }

    /// A variable or cell that a transition of `scope` may change.
    pub fn target(&mut self, scope: ScopeId, term: &'a Term) -> Typed {
        let value = self.term(scope, term);
        let mut root = term;
        while let TermKind::Index(array, _) = &*root.kind {
            root = array;
        }
        match &*root.kind {
            _ if value.ty == Ty::Unknown => value,
            TermKind::Path(_) if value.primed => self.primed_index(term.span),
            TermKind::Path(path) if is_place(&value.expr) && self.path(scope, path).1 => value,
            TermKind::Path(_) if is_place(&value.expr) => self.error(
                "read-only",
                root.span,
                format!("`{}` cannot be changed here", self.model.sources.text(root.span)),
            ),
            _ => self.error("not-a-variable", term.span, "expected a variable or a cell of an array"),
        }
    }

    fn next_value(&mut self, scope: ScopeId, term: &'a Term) -> Typed {
        match self.target(scope, term) {
            value if value.ty == Ty::Unknown => value,
            value => Typed { expr: value.expr.primed(), primed: true, ..value },
        }
    }

    fn operation(&mut self, operator: Operator, mut values: Vec<Typed>, span: Span) -> Typed {
        use Op::*;
        let wanted = match operator {
            Operator::Plain(Equal) => return self.equality(values, span),
            Operator::NotEqual => {
                let equal = self.equality(values, span);
                return self.operation(Operator::Plain(Not), vec![equal], span);
            }
            Operator::Plain(Not | Equivalent) => Ty::Bool,
            Operator::Plain(_) => Ty::Int,
            _ => Ty::Bool,
        };
        values = values.into_iter().map(|value| self.checked(value.clone(), &wanted, value.expr.span)).collect();
        let exprs: Vec<_> = values.iter().map(|value| value.expr.clone()).collect();
        let implies = |a: &Expr, b: &Expr| match a.as_bool() {
            Some(premise) => Expr::any([Expr::bool(!premise, span), b.clone()], span),
            None => Expr::new(Kind::Implies(a.clone(), b.clone()), span),
        };
        let expr = match (operator, &exprs[..]) {
            (Operator::And, _) => Expr::all(exprs, span),
            (Operator::Or, _) => Expr::any(exprs, span),
            (Operator::Implies, [a, b]) => implies(a, b),
            (Operator::Entails, [a, b]) => Expr::new(Kind::Temporal(Temporal::Always, vec![implies(a, b)]), span),
            (Operator::Temporal(temporal), _) => Expr::new(Kind::Temporal(temporal, exprs), span),
            (Operator::Plain(Equivalent), [a, b]) if values.iter().any(|value| value.temporal) => {
                values.extend(values.clone());
                Expr::all([implies(a, b), implies(b, a)], span)
            }
            (Operator::Plain(Not), [a]) if a.as_bool().is_some() => a.clone().negated(),
            (Operator::Plain(op @ (Add | Subtract | Multiply | Divide | Modulo | Negate)), _) => {
                return arithmetic(op, &values, span);
            }
            (Operator::Plain(op), _) => compared(op, exprs, span),
            _ => unreachable!("the parser gives two operands to an infix operator"),
        };
        let value = Typed::over(&values, expr, Ty::Bool);
        Typed { temporal: value.temporal || matches!(operator, Operator::Temporal(_) | Operator::Entails), ..value }
    }

    fn equality(&mut self, values: Vec<Typed>, span: Span) -> Typed {
        let [left, right] = &values[..] else { unreachable!("`=` is infix") };
        let are_atoms = values.iter().all(|value| matches!(value.expr.as_literal(), Some(Value::Atom(_))));
        if !are_atoms && self.checked(right.clone(), &left.ty, right.expr.span).ty == Ty::Unknown {
            return Typed::unknown(span);
        }
        if left.temporal || right.temporal {
            return self.operation(Operator::Plain(Op::Equivalent), values, span);
        }
        let pairs: Vec<_> = left.scalars().into_iter().zip(right.scalars()).flat_map(<[Typed; 2]>::from).collect();
        let equal = |pair: &[Typed]| compared(Op::Equal, pair.iter().map(|side| side.expr.clone()).collect(), span);
        Typed::over(&pairs, Expr::all(pairs.chunks(2).map(equal), span), Ty::Bool)
    }

    fn quantified(&mut self, scope: ScopeId, head: (Binder, &'a Name, &'a Type), body: &'a Term, span: Span) -> Typed {
        let (binder, name, domain) = head;
        // Here a range may be empty, and its ends may depend on the state.
        let (ty, set, ends) = if let Type::Range(low, high, span) = domain {
            let ends = [low, high].map(|end| self.in_state(scope, end, &Ty::Int));
            let ty = match (&ends[0].ty, &ends[1].ty) {
                (Ty::Range(low, _), Ty::Range(_, high)) => Ty::Range(*low, *high),
                _ => Ty::Int,
            };
            (ty, Expr::op(Op::Interval, ends.iter().map(|end| end.expr.clone()), *span), ends.into())
        } else {
            let ty = self.type_(scope, domain);
            (ty.clone(), ty.declared(name.span).members(name.span), Vec::new())
        };
        let inner = self.new_scope(scope, self.scopes[scope].prefix.clone());
        let body_at = |this: &mut Self, value: Typed| {
            this.scopes[inner].names.insert(&name.name, (Entity::Value { value, writable: false }, name.span));
            this.of_type(inner, body, &Ty::Bool)
        };
        let local = self.model.add_local(name.clone());
        let general = body_at(self, Typed::leaf(Expr::local(local, name.span), ty.clone()));
        let listed = || ty.values().filter(|_| ends.iter().all(|end| end.expr.as_int().is_some()));
        if let Some(values) = (general.primed || general.temporal).then(listed).flatten() {
            let copies = values.into_iter().map(|value| body_at(self, Typed::literal(value, name.span))).collect();
            return self.operation(if binder == Binder::Forall { Operator::And } else { Operator::Or }, copies, span);
        }
        if general.temporal || indexes_a_primed_cell(&general.expr, local) {
            let message = "a quantifier over temporal formulas or primed cells needs a constant, finite range";
            return self.error("not-constant", name.span, message);
        }
        let expr = Expr::bind(binder, local, set, general.expr.clone(), span);
        Typed::over(&[ends, vec![general]].concat(), expr, Ty::Bool)
    }
}

fn indexes_a_primed_cell(expr: &Expr, local: throng_model::LocalId) -> bool {
    let mut is_local = |inner: &Expr| matches!(inner.kind, Kind::Local(id, _) if id == local);
    expr.contains(&mut |inner| matches!(inner.kind, Kind::Prime(_)) && inner.contains(&mut is_local))
}

fn arithmetic(op: Op, values: &[Typed], span: Span) -> Typed {
    let ty = match values {
        [left, right] => Ty::arithmetic(op, &left.ty, &right.ty),
        _ => Ty::arithmetic(Op::Subtract, &Ty::Range(0, 0), &values[0].ty),
    };
    match ty {
        Ty::Range(only, _) if values.iter().all(|value| value.expr.as_int().is_some()) => {
            Typed::literal(Value::Int(only), span)
        }
        _ => Typed::over(values, Expr::op(op, values.iter().map(|value| value.expr.clone()), span), ty),
    }
}

/// Decides a comparison of two literals.
pub fn compared(op: Op, operands: Vec<Expr>, span: Span) -> Expr {
    let [Some(a), Some(b)] = operands.iter().map(Expr::as_literal).collect::<Vec<_>>()[..] else {
        return Expr::op(op, operands, span);
    };
    let truth = match op {
        Op::Less => a < b,
        Op::LessEqual => a <= b,
        Op::Greater => a > b,
        Op::GreaterEqual => a >= b,
        _ => a == b,
    };
    Expr::bool(truth, span)
}
