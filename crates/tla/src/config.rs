//! Reads a `.cfg`, and the options that add to it.

use std::path::Path;
use std::rc::Rc;

use throng_model::{Diagnostic, Sources, Span, Symbols, Value};

use crate::Options;
use crate::load::{Loader, Text};
use crate::syntax::ast::{Expr, Ident};
use crate::syntax::lexer::{self, Kind};
use crate::syntax::{Parsed, Parser};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Specification,
    Init,
    Next,
    Symmetry,
    View,
    Alias,
    Invariant,
    Property,
    Constraint,
    ActionConstraint,
    Postcondition,
    Possible,
    Constant,
    CheckDeadlock,
    /// One of TLC's experiments.
    Ignored,
}

const WORDS: [(&str, Word); 22] = [
    ("SPECIFICATION", Word::Specification),
    ("INIT", Word::Init),
    ("NEXT", Word::Next),
    ("SYMMETRY", Word::Symmetry),
    ("VIEW", Word::View),
    ("ALIAS", Word::Alias),
    ("INVARIANT", Word::Invariant),
    ("INVARIANTS", Word::Invariant),
    ("PROPERTY", Word::Property),
    ("PROPERTIES", Word::Property),
    ("CONSTRAINT", Word::Constraint),
    ("CONSTRAINTS", Word::Constraint),
    ("ACTION_CONSTRAINT", Word::ActionConstraint),
    ("ACTION_CONSTRAINTS", Word::ActionConstraint),
    ("POSTCONDITION", Word::Postcondition),
    ("POSTCONDITIONS", Word::Postcondition),
    ("CONSTANT", Word::Constant),
    ("CONSTANTS", Word::Constant),
    ("CHECK_DEADLOCK", Word::CheckDeadlock),
    ("_PERIODIC", Word::Ignored),
    ("_RL_REWARD", Word::Ignored),
    ("_POSSIBLE", Word::Possible),
];

#[derive(Default)]
pub struct Config {
    /// Whether there is a `.cfg`.
    pub found: bool,
    pub names: Vec<(Word, Expr)>,
    /// Of two for one name, the later counts.
    pub assignments: Vec<Assignment>,
    pub check_deadlock: Option<bool>,
}

pub struct Assignment {
    pub name: Ident,
    /// The `M` of `name <- [M] other`.
    pub module: Option<Ident>,
    pub replacement: Replacement,
    pub from_command_line: bool,
}

pub enum Replacement {
    Value(Value),
    /// From lines such as `Op(1, 2) = 3`: the arguments and the result.
    Table(Vec<(Vec<Value>, Value)>),
    Expression(Expr),
}

impl Assignment {
    pub fn describe(&self, sources: &Sources) -> String {
        match &self.replacement {
            Replacement::Value(value) => format!("{} = {value}", self.name.name),
            Replacement::Table(_) => format!("{} has the values that the .cfg lists", self.name.name),
            Replacement::Expression(other) => format!("{} <- {}", self.name.name, sources.text(other.span)),
        }
    }
}

impl Config {
    pub fn read(loader: &mut Loader, module: Option<&Path>, options: &Options) -> Config {
        let mut config = Config::default();
        let default = module.map(|module| module.with_extension("cfg")).filter(|path| loader.files.exists(path));
        if let Some(path) = options.config.clone().or(default)
            && let Some(text) = loader.read(&path, "config-unreadable", Span::NONE)
        {
            config.found = true;
            config.parse(loader, &text);
        }
        for (name, value) in &options.set {
            config.set(loader, name, value);
        }
        config
    }

    pub fn named(&self, wanted: Word) -> impl Iterator<Item = &Expr> {
        self.names.iter().filter(move |(word, _)| *word == wanted).map(|(_, name)| name)
    }

    fn parse(&mut self, loader: &mut Loader, text: &Text) {
        // A `.tla` file can carry its configuration between `---- CONFIG Name ----` and `====`.
        let embedded = lexer::further(&text.content, "CONFIG").next().map(|(start, _)| start);
        let start = embedded.map_or(0, |start| start + text.content[start..].find('\n').unwrap_or(0));
        let end = embedded.and_then(|_| text.content[start..].find("====")).map_or(text.content.len(), |at| start + at);
        let mut parser = Parser::new(text.file, &text.content[..end], start);
        while parser.peek() != Kind::End {
            if let Err(diagnostic) = self.section(&mut parser, &mut loader.model.symbols) {
                parser.diagnostics.push(*diagnostic);
                while !ends_section(&parser) {
                    parser.advance();
                }
            }
        }
        report(loader, parser.diagnostics);
    }

    fn section(&mut self, parser: &mut Parser, symbols: &mut Symbols) -> Parsed<()> {
        let (span, spelling) = (parser.token().span, parser.spelling(parser.token()));
        let Some(word) = word(parser) else {
            let error = parser.expected("a word such as `CONSTANT`, `SPECIFICATION` or `INVARIANT`");
            return Err(Box::new(error.suggest(spelling, WORDS.map(|(spelling, _)| spelling))));
        };
        parser.advance();
        let twice = || Box::new(Diagnostic::error("syntax", span, format!("`{spelling}` is given twice")));
        match word {
            Word::Specification | Word::Init | Word::Next | Word::Symmetry | Word::View | Word::Alias => {
                if self.named(word).next().is_some() {
                    return Err(twice());
                }
                self.names.push((word, reference(parser)?));
            }
            Word::CheckDeadlock => {
                let setting = boolean(parser).ok_or_else(|| parser.expected("`TRUE` or `FALSE`"))?;
                if self.check_deadlock.replace(setting).is_some() {
                    return Err(twice());
                }
            }
            Word::Constant => {
                while !ends_section(parser) {
                    self.assignment(parser, symbols)?;
                }
            }
            _ => {
                if word == Word::Ignored {
                    parser.diagnostics.push(Diagnostic::warning("ignored", span, format!("`{spelling}` is ignored")));
                }
                while !ends_section(parser) {
                    self.names.push((word, reference(parser)?));
                }
            }
        }
        Ok(())
    }

    fn assignment(&mut self, parser: &mut Parser, symbols: &mut Symbols) -> Parsed<()> {
        let name = qualified_name(parser)?;
        let arguments = parser.parenthesized(|parser| value(parser, symbols))?;
        let substitutes = arguments.is_empty() && parser.eat("<-");
        if !substitutes && !parser.eat("=") {
            let help = "a constant needs a value, as in `N = 3` or `Nobody = Nobody`";
            return Err(Box::new(
                parser.expected("`=` or `<-`").help(help).suggest(&name.name, WORDS.map(|word| word.0)),
            ));
        }
        let module = if parser.eat("[") { Some((parser.name()?, parser.expect("]")?).0) } else { None };
        let replacement = if substitutes {
            Replacement::Expression(reference(parser)?)
        } else if arguments.is_empty() {
            Replacement::Value(value(parser, symbols)?)
        } else {
            let row = (arguments, value(parser, symbols)?);
            let earlier = self.assignments.iter_mut().rfind(|earlier| earlier.name.name == name.name);
            if let Some(Assignment { replacement: Replacement::Table(rows), .. }) = earlier {
                rows.push(row);
                return Ok(());
            }
            Replacement::Table(vec![row])
        };
        self.assignments.push(Assignment { name, module, replacement, from_command_line: false });
        Ok(())
    }

    /// A value that a `.cfg` could hold means what it would there; anything else is an expression of the module.
    fn set(&mut self, loader: &mut Loader, name: &str, written: &str) {
        let text = loader.add_text("--set", &format!("{name}={written}"));
        let start = name.len() + 1;
        let parser = || Parser::new(text.file, &text.content, start);
        let replacement = (parser().whole(|parser| value(parser, &mut loader.model.symbols)).map(Replacement::Value))
            .or_else(|_| parser().whole(Parser::expression).map(Replacement::Expression));
        match replacement {
            Ok(replacement) => {
                let name = Ident { name: name.trim().into(), span: text.span(0, name.len()) };
                self.assignments.push(Assignment { name, module: None, replacement, from_command_line: true });
            }
            Err(diagnostic) => report(loader, vec![*diagnostic]),
        }
    }
}

fn report(loader: &mut Loader, diagnostics: Vec<Diagnostic>) {
    let recoded =
        |found: Diagnostic| if found.is_error() { Diagnostic { code: "config-syntax", ..found } } else { found };
    loader.diagnostics.extend(diagnostics.into_iter().map(recoded));
}

fn word(parser: &Parser) -> Option<Word> {
    let spelling = parser.spelling(parser.token());
    WORDS.iter().find(|(known, _)| *known == spelling).map(|&(_, word)| word)
}

fn ends_section(parser: &Parser) -> bool {
    parser.peek() == Kind::End || word(parser).is_some()
}

fn reference(parser: &mut Parser) -> Parsed<Expr> {
    if ends_section(parser) || !matches!(parser.peek(), Kind::Name | Kind::Operator(_)) {
        return Err(parser.expected("a name"));
    }
    parser.reference()
}

/// `Name`, `Instance!Name` or an operator symbol, as one name.
fn qualified_name(parser: &mut Parser) -> Parsed<Ident> {
    let start = parser.token().span;
    let mut parts: Vec<Rc<str>> = Vec::new();
    while parts.is_empty() || parser.eat("!") {
        parts.push(if matches!(parser.peek(), Kind::Operator(_)) { parser.take_name() } else { parser.name()? }.name);
    }
    Ok(Ident { name: parts.join("!").into(), span: parser.since(start) })
}

fn boolean(parser: &mut Parser) -> Option<bool> {
    let truth = ["FALSE", "TRUE"].iter().position(|spelling| *spelling == parser.spelling(parser.token()))?;
    parser.advance();
    Some(truth == 1)
}

fn value(parser: &mut Parser, symbols: &mut Symbols) -> Parsed<Value> {
    if let Some(truth) = boolean(parser) {
        return Ok(Value::Bool(truth));
    }
    if parser.eat("{") {
        let members = if parser.is("}") {
            Vec::new()
        } else {
            parser.nested(|parser| parser.list(|parser| value(parser, symbols)))?
        };
        return parser.expect("}").map(|()| Value::set(members));
    }
    let negative = parser.ahead(1) == Kind::Number && parser.eat("-");
    let spelling = parser.spelling(parser.token());
    let value = match parser.peek() {
        Kind::Number => {
            return parser.number().map(|number| match number {
                Value::Int(number) if negative => Value::Int(-number),
                Value::Real(number) if negative => Value::Real((-*number).into()),
                number => number,
            });
        }
        Kind::String => Value::Str(symbols.intern(&lexer::unquote(spelling))),
        Kind::Name | Kind::Mark(_) if spelling.contains(char::is_alphabetic) && !ends_section(parser) => {
            Value::Atom(symbols.intern_model_value(spelling))
        }
        _ => {
            let help =
                "a value is a number, string, Boolean, model value or set; for others, write `Name <- Definition`";
            return Err(Box::new(parser.expected("a value").help(help)));
        }
    };
    parser.advance();
    Ok(value)
}
