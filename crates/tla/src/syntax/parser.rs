//! The parser's cursor. The grammar is in the sibling files.

use std::rc::Rc;

use throng_model::{Diagnostic, Span};

use super::ast::{Expr, Form, Ident};
use super::lexer::{self, Kind, Token};

/// How deeply expressions, proofs and modules may nest.
pub const MAX_NESTING: usize = 2000;

pub type Parsed<T> = Result<T, Box<Diagnostic>>;

pub struct Parser<'a> {
    text: &'a str,
    pub(super) tokens: Vec<Token>,
    pub(super) at: usize,
    /// The column of the innermost list's bullets. A token that is not to its right ends the item.
    pub(super) bullet: Option<u32>,
    nesting: usize,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether an error hid a declaration, so that looking names up would only report more of the same.
    pub lost_names: bool,
    /// The string literals, in the order in which TLC meets them.
    pub strings: Vec<Rc<str>>,
    /// The modules that `INSTANCE` names.
    pub instances: Vec<Ident>,
}

impl<'a> Parser<'a> {
    pub fn new(file: u32, text: &'a str, start: usize) -> Parser<'a> {
        let mut diagnostics = Vec::new();
        let tokens = lexer::tokens(file, text, start, &mut diagnostics);
        let (strings, instances) = (Vec::new(), Vec::new());
        Parser { text, tokens, at: 0, bullet: None, nesting: 0, diagnostics, lost_names: false, strings, instances }
    }

    /// Every identifier, in the order of the text.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter(|token| token.kind == Kind::Name).map(|token| self.spelling(*token))
    }

    pub fn spelling(&self, token: Token) -> &'a str {
        &self.text[token.span.start as usize..token.span.end as usize]
    }

    /// The next token, even if it ends the current list item.
    pub fn token(&self) -> Token {
        self.tokens[self.at]
    }

    pub fn peek(&self) -> Kind {
        let token = self.token();
        if self.bullet.is_some_and(|bullet| token.column <= bullet) { Kind::End } else { token.kind }
    }

    pub fn ahead(&self, distance: usize) -> Kind {
        self.tokens.get(self.at + distance).map_or(Kind::End, |token| token.kind)
    }

    pub fn advance(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    /// Whether the next token is this keyword, punctuation or operator.
    pub fn is(&self, spelling: &str) -> bool {
        match self.peek() {
            Kind::Mark(mark) => mark == spelling,
            Kind::Operator(operator) => operator.name() == spelling,
            _ => false,
        }
    }

    pub fn eat(&mut self, spelling: &str) -> bool {
        let found = self.is(spelling);
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, spelling: &str) -> Parsed<()> {
        if self.eat(spelling) { Ok(()) } else { Err(self.expected(&format!("`{spelling}`"))) }
    }

    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let token = self.token();
        let message = match token.kind {
            Kind::Invalid(why) => return error(token.span, why),
            Kind::End => format!("expected {what}, but the text ends"),
            Kind::Mark("====") => format!("expected {what}, but the module ends"),
            _ => format!("expected {what}, found `{}`", self.spelling(token)),
        };
        let mut diagnostic = error(token.span, message);
        if self.peek() != token.kind && token.column > 0 {
            diagnostic.help = Some("all of a list item must stand to the right of its `/\\` or `\\/`".into());
        } else if self.is("=") && what == "`==`" {
            diagnostic.help = Some("a definition takes two equals signs".into());
        } else if self.is("==") {
            diagnostic.help = Some("either the definition before this one is unfinished, or `=` was meant".into());
        }
        diagnostic
    }

    pub fn name(&mut self) -> Parsed<Ident> {
        if self.peek() == Kind::Name { Ok(self.take_name()) } else { Err(self.expected("a name")) }
    }

    /// The next token as a name; an operator goes by its usual spelling.
    pub fn take_name(&mut self) -> Ident {
        let token = self.advance();
        let name = match (token.kind, self.spelling(token)) {
            (Kind::Operator(operator), _) => operator.name(),
            (_, "ℕ") => "Nat",
            (_, "ℤ") => "Int",
            (_, "ℝ") => "Real",
            (_, spelling) => spelling,
        };
        Ident { name: name.into(), span: token.span }
    }

    /// One or more items, separated by commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list between parentheses, or nothing.
    pub fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")")?;
        Ok(items)
    }

    /// Runs a rule that must use up the text.
    pub fn whole<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let result = rule(self)?;
        if self.peek() == Kind::End { Ok(result) } else { Err(self.expected("an operator or the end")) }
    }

    /// Runs a rule that may recurse.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(too_deep(self.token().span));
        }
        self.nesting += 1;
        let result = crate::with_stack(|| rule(self));
        self.nesting -= 1;
        result
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    pub(super) fn node(&self, form: Form, start: Span) -> Parsed<Expr> {
        let expr = Expr::new(form, self.since(start));
        if expr.height > MAX_NESTING { Err(too_deep(start)) } else { Ok(expr) }
    }
}

pub(super) fn error(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("syntax", span, message))
}

fn too_deep(span: Span) -> Box<Diagnostic> {
    let message = format!("this nests more than {MAX_NESTING} levels deep");
    Box::new(Diagnostic::error("too-deep", span, message).help("give some of its parts a definition of their own"))
}
