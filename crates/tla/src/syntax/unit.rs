//! Modules, and what they are made of.

use std::rc::Rc;

use super::ast::{Declaration, Definition, Expr, Form, Ident, Instance, Module, Quantifier, Statement, Unit};
use super::lexer::Kind;
use super::operators::Fixity;
use super::parser::{Parsed, Parser};

impl Parser<'_> {
    pub fn module(&mut self) -> Parsed<Module> {
        self.expect("----")?;
        self.expect("MODULE")?;
        let name = self.name()?;
        self.expect("----")?;
        let extends = if self.eat("EXTENDS") { self.list(Self::name)? } else { Vec::new() };
        let mut units = Vec::new();
        while !self.eat("====") {
            if self.peek() == Kind::End {
                return Err(self.expected("`====` to end the module"));
            }
            let start = self.at;
            match self.unit() {
                Ok(unit) => units.extend(unit),
                Err(diagnostic) => {
                    self.diagnostics.push(*diagnostic);
                    units.extend(self.recover(start));
                }
            }
        }
        Ok(Module { name, extends, units })
    }

    /// Skips the faulty unit that began at `start`. What is left of a definition keeps its name known.
    fn recover(&mut self, start: usize) -> Option<Unit> {
        let (failed_at, column) = (self.at, self.tokens[start].column);
        (self.at, self.bullet) = (start, None);
        let local = self.eat("LOCAL");
        let header = self.header().ok().filter(|_| !self.is("INSTANCE"));
        self.lost_names |= header.is_none();
        // An unfinished expression takes the name of the next definition for its operand, so look back a line.
        self.at = (start + 1..=failed_at).rev().find(|&at| self.tokens[at].column <= column).unwrap_or(failed_at);
        self.at = self.at.max(start + 1);
        while !(self.peek() == Kind::End || self.is("====") || self.token().column <= column && self.starts_unit()) {
            self.advance();
        }
        let (name, parameters) = header?;
        let body = Expr::new(Form::Invalid, name.span);
        Some(Unit::Definition(Rc::new(Definition { local, name, parameters, body })))
    }

    pub fn starts_unit(&self) -> bool {
        let keywords = "---- CONSTANT VARIABLE RECURSIVE LOCAL INSTANCE ASSUME ASSUMPTION AXIOM THEOREM USE HIDE";
        matches!(self.peek(), Kind::Mark(mark) if keywords.split(' ').any(|keyword| keyword == mark))
            || self.starts_definition()
    }

    pub(super) fn starts_definition(&self) -> bool {
        let length = match (self.peek(), self.ahead(1)) {
            (Kind::Operator(_), Kind::Name) => 2,
            (Kind::Name, Kind::Operator(operator)) => 2 + usize::from(operator.is_infix()),
            (Kind::Name, Kind::Mark("(" | "[")) => self.past_brackets(1),
            (Kind::Name, _) => 1,
            _ => return false,
        };
        self.ahead(length) == Kind::Mark("==")
    }

    /// How far ahead the bracket that opens at `distance` is closed. It gives up at the next definition.
    fn past_brackets(&self, mut distance: usize) -> usize {
        let (mut open, mut lets) = (0, 0);
        loop {
            match self.ahead(distance) {
                Kind::Mark("(" | "[") => open += 1,
                Kind::Mark(")" | "]" | "]_") => open -= 1,
                Kind::Mark("LET") => lets += 1,
                Kind::Mark("==") if lets == 0 => return 0,
                Kind::End => return 0,
                _ => {}
            }
            distance += 1;
            if open == 0 {
                return distance;
            }
        }
    }

    pub fn unit(&mut self) -> Parsed<Option<Unit>> {
        let unit = if self.is("----") && self.ahead(1) == Kind::Mark("MODULE") {
            Unit::Module(Rc::new(self.nested(Self::module)?))
        } else if self.eat("----") || self.use_or_hide()? {
            return Ok(None);
        } else if self.eat("CONSTANT") {
            Unit::Constants(self.list(Self::declaration)?)
        } else if self.eat("VARIABLE") {
            Unit::Variables(self.list(|parser| Ok(Declaration { name: parser.name()?, arity: 0 }))?)
        } else if self.eat("ASSUME") || self.eat("ASSUMPTION") {
            Unit::Assumption(self.statement(Self::expression)?)
        } else if self.eat("AXIOM") {
            Unit::Theorem(self.statement(Self::expression)?)
        } else if self.eat("THEOREM") {
            let statement = self.statement(Self::assertion)?;
            self.proof(None)?;
            Unit::Theorem(statement)
        } else if self.is("RECURSIVE") {
            self.let_unit()?
        } else {
            let local = self.eat("LOCAL");
            self.definition_or_instance(local)?
        };
        Ok(Some(unit))
    }

    pub(super) fn let_unit(&mut self) -> Parsed<Unit> {
        if self.eat("RECURSIVE") { Ok(Unit::Recursive(self.list(Self::declaration)?)) } else { self.definition(false) }
    }

    pub(super) fn definition_or_instance(&mut self, local: bool) -> Parsed<Unit> {
        if self.is("INSTANCE") { self.instance(local, None, Vec::new()) } else { self.definition(local) }
    }

    fn statement(&mut self, body: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Statement> {
        if self.ahead(1) != Kind::Mark("==") {
            return Ok(Statement::Unnamed(body(self)?));
        }
        let (name, parameters) = self.header()?;
        Ok(Statement::Named(Rc::new(Definition { local: false, name, parameters, body: body(self)? })))
    }

    pub(super) fn declaration(&mut self) -> Parsed<Declaration> {
        if self.peek() == Kind::Name {
            let name = self.take_name();
            return Ok(Declaration { name, arity: self.parenthesized(|parser| parser.expect("_"))?.len() });
        }
        let left = self.eat("_");
        let fixity = match self.peek() {
            Kind::Operator(operator) if left != (operator.fixity == Fixity::Prefix) => operator.fixity,
            _ => return Err(self.expected(if left { "an infix or postfix operator" } else { "a name" })),
        };
        let name = self.take_name();
        let right = fixity != Fixity::Postfix;
        if right {
            self.expect("_")?;
        }
        Ok(Declaration { name, arity: usize::from(left) + usize::from(right) })
    }

    /// Everything of an operator's definition up to and including `==`.
    fn header(&mut self) -> Parsed<(Ident, Vec<Declaration>)> {
        let operand = |parser: &mut Self| Parsed::Ok(Declaration { name: parser.name()?, arity: 0 });
        let header = match (self.peek(), self.ahead(1)) {
            (Kind::Operator(operator), _) if operator.fixity == Fixity::Prefix => {
                (self.take_name(), vec![operand(self)?])
            }
            (Kind::Name, Kind::Operator(operator)) if operator.fixity != Fixity::Prefix && self.starts_definition() => {
                let (mut operands, name) = (vec![operand(self)?], self.take_name());
                operands.extend(operator.is_infix().then(|| operand(self)).transpose()?);
                (name, operands)
            }
            (Kind::Name, _) => (self.take_name(), self.parenthesized(Self::declaration)?),
            _ => return Err(self.expected("a definition")),
        };
        self.expect("==")?;
        Ok(header)
    }

    pub(super) fn definition(&mut self, local: bool) -> Parsed<Unit> {
        if self.peek() == Kind::Name && self.ahead(1) == Kind::Mark("[") {
            return self.function_definition(local);
        }
        let (name, parameters) = self.header()?;
        if self.is("INSTANCE") {
            return self.instance(local, Some(name), parameters);
        }
        Ok(Unit::Definition(Rc::new(Definition { local, name, parameters, body: self.expression()? })))
    }

    fn function_definition(&mut self, local: bool) -> Parsed<Unit> {
        let name = self.take_name();
        self.expect("[")?;
        let bounds = self.bounds()?;
        self.expect("]")?;
        self.expect("==")?;
        let function = Form::Bind(Quantifier::Function(name.clone()), bounds, self.expression()?);
        let body = self.node(function, name.span)?;
        Ok(Unit::Definition(Rc::new(Definition { local, name, parameters: Vec::new(), body })))
    }

    fn instance(&mut self, local: bool, name: Option<Ident>, parameters: Vec<Declaration>) -> Parsed<Unit> {
        self.advance();
        let module = self.name()?;
        self.instances.push(module.clone());
        let substitutions = if self.eat("WITH") { self.list(Self::substitution)? } else { Vec::new() };
        Ok(Unit::Instance(Instance { local, name, parameters, module, substitutions }))
    }

    fn substitution(&mut self) -> Parsed<(Ident, Expr)> {
        let name = if matches!(self.peek(), Kind::Operator(_)) { self.take_name() } else { self.name()? };
        self.expect("<-")?;
        Ok((name, self.argument()?))
    }
}
