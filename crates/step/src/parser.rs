//! Parses declarations, modules and properties. After an error it goes on at the next of them.

use throng_model::{Diagnostic, Name, Sources, Span};

use crate::lexer::{KEYWORDS, Token, tokens};
use crate::syntax::{Fairness, Group, Instance, Item, Mode, Module, System, Term, TermKind, Transition, Type};

const DECLARATIONS: [&str; 10] =
    ["type", "macro", "Initially", "local", "external", "in", "out", "export", "Transition", "include"];
const OTHER_STARTS: [&str; 5] = ["Module", "EndModule", "PROPERTY", "AXIOM", ""];
const FIELDS: [&str; 4] = ["enable", "assign", "modrel", "modvar"];
const FAIRNESS: [(&str, Fairness); 3] =
    [("NoFairness", Fairness::None), ("Just", Fairness::Just), ("Compassionate", Fairness::Compassionate)];

pub struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    pub(crate) depth: usize,
    /// Set from an error to the next declaration, so that one mistake gives one message.
    lost: bool,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    pub fn new((name, text): (&str, &'a str), sources: &mut Sources, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Parser { tokens: tokens(text, sources.add(name, text), diagnostics), at: 0, depth: 0, lost: false, diagnostics }
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    pub fn previous(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn report<T>(&mut self, error: Diagnostic) -> Option<T> {
        if !std::mem::replace(&mut self.lost, true) {
            self.diagnostics.push(error);
        }
        None
    }

    pub fn unexpected<T>(&mut self, wanted: &str) -> Option<T> {
        let Token { text, span } = self.peek();
        let found = match text {
            "" => "the end".into(),
            "\u{fffd}" => "bytes that are not UTF-8".into(),
            _ => format!("`{text}`"),
        };
        let error = Diagnostic::error("syntax", span, format!("expected {wanted}, found {found}"));
        let words = KEYWORDS.into_iter().chain(FAIRNESS.map(|fairness| fairness.0));
        self.report(if self.peek().is_name() { error.suggest(text, words) } else { error })
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        if self.eat(text) { Some(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    pub fn name(&mut self) -> Option<Name> {
        if !self.peek().is_name() {
            return self.unexpected("a name");
        }
        let token = self.advance();
        Some(Name { name: token.text.into(), span: token.span })
    }

    pub fn separated<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn recover(&mut self) {
        if self.lost {
            // `out` also follows `where`.
            let starts = |text| (DECLARATIONS.contains(&text) && text != "out") || OTHER_STARTS.contains(&text);
            while !starts(self.peek().text) {
                self.advance();
            }
            self.lost = false;
        }
    }

    fn skip_unexpected(&mut self, wanted: &str) {
        self.unexpected::<()>(wanted);
        self.advance();
        self.recover();
    }

    pub fn system(&mut self) -> System {
        let modular = self.peek().text != "Transition";
        if matches!(self.tokens[..], [first, Token { text: "System", .. }, ..] if !modular || first.text == "Module") {
            self.at = 2;
        } else {
            self.unexpected::<()>("`Module System` or `Transition System`");
            self.recover();
        }
        let mut system = System { shared: Vec::new(), modules: Vec::new() };
        loop {
            self.declarations(&mut system.shared);
            match self.peek().text {
                "" => break,
                "Module" if modular => system.modules.extend(self.module()),
                _ => self.skip_unexpected("a declaration or a transition"),
            }
        }
        if modular && system.modules.is_empty() && self.diagnostics.is_empty() {
            self.unexpected::<()>("a module");
        }
        system
    }

    fn module(&mut self) -> Option<Module> {
        self.advance();
        let (name, mut items) = (self.name(), Vec::new());
        self.expect(":");
        self.recover();
        loop {
            self.declarations(&mut items);
            if ["EndModule", "Module", ""].contains(&self.peek().text) {
                self.expect("EndModule");
                self.recover();
                return Some(Module { name: name?, items });
            }
            self.skip_unexpected("a declaration, a transition or `EndModule`");
        }
    }

    fn declarations(&mut self, items: &mut Vec<Item>) {
        while DECLARATIONS.contains(&self.peek().text) {
            self.declaration(items);
            self.recover();
        }
    }

    /// A name is declared even if the rest of its declaration is faulty.
    fn declaration(&mut self, items: &mut Vec<Item>) -> Option<()> {
        match self.advance().text {
            "type" => items.push(Item::Type(self.name()?, self.type_after("="))),
            "macro" => items.push(Item::Macro(self.name()?, self.term_after("="))),
            "Initially" => items.push(Item::Initially(self.expression()?)),
            "include" => items.extend(self.separated("||", Self::instance)?.into_iter().map(Item::Instance)),
            "export" => items.push(self.expect("Transition").and_then(|()| self.transition(true))?),
            "Transition" => items.push(self.transition(false)?),
            word => {
                let read_only = word == "in" || (word == "external" && self.eat("in"));
                if word == "external" && !read_only && !self.eat("out") {
                    return self.unexpected("`in` or `out`");
                }
                let mode = Mode { shared: word != "local", read_only };
                items.push(Item::Variables(mode, self.separated(",", Self::name)?, self.type_after(":")));
                if self.eat("where") {
                    items.push(Item::Initially(self.expression()?));
                }
            }
        }
        Some(())
    }

    fn type_after(&mut self, mark: &str) -> Type {
        self.expect(mark).and_then(|()| self.type_()).unwrap_or(Type::Missing)
    }

    fn term_after(&mut self, mark: &str) -> Term {
        self.expect(mark).and_then(|()| self.expression()).unwrap_or_else(|| self.missing())
    }

    fn missing(&self) -> Term {
        Term { kind: Box::new(TermKind::Missing), span: self.peek().span, depth: 0 }
    }

    fn instance(&mut self) -> Option<Instance> {
        let label = self.name()?;
        self.expect(":")?;
        self.expect("(")?;
        let (module, mut bindings) = (self.name()?, Vec::new());
        if self.eat("where") {
            bindings = self.separated(",", |parser| {
                let _ = parser.eat("out") || parser.eat("in");
                Some((parser.name()?, parser.expect("=").and_then(|()| parser.expression())?))
            })?;
        }
        self.expect(")")?;
        Some(Instance { label, module, bindings })
    }

    fn transition(&mut self, exported: bool) -> Option<Item> {
        let name = self.name()?;
        let fairness = FAIRNESS.into_iter().find(|(word, _)| self.eat(word)).map_or(Fairness::None, |found| found.1);
        self.expect(":")?;
        if !FIELDS.contains(&self.peek().text) {
            return self.unexpected("`enable`, `assign` or `modrel`");
        }
        let mut groups: Vec<Group> = Vec::new();
        while FIELDS.contains(&self.peek().text) {
            let field = self.advance().text;
            if field == "enable" || groups.is_empty() {
                groups.push(Group::default());
            }
            let group = groups.last_mut()?;
            match field {
                "enable" => group.enable = Some(self.expression()?),
                "modrel" => group.relations.push(self.expression()?),
                "modvar" => group.may_change.extend(self.separated(",", Self::postfix)?),
                _ => group.assignments.extend(self.separated(",", |parser| {
                    Some((parser.postfix()?, parser.expect(":=").and_then(|()| parser.expression())?))
                })?),
            }
        }
        Some(Item::Transition(Transition { name, exported, fairness, groups }))
    }

    pub fn spec(&mut self) -> Vec<Item> {
        self.expect("SPEC");
        self.recover();
        let mut items = Vec::new();
        loop {
            if self.peek().text.is_empty() {
                return items;
            } else if self.eat("macro") {
                items.extend(self.name().map(|name| Item::Macro(name, self.term_after("="))));
            } else if self.eat("PROPERTY") {
                items.extend(self.name().map(|name| Item::Property(name, self.term_after(":"))));
            } else if self.eat("AXIOM") {
                items.extend(self.name().map(|_| Item::Axiom(self.term_after(":"))));
            } else {
                self.skip_unexpected("`PROPERTY`, `AXIOM` or `macro`");
            }
            self.recover();
        }
    }

    pub fn lone_expression(&mut self) -> Term {
        let term = self.expression().unwrap_or_else(|| self.missing());
        if !self.peek().text.is_empty() {
            self.unexpected::<()>("the end");
        }
        term
    }
}
