//! Proofs. They are parsed to find their end and their syntax errors, and then dropped.

use throng_model::Temporal;

use super::ast::{Core, Expr, Form};
use super::lexer::Kind;
use super::parser::{Parsed, Parser};

impl Parser<'_> {
    /// An expression, or `ASSUME ... PROVE ...`.
    pub(super) fn assertion(&mut self) -> Parsed<Expr> {
        let start = self.token().span;
        if self.ahead(1) == Kind::Mark("::") && self.ahead(2) == Kind::Mark("ASSUME") {
            self.at += 2;
        }
        if !self.eat_boxed("ASSUME") {
            return self.expression();
        }
        self.nested(|parser| parser.list(Self::hypothesis))?;
        if !self.eat_boxed("PROVE") {
            return Err(self.expected("`PROVE`"));
        }
        self.expression()?;
        self.node(Form::Core(Core::Temporal(Temporal::Unsupported("ASSUME ... PROVE")), Vec::new()), start)
    }

    fn eat_boxed(&mut self, keyword: &'static str) -> bool {
        if self.ahead(1) == Kind::Mark(keyword) {
            self.eat("[]");
        }
        self.eat(keyword)
    }

    fn hypothesis(&mut self) -> Parsed<()> {
        let new = self.eat("NEW");
        let level = ["CONSTANT", "VARIABLE", "STATE", "ACTION", "TEMPORAL"].iter().any(|level| self.eat(level));
        if !new && !level {
            return self.assertion().map(drop);
        }
        if self.declaration()?.arity == 0 && self.eat("\\in") {
            self.expression()?;
        }
        Ok(())
    }

    /// The proof, if there is one, of a theorem or of a step at level `outer`.
    pub(super) fn proof(&mut self, outer: Option<u64>) -> Parsed<()> {
        let announced = self.eat("PROOF");
        if self.eat("BY") {
            return self.facts();
        } else if self.eat("OBVIOUS") || self.eat("OMITTED") {
            return Ok(());
        }
        let next = outer.map_or(0, |outer| outer.saturating_add(1));
        let level = match self.step_level() {
            Some("+") => next,
            Some("*") if announced || outer.is_none() => next,
            Some(written) if written.parse().is_ok_and(|level: u64| level >= next) => written.parse().unwrap_or(next),
            _ if announced => return Err(self.expected("a proof")),
            _ => return Ok(()),
        };
        self.nested(|parser| {
            while !parser.proof_step(level)? {
                if !parser.step_level().is_some_and(|written| written == "*" || written.parse() == Ok(level)) {
                    return Err(parser.expected(&format!("a step of level {level}, the last of which is `QED`")));
                }
            }
            Ok(())
        })
    }

    /// What the next token has between `<` and `>`, if it starts a step.
    fn step_level(&self) -> Option<&str> {
        (self.peek() == Kind::Step).then(|| self.spelling(self.token())[1..].split('>').next())?
    }

    /// Returns whether the step was the last of its proof.
    fn proof_step(&mut self, level: u64) -> Parsed<bool> {
        self.advance();
        let last = self.eat("QED");
        if last || self.provable_step()? {
            self.proof(Some(level))?;
        }
        Ok(last)
    }

    /// Parses a step other than `QED`, and returns whether a proof may follow it.
    fn provable_step(&mut self) -> Parsed<bool> {
        if self.use_or_hide()? {
            return Ok(false);
        }
        if self.eat("DEFINE") || self.is("INSTANCE") || self.starts_definition() {
            self.definition_or_instance(false)?;
            while self.starts_definition() {
                self.definition(false)?;
            }
            return Ok(false);
        }
        if self.eat("WITNESS") {
            self.list(Self::expression)?;
        } else if self.eat("TAKE") {
            self.bounds_or_names()?;
        } else if self.eat("PICK") {
            self.bounds_or_names()?;
            self.expect(":")?;
            self.expression()?;
        } else if self.eat("HAVE") || self.eat("CASE") {
            self.expression()?;
        } else {
            self.eat("SUFFICES");
            self.assertion()?;
        }
        Ok(true)
    }

    pub(super) fn use_or_hide(&mut self) -> Parsed<bool> {
        if self.eat("USE") || self.eat("HIDE") { self.facts().map(|()| true) } else { Ok(false) }
    }

    fn facts(&mut self) -> Parsed<()> {
        self.eat("ONLY");
        if !self.is("DEF") {
            self.list(|parser| parser.module_or(Self::expression))?;
        }
        if self.eat("DEF") {
            self.list(|parser| parser.module_or(Self::reference))?;
        }
        Ok(())
    }

    fn module_or(&mut self, other: fn(&mut Self) -> Parsed<Expr>) -> Parsed<()> {
        if self.eat("MODULE") { self.name().map(drop) } else { other(self).map(drop) }
    }
}
