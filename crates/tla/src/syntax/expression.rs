//! Operators by precedence, bulleted lists, and the expressions that start with a keyword.

use std::rc::Rc;

use throng_model::{Binder, Diagnostic, Op, Rational64, Span, Value};

use super::ast::{Bound, Core, Expr, Form, Ident, Quantifier};
use super::lexer::{self, Kind};
use super::operators::{Fixity, Grouping, Operator};
use super::parser::{Parsed, Parser};

/// The operator to the left of an operand, and its place.
pub(super) type Pending = Option<(&'static Operator, Span)>;

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.operand_of(None)
    }

    fn operand_of(&mut self, left: Pending) -> Parsed<Expr> {
        self.nested(|parser| {
            let first = parser.operand(left)?;
            parser.extend(first, left)
        })
    }

    /// Applies to `expr` every following operator that binds more tightly than `left`.
    fn extend(&mut self, mut expr: Expr, left: Pending) -> Parsed<Expr> {
        loop {
            let start = expr.span;
            let form = match self.peek() {
                Kind::Mark("[" | ".") => Form::Core(Core::Op(Op::Apply), vec![expr, self.key()?]),
                Kind::Operator(operator) if operator.fixity != Fixity::Prefix => {
                    match left.map(|(left, span)| (left.before(operator), left, span)) {
                        None | Some((Grouping::Right, ..)) => self.application(expr, operator)?,
                        Some((Grouping::Left, ..)) => return Ok(expr),
                        Some((Grouping::Ambiguous, left, span)) => return Err(self.conflict(left, span, operator)),
                    }
                }
                _ => return Ok(expr),
            };
            expr = self.node(form, start)?;
        }
    }

    fn application(&mut self, first: Expr, operator: &'static Operator) -> Parsed<Form> {
        let name = self.take_name();
        if operator.fixity == Fixity::Postfix {
            return Ok(Form::Apply(name, vec![first]));
        }
        let left = Some((operator, name.span));
        let mut operands = vec![first, self.operand_of(left)?];
        let core = match operator.name() {
            "/\\" => Core::And,
            "\\/" => Core::Or,
            "\\X" => Core::Op(Op::Product),
            _ => return Ok(Form::Apply(name, operands)),
        };
        while self.eat(operator.name()) {
            operands.push(self.operand_of(left)?);
        }
        Ok(if matches!(core, Core::Op(_)) { Form::Core(core, operands) } else { Form::Chain(core, operands) })
    }

    fn conflict(&self, left: &Operator, left_span: Span, right: &Operator) -> Box<Diagnostic> {
        let message = format!("TLA+ does not say whether `{}` or `{}` binds more tightly", left.name(), right.name());
        let diagnostic = Diagnostic::error("precedence", self.token().span, message);
        Box::new(diagnostic.note(left_span, "the other operator").help("add parentheses"))
    }

    fn operand(&mut self, left: Pending) -> Parsed<Expr> {
        let start = self.token().span;
        let form = match self.peek() {
            Kind::Name | Kind::Step => return self.reference_or_label(left),
            Kind::Operator(_) if matches!(self.spelling(self.token()), "/\\" | "\\/" | "∧" | "∨") => {
                self.bullets()?
            }
            Kind::Operator(operator) if operator.name() == "-" && self.is_applied_to_pair() => return self.reference(),
            Kind::Operator(operator) if operator.fixity == Fixity::Prefix || operator.name() == "-" => {
                self.prefixed()?
            }
            Kind::Operator(_) if matches!(self.ahead(1), Kind::Mark("(" | "!")) => return self.reference(),
            Kind::Number => Form::Literal(self.number()?),
            Kind::Mark(".") if self.ahead(1) == Kind::Number => Form::Literal(self.number()?),
            Kind::String => {
                let token = self.advance();
                let text: Rc<str> = lexer::unquote(self.spelling(token)).into();
                self.strings.push(text.clone());
                Form::String(text)
            }
            Kind::Mark("(" | "{" | "[" | "<<") => return self.bracketed(),
            Kind::Mark("WF_" | "SF_") => self.fairness()?,
            _ => self.keyword_expression()?,
        };
        self.node(form, start)
    }

    /// Whether `(a, b)` follows the next token. It looks no further than the next such token, to stay linear.
    fn is_applied_to_pair(&self) -> bool {
        let (minus, mut open) = (self.peek(), 0);
        for (distance, token) in self.tokens[self.at..].iter().enumerate().skip(1) {
            match token.kind {
                Kind::Mark("(") if distance == 1 => open += 1,
                Kind::Mark("(" | "[" | "{" | "<<") if open > 0 => open += 1,
                Kind::Mark(")" | "]" | "]_" | "}" | ">>" | ">>_") => open -= 1,
                Kind::Mark(",") if open == 1 => return true,
                Kind::Mark("\\A" | "\\E" | "\\AA" | "\\EE" | "LET") if open == 1 => return false,
                kind if kind == minus && self.ahead(distance + 1) == Kind::Mark("(") => return false,
                _ => {}
            }
            if open <= 0 {
                break;
            }
        }
        false
    }

    fn prefixed(&mut self) -> Parsed<Form> {
        let mut name = self.take_name();
        if &*name.name == "-" {
            name.name = "-.".into();
        }
        let operand = self.operand_of(Operator::named(&name.name).map(|operator| (operator, name.span)))?;
        Ok(Form::Apply(name, vec![operand]))
    }

    fn bullets(&mut self) -> Parsed<Form> {
        let first = self.token();
        let core = if self.is("/\\") { Core::And } else { Core::Or };
        let outer = self.bullet.replace(first.column);
        let mut items = Vec::new();
        while self.token().kind == first.kind && self.token().column == first.column {
            self.advance();
            items.push(self.expression()?);
        }
        self.bullet = outer;
        Ok(Form::Core(core, items))
    }

    pub fn number(&mut self) -> Parsed<Value> {
        let start = self.token().span;
        let point = if self.eat(".") { "." } else { "" };
        let token = self.advance();
        let text = format!("{point}{}", self.spelling(token));
        let value = match (lexer::radix(&text), text.split_once('.')) {
            (Some(radix), _) => i64::from_str_radix(&text[2..], radix).ok().map(Value::Int),
            (None, None) => text.parse().ok().map(Value::Int),
            (None, Some((whole, fraction))) => {
                let digits = format!("{whole}{fraction}").parse().ok();
                let scale = 10_i64.checked_pow(fraction.len() as u32);
                digits.zip(scale).map(|(digits, scale)| Value::Real(Rational64::new(digits, scale).into()))
            }
        };
        value.ok_or_else(|| {
            Diagnostic::error("overflow", self.since(start), "this number does not fit in 64 bits").into()
        })
    }

    fn keyword_expression(&mut self) -> Parsed<Form> {
        let quantifier = match self.peek() {
            Kind::Mark("IF") => return self.conditional(),
            Kind::Mark("CASE") => return self.case(),
            Kind::Mark("LET") => return self.let_in(),
            Kind::Mark("\\A") => Quantifier::Binder(Binder::Forall),
            Kind::Mark("\\E") => Quantifier::Binder(Binder::Exists),
            Kind::Mark("CHOOSE") => Quantifier::Binder(Binder::Choose),
            Kind::Mark("LAMBDA") => Quantifier::Lambda,
            Kind::Mark(spelling @ ("\\AA" | "\\EE")) => Quantifier::Temporal(spelling),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        let bounds = match quantifier {
            Quantifier::Binder(Binder::Choose) => vec![self.single_bound()?],
            Quantifier::Binder(_) => self.bounds_or_names()?,
            _ => vec![Bound { names: self.list(Self::name)?, tuple: false, domain: None }],
        };
        self.expect(":")?;
        Ok(Form::Bind(quantifier, bounds, self.expression()?))
    }

    fn after(&mut self, keyword: &str) -> Parsed<Expr> {
        self.expect(keyword)?;
        self.expression()
    }

    fn conditional(&mut self) -> Parsed<Form> {
        Ok(Form::Core(Core::If, vec![self.after("IF")?, self.after("THEN")?, self.after("ELSE")?]))
    }

    fn case(&mut self) -> Parsed<Form> {
        let mut arms = vec![(self.after("CASE")?, self.after("->")?)];
        while self.eat("[]") {
            if self.eat("OTHER") {
                return Ok(Form::Case(arms, Some(self.after("->")?)));
            }
            arms.push((self.expression()?, self.after("->")?));
        }
        Ok(Form::Case(arms, None))
    }

    fn let_in(&mut self) -> Parsed<Form> {
        self.advance();
        let mut units = vec![self.let_unit()?];
        while self.is("RECURSIVE") || self.starts_definition() {
            units.push(self.let_unit()?);
        }
        Ok(Form::Let(units, self.after("IN")?))
    }

    /// `x` or `<<x, y>>`, with or without a domain.
    fn single_bound(&mut self) -> Parsed<Bound> {
        let tuple = self.is("<<");
        let names = if tuple { self.tuple_of_names()? } else { vec![self.name()?] };
        let domain = if self.eat("\\in") { Some(self.expression()?) } else { None };
        Ok(Bound { names, tuple, domain })
    }

    fn tuple_of_names(&mut self) -> Parsed<Vec<Ident>> {
        self.advance();
        let names = self.list(Self::name)?;
        self.expect(">>")?;
        Ok(names)
    }

    pub(super) fn bounds(&mut self) -> Parsed<Vec<Bound>> {
        self.list(|parser| {
            let tuple = parser.is("<<");
            let names = if tuple { parser.tuple_of_names()? } else { parser.list(Self::name)? };
            Ok(Bound { names, tuple, domain: Some(parser.after("\\in")?) })
        })
    }

    pub(super) fn bounds_or_names(&mut self) -> Parsed<Vec<Bound>> {
        let start = self.at;
        match self.list(Self::name) {
            Ok(names) if !self.is("\\in") => Ok(vec![Bound { names, tuple: false, domain: None }]),
            _ => {
                self.at = start;
                self.bounds()
            }
        }
    }
}
