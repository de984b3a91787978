//! Parses expressions and types.

use throng_model::{Binder, Diagnostic, Span};

use crate::parser::Parser;
use crate::syntax::{INFIX, Level, Operator, PREFIX, Term, TermKind, Type};

pub const DEPTH_LIMIT: usize = 200;

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error("too-deep", span, format!("this nests more than {DEPTH_LIMIT} deep"))
}

impl Parser<'_> {
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == DEPTH_LIMIT {
            return self.report(too_deep(self.peek().span));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// A term from `start` to the last token.
    fn term(&mut self, start: Span, kind: TermKind) -> Option<Term> {
        let depth = 1 + match &kind {
            TermKind::Index(array, index) => array.depth.max(index.depth),
            TermKind::Prime(inner) | TermKind::Quantified(.., inner) => inner.depth,
            TermKind::Apply(_, operands) => operands.iter().map(|operand| operand.depth).max()?,
            _ => 0,
        };
        if depth > DEPTH_LIMIT {
            return self.report(too_deep(start));
        }
        Some(Term { kind: Box::new(kind), span: start.to(self.previous()), depth })
    }

    pub fn expression(&mut self) -> Option<Term> {
        self.at_level(Level::Entailment)
    }

    fn at_level(&mut self, least: Level) -> Option<Term> {
        self.nested(|parser| {
            let start = parser.peek().span;
            let mut left = parser.prefixed()?;
            let mut compared = false;
            while let Some(&(text, operator, level)) =
                INFIX.iter().find(|infix| infix.0 == parser.peek().text && infix.2 >= least)
            {
                let mark = parser.advance().span;
                if std::mem::replace(&mut compared, level == Level::Comparison) && compared {
                    let error = Diagnostic::error("syntax", mark, "comparisons cannot be chained");
                    return parser.report(error.help("join them with `/\\`"));
                }
                let mut operands = vec![left, parser.at_level(level.operands().1)?];
                while matches!(operator, Operator::And | Operator::Or) && parser.eat(text) {
                    operands.push(parser.at_level(level.operands().1)?);
                }
                left = parser.term(start, TermKind::Apply(operator, operands))?;
            }
            Some(left)
        })
    }

    fn prefixed(&mut self) -> Option<Term> {
        let start = self.peek().span;
        if let Some(&(_, operator, level)) = PREFIX.iter().find(|prefix| self.eat(prefix.0)) {
            let operand = self.at_level(level)?;
            return self.term(start, TermKind::Apply(operator, vec![operand]));
        }
        match [("Forall", Binder::Forall), ("Exists", Binder::Exists)].into_iter().find(|word| self.eat(word.0)) {
            Some((_, binder)) => self.quantified(binder, start),
            None => self.postfix(),
        }
    }

    fn quantified(&mut self, binder: Binder, start: Span) -> Option<Term> {
        let name = self.name()?;
        self.expect(":")?;
        let domain = self.type_()?;
        let body = if self.eat(",") {
            self.nested(|parser| parser.quantified(binder, parser.peek().span))?
        } else {
            self.expect(".").and_then(|()| self.expression())?
        };
        self.term(start, TermKind::Quantified(binder, name, domain, body))
    }

    pub fn postfix(&mut self) -> Option<Term> {
        let start = self.peek().span;
        let mut term = self.primary()?;
        loop {
            let kind = if self.eat("'") {
                TermKind::Prime(term)
            } else if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                TermKind::Index(term, index)
            } else {
                return Some(term);
            };
            term = self.term(start, kind)?;
        }
    }

    fn primary(&mut self) -> Option<Term> {
        let token = self.peek();
        let kind = if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        } else if self.eat("true") || self.eat("false") {
            TermKind::Bool(token.text == "true")
        } else if token.is_name() {
            TermKind::Path(self.separated(".", Self::name)?)
        } else if token.text.starts_with(|c: char| c.is_ascii_digit()) {
            let number = token.text.parse().ok().or_else(|| self.unexpected("an integer of at most 64 bits"))?;
            self.advance();
            TermKind::Int(number)
        } else {
            return self.unexpected("an expression");
        };
        self.term(token.span, kind)
    }

    pub fn type_(&mut self) -> Option<Type> {
        let start = self.peek().span;
        if self.eat("int") {
            Some(Type::Int)
        } else if self.eat("bool") {
            Some(Type::Bool)
        } else if self.eat("{") {
            let names = self.separated(",", Self::name)?;
            self.expect("}").map(|()| Type::Enumeration(names))
        } else if self.eat("[") {
            let (low, high) = (self.expression()?, self.expect("..").and_then(|()| self.expression())?);
            self.expect("]").map(|()| Type::Range(low, high, start.to(self.previous())))
        } else if self.eat("array") {
            let index = self.nested(Self::type_)?;
            let cell = self.expect("of").and_then(|()| self.nested(Self::type_))?;
            Some(Type::Array(index.into(), cell.into(), start.to(self.previous())))
        } else if self.peek().is_name() {
            self.name().map(Type::Named)
        } else {
            self.unexpected("a type")
        }
    }
}
