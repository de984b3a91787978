//! Short ways to build expressions. The connectives fold literals and keep the order of evaluation.

use crate::{Binder, Bound, Expr, Kind, LocalId, Native, Op, Pattern, Span, Symbols, Value};

impl Expr {
    pub fn int(value: i64, span: Span) -> Expr {
        Expr::literal(Value::Int(value), span)
    }

    pub fn bool(value: bool, span: Span) -> Expr {
        Expr::literal(Value::Bool(value), span)
    }

    pub fn local(local: LocalId, span: Span) -> Expr {
        Expr::new(Kind::Local(local, Vec::new()), span)
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Kind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Literal(Value::Bool(value)) = self.kind { Some(value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Kind::Literal(Value::Int(value)) = self.kind { Some(value) } else { None }
    }

    /// A flat conjunction.
    ///
    /// ```
    /// use throng_model::{Expr, Span};
    /// let parts = [true, false].map(|truth| Expr::bool(truth, Span::NONE));
    /// assert_eq!(Expr::all(parts, Span::NONE).as_bool(), Some(false));
    /// ```
    pub fn all(conjuncts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        junction(true, conjuncts, span)
    }

    /// A flat disjunction.
    pub fn any(disjuncts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        junction(false, disjuncts, span)
    }

    /// The operands of a conjunction, or else this expression alone.
    pub fn conjuncts(&self) -> &[Expr] {
        if let Kind::And(parts) = &self.kind { parts } else { std::slice::from_ref(self) }
    }

    pub fn negated(self) -> Expr {
        let span = self.span;
        match &self.kind {
            Kind::Literal(Value::Bool(truth)) => Expr::bool(!truth, span),
            Kind::Op(Op::Not, operand) => operand[0].clone(),
            _ => Expr::op(Op::Not, [self], span),
        }
    }

    pub fn primed(self) -> Expr {
        let span = self.span;
        Expr::new(Kind::Prime(self), span)
    }

    /// `self op right`, at the place of both.
    pub fn binary(self, op: Op, right: Expr) -> Expr {
        let span = self.span.to(right.span);
        Expr::op(op, [self, right], span)
    }

    pub fn conditional(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
        match condition.as_bool() {
            Some(true) => then,
            Some(false) => otherwise,
            None => Expr::new(Kind::If(condition, then, otherwise), span),
        }
    }

    /// A binder over one name.
    pub fn bind(binder: Binder, local: LocalId, domain: Expr, body: Expr, span: Span) -> Expr {
        let bound = Bound { pattern: Pattern::Name(local), domain: Some(domain) };
        Expr::new(Kind::Bind(binder, vec![bound], body), span)
    }

    /// An evaluation error. Its message is `text` followed by the values of `details`.
    pub fn fail(symbols: &Symbols, text: &str, details: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        let text = Expr::literal(Value::Str(symbols.get(text)), span);
        Expr::new(Kind::Native(Native::Fail, [text].into_iter().chain(details).collect()), span)
    }

    /// Whether `test` holds of this expression or of one inside it. It does not enter called definitions.
    pub fn contains(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            if test(expr) {
                return true;
            }
            pending.extend(expr.children().into_iter().rev());
        }
        false
    }

    /// This node with each of its [`children`](Expr::children) replaced, in their order.
    pub fn map_children(&self, map: &mut impl FnMut(&Expr) -> Expr) -> Expr {
        fn each(all: &[Expr], map: &mut impl FnMut(&Expr) -> Expr) -> Vec<Expr> {
            all.iter().map(map).collect()
        }
        fn domains(bounds: &[Bound], map: &mut impl FnMut(&Expr) -> Expr) -> Vec<Bound> {
            let mapped =
                |old: &Bound| Bound { pattern: old.pattern.clone(), domain: old.domain.as_ref().map(&mut *map) };
            bounds.iter().map(mapped).collect()
        }
        let kind = match &self.kind {
            Kind::Literal(_) | Kind::Parameter(_) | Kind::Variable(_) => return self.clone(),
            Kind::Local(id, all) => Kind::Local(*id, each(all, map)),
            Kind::Call(id, all) => Kind::Call(*id, each(all, map)),
            Kind::Lambda(names, a) => Kind::Lambda(names.clone(), map(a)),
            Kind::Let(values, a) => Kind::Let(values.iter().map(|(id, value)| (*id, map(value))).collect(), map(a)),
            Kind::Op(op, all) => Kind::Op(*op, each(all, map)),
            Kind::Native(native, all) => Kind::Native(*native, each(all, map)),
            Kind::And(all) => Kind::And(each(all, map)),
            Kind::Or(all) => Kind::Or(each(all, map)),
            Kind::Implies(a, b) => Kind::Implies(map(a), map(b)),
            Kind::If(a, b, c) => Kind::If(map(a), map(b), map(c)),
            Kind::Case(arms, default) => {
                Kind::Case(arms.iter().map(|(a, b)| (map(a), map(b))).collect(), default.as_ref().map(map))
            }
            Kind::Bind(binder, bounds, a) => Kind::Bind(*binder, domains(bounds, map), map(a)),
            Kind::RecursiveFunction(id, bounds, a) => Kind::RecursiveFunction(*id, domains(bounds, map), map(a)),
            Kind::Except(function, updates) => {
                let function = map(function);
                let mapped = |old: &crate::Update| crate::Update {
                    path: each(&old.path, map),
                    old: old.old,
                    value: map(&old.value),
                };
                Kind::Except(function, updates.iter().map(mapped).collect())
            }
            Kind::Prime(a) => Kind::Prime(map(a)),
            Kind::Unchanged(a) => Kind::Unchanged(map(a)),
            Kind::Enabled(a) => Kind::Enabled(map(a)),
            Kind::Compose(a, b) => Kind::Compose(map(a), map(b)),
            Kind::StepOrStutter(a, b) => Kind::StepOrStutter(map(a), map(b)),
            Kind::ChangingStep(a, b) => Kind::ChangingStep(map(a), map(b)),
            Kind::Action(id, arguments, a) => Kind::Action(*id, each(arguments, map), map(a)),
            Kind::Relation(variables, a) => Kind::Relation(variables.clone(), map(a)),
            Kind::Temporal(operator, all) => Kind::Temporal(*operator, each(all, map)),
        };
        Expr::new(kind, self.span)
    }
}

fn junction(conjunction: bool, operands: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let mut parts = Vec::new();
    for operand in operands {
        match (&operand.kind, conjunction) {
            (Kind::And(inner), true) | (Kind::Or(inner), false) => parts.extend(inner.iter().cloned()),
            _ if operand.as_bool() == Some(conjunction) => {}
            _ => parts.push(operand),
        }
        if parts.last().is_some_and(|last| last.as_bool() == Some(!conjunction)) {
            break;
        }
    }
    match parts.len() {
        0 => Expr::bool(conjunction, span),
        1 => parts.remove(0),
        _ => Expr::new(if conjunction { Kind::And(parts) } else { Kind::Or(parts) }, span),
    }
}
