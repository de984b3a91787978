//! The expressions that start with a bracket, and subscripts.

use throng_model::{Binder, Op, Temporal};

use super::ast::{Bound, Core, Expr, Form, Quantifier, Update};
use super::lexer::Kind;
use super::parser::{Parsed, Parser, error};

impl Parser<'_> {
    pub(super) fn bracketed(&mut self) -> Parsed<Expr> {
        let open = self.advance();
        let form = match open.kind {
            Kind::Mark("(") => self.expression().and_then(|inner| self.close(")", Form::Parenthesized(inner))),
            Kind::Mark("{") => self.set().and_then(|form| self.close("}", form)),
            Kind::Mark("[") => self.square(),
            _ => self.angle(),
        };
        self.node(form?, open.span)
    }

    fn close(&mut self, bracket: &str, form: Form) -> Parsed<Form> {
        self.expect(bracket).map(|()| form)
    }

    fn set(&mut self) -> Parsed<Form> {
        let strings_before = self.strings.len();
        let members = if self.is("}") { Vec::new() } else { self.list(Self::expression)? };
        let ([first], true) = (&members[..], self.is(":")) else { return Ok(Form::Core(Core::Op(Op::SetOf), members)) };
        self.advance();
        if let Some(bound) = as_bound(first) {
            return Ok(Form::Bind(Quantifier::Binder(Binder::Filter), vec![bound], self.expression()?));
        }
        let strings_in_body = self.strings.len() - strings_before;
        let bounds = self.bounds()?;
        // TLC reads the domains before the body.
        self.strings[strings_before..].rotate_left(strings_in_body);
        Ok(Form::Bind(Quantifier::Binder(Binder::Map), bounds, first.clone()))
    }

    fn angle(&mut self) -> Parsed<Form> {
        let mut items = if self.is(">>") { Vec::new() } else { self.list(Self::expression)? };
        if items.len() == 1 && self.eat(">>_") {
            items.push(self.subscript()?);
            return Ok(Form::Core(Core::ChangingStep, items));
        }
        self.close(">>", Form::Core(Core::Op(Op::Tuple), items))
    }

    fn square(&mut self) -> Parsed<Form> {
        let form = match self.ahead(1) {
            Kind::Mark("|->") => self.fields("|->", Op::Record)?,
            Kind::Mark(":") => self.fields(":", Op::Records)?,
            _ => {
                let first = self.expression()?;
                if self.eat("]_") {
                    return Ok(Form::Core(Core::StepOrStutter, vec![first, self.subscript()?]));
                } else if self.eat("->") {
                    Form::Core(Core::Op(Op::Functions), vec![first, self.expression()?])
                } else if self.eat("EXCEPT") {
                    Form::Except(first, self.list(Self::update)?)
                } else {
                    self.function(&first)?
                }
            }
        };
        self.close("]", form)
    }

    fn function(&mut self, first: &Expr) -> Parsed<Form> {
        let mut bounds = Vec::from_iter(as_bound(first));
        if (!bounds.is_empty() || first.as_name().is_some()) && self.eat(",") {
            bounds.extend(self.bounds()?);
        }
        match (first.as_name(), bounds.first_mut()) {
            (Some(name), Some(next)) if !next.tuple => next.names.insert(0, name.clone()),
            (None, Some(_)) => {}
            _ => return Err(self.expected("`->`, `EXCEPT` or `]_`")),
        }
        self.expect("|->")?;
        Ok(Form::Bind(Quantifier::Binder(Binder::Function), bounds, self.expression()?))
    }

    fn fields(&mut self, separator: &str, op: Op) -> Parsed<Form> {
        let fields = self.list(|parser| {
            let name = parser.field()?;
            parser.expect(separator)?;
            Ok([name, parser.expression()?])
        })?;
        Ok(Form::Core(Core::Op(op), fields.into_iter().flatten().collect()))
    }

    /// A field's name, as a string. Keywords may name fields.
    fn field(&mut self) -> Parsed<Expr> {
        let is_word = self.spelling(self.token()).starts_with(|c: char| c.is_ascii_alphabetic());
        if self.peek() != Kind::Name && (self.peek() == Kind::End || !is_word) {
            return Err(self.expected("a field name"));
        }
        let name = self.take_name();
        self.node(Form::String(name.name), name.span)
    }

    /// `.field`, `[key]` or `[a, b]`.
    pub(super) fn key(&mut self) -> Parsed<Expr> {
        if self.eat(".") {
            return self.field();
        }
        let start = self.token().span;
        self.expect("[")?;
        let mut keys = self.list(Self::expression)?;
        self.expect("]")?;
        if keys.len() == 1 { Ok(keys.remove(0)) } else { self.node(Form::Core(Core::Op(Op::Tuple), keys), start) }
    }

    fn update(&mut self) -> Parsed<Update> {
        self.expect("!")?;
        let mut path = vec![self.key()?];
        while self.is(".") || self.is("[") {
            path.push(self.key()?);
        }
        self.expect("=")?;
        Ok(Update { path, value: self.expression()? })
    }

    fn subscript(&mut self) -> Parsed<Expr> {
        match self.peek() {
            Kind::Name => self.reference(),
            Kind::Mark("(" | "{" | "[" | "<<") => self.nested(Self::bracketed),
            _ => Err(self.expected("a subscript, such as `vars` or `<<x, y>>`")),
        }
    }

    pub(super) fn fairness(&mut self) -> Parsed<Form> {
        let strength = if self.is("WF_") { Temporal::WeakFairness } else { Temporal::StrongFairness };
        let start = self.advance().span;
        let (subscript, mut actions) = if self.peek() == Kind::Name {
            // In `WF_vars(A)`, what looks like the argument of `vars` is the action.
            let mut steps = self.steps()?;
            let mut actions = self.parenthesized(Self::expression)?;
            if let (true, Some(last)) = (actions.is_empty(), steps.last_mut()) {
                actions = std::mem::take(&mut last.arguments);
            }
            (self.path(steps)?, actions)
        } else {
            (self.subscript()?, self.parenthesized(Self::expression)?)
        };
        if actions.len() != 1 {
            return Err(error(self.since(start), "fairness takes a subscript and one action, as in `WF_vars(Next)`"));
        }
        actions.push(subscript);
        Ok(Form::Core(Core::Temporal(strength), actions))
    }
}

/// Reads `x \in S` or `<<x, y>> \in S` as binding its names.
fn as_bound(expr: &Expr) -> Option<Bound> {
    let Form::Apply(operator, operands) = &*expr.form else { return None };
    let ("\\in", [pattern, domain]) = (&*operator.name, &operands[..]) else { return None };
    let (names, tuple) = match &*pattern.form {
        Form::Core(Core::Op(Op::Tuple), names) if !names.is_empty() => (&names[..], true),
        _ => (std::slice::from_ref(pattern), false),
    };
    let names = names.iter().map(|name| name.as_name().cloned()).collect::<Option<_>>()?;
    Some(Bound { names, tuple, domain: Some(domain.clone()) })
}
