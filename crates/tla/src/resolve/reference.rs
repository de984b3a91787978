//! Applies what a name means to its arguments.

use std::rc::Rc;

use throng_model::{Diagnostic, Expr, Kind, LocalId, Span};

use super::definition::lambda;
use super::scope::{Meaning, Target};
use super::{Arities, Resolver, count, first_order, placeholder, primitives};
use crate::syntax::ast::{self, Form, Ident, Quantifier, Selector, Step};

/// A bound name's value, to be passed to a definition that was made in its scope.
pub type Captured = (Expr, Arities);

/// What the names at the start of `I(a)!J!Op(b)!1` lead to.
pub struct Member<'a> {
    pub meaning: Rc<Meaning>,
    /// The frame that the member was defined in, as seen from here. Absent if that is the current one.
    pub captured: Option<Vec<Captured>>,
    /// Parameters for the instances whose arguments are left out, as in the operator `I!Op` for `I(x) == ...`.
    pub open: Vec<LocalId>,
    /// The step that names the member, and those after it.
    pub steps: &'a [Step],
}

impl Resolver {
    /// `target` applied to as many arguments as it takes.
    pub fn call(
        &mut self,
        target: Target,
        captured: Option<&[Captured]>,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Expr {
        let kind = match target {
            Target::Local(position) => Kind::Local(self.frame[position].0, arguments),
            Target::Parameter(parameter) => Kind::Parameter(parameter),
            Target::Variable(variable) => Kind::Variable(variable),
            Target::Definition(id, depth) => {
                arguments.splice(..0, self.capture(captured, depth, span).into_iter().map(|(value, _)| value));
                Kind::Call(id, arguments)
            }
            Target::Core(core) => return primitives::build(core, arguments, span),
            Target::Native(native) => Kind::Native(native, arguments),
            Target::Instance(..) => {
                let error = Diagnostic::error("instance", span, "this names an instance, which has no value");
                return self.fail(error.help("select one of its definitions with `!`"));
            }
        };
        Expr::new(kind, span)
    }

    pub(super) fn capture(&mut self, captured: Option<&[Captured]>, depth: usize, span: Span) -> Vec<Captured> {
        if let Some(captured) = captured {
            return captured[..depth].to_vec();
        }
        let frame = self.frame[..depth].to_vec();
        frame.into_iter().map(|(local, arities)| (self.pass_local(local, &arities, span), arities)).collect()
    }

    /// A local as an argument: itself, or a `Lambda` that applies it.
    fn pass_local(&mut self, local: LocalId, arities: &[usize], span: Span) -> Expr {
        let (parameters, arguments) = self.forwarded(arities, span);
        lambda(parameters, Expr::new(Kind::Local(local, arguments), span), span)
    }

    /// Fresh parameters, and the arguments that pass them on.
    pub(super) fn forwarded(&mut self, arities: &[usize], span: Span) -> (Vec<LocalId>, Vec<Expr>) {
        let forward = |&arity: &usize| {
            let parameter = self.local("arg", span);
            (parameter, self.pass_local(parameter, &first_order(arity), span))
        };
        arities.iter().map(forward).unzip()
    }

    /// The arguments for an operator, or none if they do not fit it.
    pub(super) fn arguments(&mut self, arities: &[usize], written: &[ast::Expr], name: Span) -> Option<Vec<Expr>> {
        if arities.len() == written.len() {
            return Some(arities.iter().zip(written).map(|(&arity, value)| self.argument(value, arity)).collect());
        }
        let (takes, given) = (count(arities.len(), "argument"), written.len());
        let given = if given == 0 { "none".to_string() } else { given.to_string() };
        let message = format!("`{}` takes {takes}, but is given {given}", self.model.sources.text(name));
        self.diagnostics.push(Diagnostic::error("arity", name, message));
        None
    }

    pub(super) fn application(&mut self, name: &Ident, arguments: &[ast::Expr], span: Span) -> Expr {
        let Some(meaning) = self.find(&name.name) else {
            self.diagnostics.push(self.unknown(name));
            for value in arguments {
                // It is not known which of the arguments are meant as operators.
                let names_operator = value.as_name().is_some_and(|name| self.find(&name.name).is_some());
                if !names_operator && !matches!(*value.form, Form::Bind(Quantifier::Lambda, ..) | Form::Path(_)) {
                    self.expression(value);
                }
            }
            return placeholder(span);
        };
        match self.arguments(&meaning.arities, arguments, name.span) {
            Some(arguments) => self.call(meaning.target, None, arguments, span),
            None => placeholder(span),
        }
    }

    pub(super) fn path(&mut self, steps: &[Step], span: Span) -> Expr {
        let applied = self.member(steps, false).and_then(|member| match member.steps {
            [last] => {
                let arguments = self.arguments(&member.meaning.arities, &last.arguments, last.span)?;
                Some(self.call(member.meaning.target, member.captured.as_deref(), arguments, span))
            }
            _ => self.select(&member, 0, span),
        });
        applied.unwrap_or_else(|| placeholder(span))
    }

    fn member<'a>(&mut self, steps: &'a [Step], as_operator: bool) -> Option<Member<'a>> {
        let name = self.step_name(&steps[0])?;
        let meaning = self.find(&name.name).ok_or_else(|| self.diagnostics.push(self.unknown(&name))).ok()?;
        let mut member = Member { meaning, captured: None, open: Vec::new(), steps };
        while let (Target::Instance(scope, depth), [instance, next, ..]) = (member.meaning.target, member.steps) {
            let mut captured = self.capture(member.captured.as_deref(), depth, instance.span);
            let (open, arguments) = match as_operator && instance.arguments.is_empty() {
                true => self.forwarded(&member.meaning.arities, instance.span),
                false => (Vec::new(), self.arguments(&member.meaning.arities, &instance.arguments, instance.span)?),
            };
            member.open.extend(open);
            captured.extend(arguments.into_iter().zip(member.meaning.arities.iter().map(|&arity| first_order(arity))));
            let name = self.step_name(next)?;
            let members = &self.scopes[scope.0].names;
            let Some(entry) = members.get(&name.name) else {
                let message = format!("`{}` has no definition `{}`", self.model.sources.text(instance.span), name.name);
                let error = Diagnostic::error("unknown-name", name.span, message);
                self.diagnostics.push(error.suggest(&name.name, members.keys().map(|name| &**name)));
                return None;
            };
            member = Member {
                meaning: entry.meaning.clone(),
                captured: Some(captured),
                steps: &member.steps[1..],
                ..member
            };
        }
        Some(member)
    }

    fn step_name(&mut self, step: &Step) -> Option<Ident> {
        let Selector::Name(name) = &step.selector else {
            self.diagnostics.push(Diagnostic::error("selector", step.span, "expected the name of a definition"));
            return None;
        };
        Some(Ident { name: name.clone(), span: step.span })
    }

    /// An expression or, if `arity` is positive, an operator as a `Lambda`.
    pub fn argument(&mut self, value: &ast::Expr, arity: usize) -> Expr {
        if arity == 0 {
            return self.expression(value);
        }
        let errors = self.diagnostics.len();
        let operator = self.operator(value, arity);
        operator.unwrap_or_else(|| {
            if self.diagnostics.len() == errors {
                let message = format!("expected an operator that takes {}", count(arity, "argument"));
                self.diagnostics
                    .push(Diagnostic::error("arity", value.span, message).help("name one, or write a LAMBDA"));
            }
            placeholder(value.span)
        })
    }

    fn operator(&mut self, value: &ast::Expr, arity: usize) -> Option<Expr> {
        let span = value.span;
        let named;
        let steps = match &*value.form {
            Form::Parenthesized(inner) => return crate::with_stack(|| self.operator(inner, arity)),
            Form::Bind(Quantifier::Lambda, bounds, body) if bounds[0].names.len() == arity => {
                return Some(self.scoped(|resolver| {
                    let parameters = bounds[0].names.iter().map(|name| resolver.bind(name, 0)).collect();
                    lambda(parameters, resolver.expression(body), span)
                }));
            }
            Form::Path(steps) => &steps[..],
            _ => {
                named = [Step { selector: Selector::Name(value.as_name()?.name.clone()), arguments: Vec::new(), span }];
                &named
            }
        };
        let member = self.member(steps, true)?;
        let [last] = member.steps else { return self.select(&member, arity, span) };
        let own_arity = arity.checked_sub(member.open.len())?;
        (last.arguments.is_empty() && member.meaning.arities == first_order(own_arity)).then(|| {
            let (parameters, arguments) = self.forwarded(&member.meaning.arities, span);
            let parameters = [&member.open[..], &parameters].concat();
            lambda(parameters, self.call(member.meaning.target, member.captured.as_deref(), arguments, span), span)
        })
    }

    /// If `value` is a path such as `I!Op` to an operator that takes arguments, a meaning for it.
    pub(super) fn qualified_operator(&mut self, name: &Ident, value: &ast::Expr) -> Option<Meaning> {
        let Form::Path(steps) = &*value.form else { return None };
        let member = self.member(steps, true)?;
        let arity = member.open.len()
            + match member.steps {
                [last] if last.arguments.is_empty() => member.meaning.arities.len(),
                [_] => 0,
                _ => member.open_names(),
            };
        if arity == 0 {
            return None;
        }
        let id = self.reserve(name);
        self.fill(id, &self.frame.clone(), |resolver| unwrap_lambda(resolver.argument(value, arity)));
        Some(Meaning::new(Target::Definition(id, self.frame.len()), first_order(arity), name.span))
    }
}

pub fn unwrap_lambda(operator: Expr) -> (Vec<LocalId>, Expr) {
    match &operator.kind {
        Kind::Lambda(parameters, body) => (parameters.clone(), body.clone()),
        _ => (Vec::new(), operator),
    }
}
