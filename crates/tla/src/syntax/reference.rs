//! Names with their arguments, `!` selectors, and labels.

use throng_model::Span;

use super::ast::{Expr, Form, Ident, Selector, Step};
use super::expression::Pending;
use super::lexer::Kind;
use super::operators::{Fixity, Grouping, Operator};
use super::parser::{Parsed, Parser, error};

impl Parser<'_> {
    pub fn reference(&mut self) -> Parsed<Expr> {
        let steps = self.steps()?;
        self.path(steps)
    }

    pub(super) fn reference_or_label(&mut self, left: Pending) -> Parsed<Expr> {
        let reference = self.reference()?;
        if !self.eat("::") {
            return Ok(reference);
        }
        let malformed = || error(reference.span, "a label is a name, with the bound names around it as parameters");
        let Form::Apply(name, arguments) = &*reference.form else { return Err(malformed()) };
        let parameters = arguments.iter().map(|argument| argument.as_name().cloned().ok_or_else(malformed));
        let (parameters, body) = (parameters.collect::<Parsed<_>>()?, self.expression()?);
        if let (Some((left, _)), Some(inner)) = (left, self.outermost_operator(&body))
            && left.before(inner) != Grouping::Right
        {
            return Err(error(name.span, "this label changes how the operators around it group; add parentheses"));
        }
        self.node(Form::Label(name.clone(), parameters, body), name.span)
    }

    fn outermost_operator(&self, expr: &Expr) -> Option<&'static Operator> {
        match &*expr.form {
            Form::Apply(name, _) => Operator::named(&name.name).filter(|operator| operator.fixity != Fixity::Prefix),
            Form::Chain(core, _) => Operator::named(if *core == super::ast::Core::And { "/\\" } else { "\\/" }),
            _ => None,
        }
    }

    pub(super) fn steps(&mut self) -> Parsed<Vec<Step>> {
        let mut steps = vec![self.step()?];
        while self.eat("!") {
            if self.is("=") && !matches!(self.ahead(1), Kind::Mark("(" | "," | ")")) {
                let span = self.tokens[self.at - 1].span.to(self.token().span);
                return Err(Box::new(error(span, "TLA+ has no `!=`").help("write `#` or `/=`")));
            }
            steps.push(self.step()?);
        }
        Ok(steps)
    }

    pub(super) fn path(&self, mut steps: Vec<Step>) -> Parsed<Expr> {
        let start = steps.first().map_or(Span::NONE, |step| step.span);
        let form = match &mut steps[..] {
            [Step { selector: Selector::Name(name), arguments, span }] => {
                Form::Apply(Ident { name: name.clone(), span: *span }, std::mem::take(arguments))
            }
            _ => Form::Path(steps),
        };
        self.node(form, start)
    }

    fn step(&mut self) -> Parsed<Step> {
        let token = self.token();
        let follows_bang = self.at > 0 && self.tokens[self.at - 1].kind == Kind::Mark("!");
        let selector = match self.peek() {
            Kind::Name if follows_bang && self.spelling(token) == "@" => Selector::Body,
            Kind::Name | Kind::Step | Kind::Operator(_) => {
                let selector = Selector::Name(self.take_name().name);
                return Ok(Step { selector, arguments: self.parenthesized(Self::argument)?, span: token.span });
            }
            Kind::Mark("(") => {
                let arguments = self.parenthesized(Self::argument)?;
                return Ok(Step { selector: Selector::Body, arguments, span: self.since(token.span) });
            }
            Kind::Number => Selector::Operand(self.spelling(token).parse().unwrap_or(0)),
            Kind::Mark("<<") => Selector::Operand(1),
            Kind::Mark(">>") => Selector::Last,
            Kind::Mark(":") => Selector::Whole,
            _ => return Err(self.expected("a name or a selector")),
        };
        self.advance();
        Ok(Step { selector, arguments: Vec::new(), span: token.span })
    }

    /// An expression, or an operator symbol that stands for itself.
    pub(super) fn argument(&mut self) -> Parsed<Expr> {
        let Kind::Operator(operator) = self.peek() else { return self.expression() };
        let can_start_expression = operator.fixity == Fixity::Prefix || matches!(operator.name(), "-" | "/\\" | "\\/");
        self.at += 1;
        let operand_follows = match self.token().kind {
            Kind::Mark("(") => true,
            Kind::Mark("," | ")" | "====" | "----" | "IN") => false,
            _ => can_start_expression && !self.starts_unit(),
        };
        self.at -= 1;
        if operand_follows { self.expression() } else { self.reference() }
    }
}
