//! Expressions.

use hashbrown::HashSet;
use throng_model::{Bound, Diagnostic, Expr, Kind, Op, Pattern, Span, Temporal, Update, Value};

use super::definition::let_in;
use super::{Resolver, placeholder, primitives};
use crate::syntax::ast::{self, Core, Form, Ident, Quantifier};

impl Resolver {
    pub fn expression(&mut self, expr: &ast::Expr) -> Expr {
        crate::with_stack(|| self.form(&expr.form, expr.span))
    }

    fn expressions(&mut self, all: &[ast::Expr]) -> Vec<Expr> {
        all.iter().map(|expr| self.expression(expr)).collect()
    }

    fn form(&mut self, form: &Form, span: Span) -> Expr {
        match form {
            Form::Invalid => placeholder(span),
            Form::Literal(value) => Expr::literal(value.clone(), span),
            Form::String(text) => Expr::literal(Value::Str(self.model.symbols.intern(text)), span),
            Form::Apply(name, arguments) => self.application(name, arguments, span),
            Form::Path(steps) => self.path(steps, span),
            Form::Core(core, operands) | Form::Chain(core, operands) => {
                if matches!(core, Core::Op(Op::Record | Op::Records)) {
                    self.check_fields(operands);
                }
                primitives::build(*core, self.expressions(operands), span)
            }
            Form::Parenthesized(inner) | Form::Label(_, _, inner) => self.expression(inner),
            Form::Case(arms, default) => {
                let arms = arms.iter().map(|(guard, value)| (self.expression(guard), self.expression(value))).collect();
                Expr::new(Kind::Case(arms, default.as_ref().map(|default| self.expression(default))), span)
            }
            Form::Let(units, body) => {
                self.scoped(|resolver| let_in(resolver.let_values(units), resolver.expression(body), span))
            }
            Form::Bind(quantifier, bounds, body) => {
                self.scoped(|resolver| resolver.binding(quantifier, bounds, body, span))
            }
            Form::Except(function, updates) => {
                let function = self.expression(function);
                Expr::new(Kind::Except(function, updates.iter().map(|update| self.update(update)).collect()), span)
            }
        }
    }

    fn check_fields(&mut self, operands: &[ast::Expr]) {
        let mut seen = HashSet::new();
        for field in operands.iter().step_by(2) {
            if let Form::String(name) = &*field.form
                && !seen.insert(name)
            {
                let message = format!("the field `{name}` is given twice");
                self.diagnostics.push(Diagnostic::error("duplicate-field", field.span, message));
            }
        }
    }

    fn update(&mut self, update: &ast::Update) -> Update {
        let path = self.expressions(&update.path);
        self.scoped(|resolver| {
            let old = resolver.bind(&Ident { name: "@".into(), span: update.value.span }, 0);
            Update { path, old, value: resolver.expression(&update.value) }
        })
    }

    fn binding(&mut self, quantifier: &Quantifier, written: &[ast::Bound], body: &ast::Expr, span: Span) -> Expr {
        let domains: Vec<_> = written.iter().map(|bound| Some(self.expression(bound.domain.as_ref()?))).collect();
        let mut bounds = Vec::new();
        for (bound, domain) in written.iter().zip(domains) {
            let locals: Vec<_> = bound.names.iter().map(|name| self.bind(name, 0)).collect();
            if bound.tuple {
                bounds.push(Bound { pattern: Pattern::Tuple(locals), domain });
            } else {
                bounds.extend(
                    locals.into_iter().map(|local| Bound { pattern: Pattern::Name(local), domain: domain.clone() }),
                );
            }
        }
        let kind = match quantifier {
            Quantifier::Binder(binder) => Kind::Bind(*binder, bounds, self.expression(body)),
            Quantifier::Function(name) => {
                // A clash is reported where the definition is named, and there is none if RECURSIVE announced it.
                let may_shadow = std::mem::replace(&mut self.may_shadow, true);
                let function = self.bind(name, 0);
                self.may_shadow = may_shadow;
                Kind::RecursiveFunction(function, bounds, self.expression(body))
            }
            Quantifier::Temporal(spelling) => {
                self.expression(body);
                Kind::Temporal(Temporal::Unsupported(spelling), Vec::new())
            }
            Quantifier::Lambda => {
                let message = "a LAMBDA is allowed only as the argument for a parameter such as `Op(_)`";
                return self.fail(Diagnostic::error("arity", span, message));
            }
        };
        Expr::new(kind, span)
    }
}
