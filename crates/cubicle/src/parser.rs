//! Tokens to a syntax tree. After an error it goes on at the next declaration.

use throng_model::{Diagnostic, Span};

use crate::Parsed;
use crate::lexer::{Class, Token, tokens};
use crate::syntax::*;

/// How deep formulas may nest.
pub const DEEPEST: usize = 100;

const DECLARATIONS: [&str; 10] =
    ["number_procs", "type", "var", "const", "array", "init", "unsafe", "invariant", "predicate", "transition"];

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

pub fn parse<'a>(file: u32, text: &'a str, diagnostics: &mut Vec<Diagnostic>) -> File<'a> {
    let mut parser = Parser { tokens: tokens(file, text, diagnostics), at: 0, depth: 0 };
    let mut file = File::default();
    if !diagnostics.is_empty() {
        return file;
    }
    while parser.peek().class != Class::End {
        if let Err(error) = parser.declaration(&mut file) {
            diagnostics.push(*error);
            while parser.peek().class != Class::End && !DECLARATIONS.contains(&parser.peek().text) {
                parser.next();
            }
        }
    }
    file.end = Some(parser.peek().span);
    file
}

/// A text that is one term, such as a value from the command line.
pub fn parse_term(file: u32, text: &str) -> Parsed<Term<'_>> {
    let mut errors = Vec::new();
    let mut parser = Parser { tokens: tokens(file, text, &mut errors), at: 0, depth: 0 };
    errors.pop().map_or(Ok(()), Err)?;
    let term = parser.term()?;
    parser.take(Class::End, "the end of the value").map(|_| term)
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.class != Class::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.at += usize::from(found);
        found
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at - 1].span)
    }

    fn unexpected(&self, expected: &str) -> Diagnostic {
        let token = self.peek();
        let found = if token.class == Class::End { "the end of the text".into() } else { format!("`{}`", token.text) };
        Diagnostic::error("syntax", token.span, format!("expected {expected}, found {found}"))
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`")).into()) }
    }

    fn take(&mut self, class: Class, expected: &str) -> Parsed<Token<'a>> {
        match (class, self.peek().class) {
            (_, found) if found == class => Ok(self.next()),
            (Class::Upper, Class::Lower) => Err(self.unexpected(expected).help("start it with a capital").into()),
            (Class::Lower, Class::Upper) => Err(self.unexpected(expected).help("start it in lower case").into()),
            _ => Err(self.unexpected(expected).into()),
        }
    }

    fn separated<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = vec![item(self)?];
        while self.eat(separator) {
            all.push(item(self)?);
        }
        Ok(all)
    }

    /// A list with commas, perhaps empty, after its opening bracket.
    fn listed<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let all = if close == ")" && self.peek().text == close { Vec::new() } else { self.separated(",", item)? };
        self.expect(close).map(|()| all)
    }

    fn declaration(&mut self, file: &mut File<'a>) -> Parsed<()> {
        if !DECLARATIONS.contains(&self.peek().text) {
            return Err(self.unexpected("a declaration").suggest(self.peek().text, DECLARATIONS).into());
        }
        let keyword = self.next();
        match keyword.text {
            "number_procs" if file.number_procs.is_some() => {
                return Err(Diagnostic::error("syntax", keyword.span, "`number_procs` is given twice").into());
            }
            "number_procs" => file.number_procs = Some(self.take(Class::Number, "the number of processes")?),
            "type" => {
                let (name, mut constructors) = (self.take(Class::Lower, "the type's name")?, Vec::new());
                if self.eat("=") {
                    self.eat("|");
                    constructors = self.separated("|", |parser| parser.take(Class::Upper, "a constructor"))?;
                }
                file.types.push((name, constructors));
            }
            "var" | "const" | "array" => {
                let (name, mut indices) = (self.take(Class::Upper, "a name")?, Vec::new());
                if keyword.text == "array" {
                    self.expect("[")?;
                    indices = self.listed("]", |parser| parser.take(Class::Lower, "`proc`"))?;
                }
                self.expect(":")?;
                let declared = self.take(Class::Lower, "a type")?;
                file.variables.push(Variable { name, constant: keyword.text == "const", indices, declared });
            }
            "predicate" => {
                let head = self.take(Class::Lower, "the predicate's name")?;
                self.expect("(")?;
                let parameters = self.listed(")", |parser| parser.take(Class::Lower, "a parameter"))?;
                file.items.push(Item::Predicate(Condition { head, parameters, body: self.braced()? }));
            }
            "transition" => file.items.push(Item::Transition(self.transition()?)),
            _ => {
                let parameters = if self.peek().text == "(" { self.parameters()? } else { Vec::new() };
                let condition = Condition { head: keyword, parameters, body: self.braced()? };
                file.items.push(match keyword.text {
                    "init" => Item::Init(condition),
                    "unsafe" => Item::Unsafe(condition),
                    _ => Item::Invariant(condition),
                });
            }
        }
        Ok(())
    }

    fn parameters(&mut self) -> Parsed<Vec<Token<'a>>> {
        self.expect("(")?;
        let mut all = Vec::new();
        while !self.eat(")") {
            if self.peek().text == "," {
                return Err(self.unexpected("a parameter or `)`").help("separate these parameters by spaces").into());
            }
            all.push(self.take(Class::Lower, "a parameter or `)`")?);
        }
        Ok(all)
    }

    fn braced(&mut self) -> Parsed<Formula<'a>> {
        self.expect("{")?;
        let formula = self.formula()?;
        self.expect("}").map(|()| formula)
    }

    fn transition(&mut self) -> Parsed<Transition<'a>> {
        let class = if self.peek().class == Class::Upper { Class::Upper } else { Class::Lower };
        let (name, parameters) = (self.take(class, "the transition's name")?, self.parameters()?);
        let guard = if self.eat("requires") { Some(self.braced()?) } else { None };
        let (mut lets, mut updates) = (Vec::new(), Vec::new());
        self.expect("{")?;
        while self.eat("let") {
            let name = self.take(Class::Lower, "a name")?;
            self.expect("=")?;
            lets.push((name, self.term()?));
            self.expect("in")?;
        }
        while !self.eat("}") {
            let head = self.take(Class::Upper, "a variable to assign, or `}`")?;
            let target = self.indexed(head)?;
            self.expect(":=")?;
            updates.push(Update { target, value: self.assigned()? });
            if self.peek().text != "}" {
                self.expect(";")?;
            }
        }
        Ok(Transition { name, parameters, guard, lets, updates })
    }

    fn assigned(&mut self) -> Parsed<Assigned<'a>> {
        if self.eat("?") || self.eat(".") {
            return Ok(Assigned::Any);
        } else if !self.eat("case") {
            return self.term().map(Assigned::Term);
        }
        self.eat("|");
        let mut arms = Vec::new();
        loop {
            let condition = if self.eat("_") { None } else { Some(self.formula()?) };
            self.expect(":")?;
            let value = self.term()?;
            let Some(condition) = condition else { return Ok(Assigned::Case(arms, Some(value))) };
            arms.push((condition, value));
            if !self.eat("|") {
                return Ok(Assigned::Case(arms, None));
            }
        }
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed<Formula<'a>>) -> Parsed<Formula<'a>> {
        if self.depth == DEEPEST {
            let message = format!("this formula is nested more than {DEEPEST} deep");
            return Err(Diagnostic::error("syntax", self.peek().span, message).into());
        }
        self.depth += 1;
        let formula = inner(self);
        self.depth -= 1;
        formula
    }

    fn formula(&mut self) -> Parsed<Formula<'a>> {
        let conjunction = |parser: &mut Self| Ok(joined(Connective::And, parser.separated("&&", Self::unary)?));
        let left = joined(Connective::Or, self.separated("||", conjunction)?);
        let connective = match self.peek().text {
            "=>" => Connective::Implies,
            "<=>" => Connective::Equivalent,
            _ => return Ok(left),
        };
        self.next();
        Ok(joined(connective, vec![left, self.nested(Self::formula)?]))
    }

    fn unary(&mut self) -> Parsed<Formula<'a>> {
        let first = self.peek();
        let shape = if self.eat("(") {
            let inner = self.nested(Self::formula)?;
            self.expect(")")?;
            inner.shape
        } else if self.eat("true") || self.eat("false") {
            Shape::Truth(first.text == "true")
        } else if self.eat("not") {
            Shape::Connective(Connective::Not, vec![self.nested(Self::unary)?])
        } else if self.eat("if") {
            let mut parts = Vec::new();
            for keyword in ["then", "else"] {
                parts.push(self.nested(Self::formula)?);
                self.expect(keyword)?;
            }
            parts.push(self.nested(Self::unary)?);
            Shape::Connective(Connective::If, parts)
        } else if ["forall", "exists", "forall_other", "exists_other"].iter().any(|keyword| self.eat(keyword)) {
            let variables = self.separated("<>", |parser| parser.take(Class::Lower, "a process variable"))?;
            self.expect(".")?;
            let (universal, others) = (first.text.starts_with("forall"), first.text.ends_with("other"));
            Shape::Quantifier { universal, others, variables, body: Box::new(self.nested(Self::formula)?) }
        } else if first.class == Class::Lower && self.tokens[self.at + 1].text == "(" {
            self.at += 2;
            Shape::Call(first, self.listed(")", Self::term)?)
        } else {
            let left = self.term()?;
            if !["=", "<>", "<", "<=", ">", ">="].contains(&self.peek().text) {
                let help = "a Boolean variable is tested with `= True`";
                return Err(self.unexpected("a comparison such as `=`").help(help).into());
            }
            let relation = self.next();
            Shape::Comparison(Box::new([left, self.term()?]), relation)
        };
        Ok(Formula { shape, span: self.since(first.span) })
    }

    fn term(&mut self) -> Parsed<Term<'a>> {
        let (start, mut negative, mut summands) = (self.peek().span, self.eat("-"), Vec::new());
        loop {
            let (mut factor, mut base) = (None, self.base()?);
            if self.eat("*") {
                factor = Some(match base.head.class {
                    Class::Number => std::mem::replace(&mut base, self.base()?).head,
                    _ => self.take(Class::Number, "an integer factor")?,
                });
            }
            summands.push(Summand { negative, factor, base });
            negative = self.eat("-");
            if !negative && !self.eat("+") {
                break;
            } else if summands.len() == DEEPEST {
                return Err(Diagnostic::error("syntax", self.since(start), "this sum is too long").into());
            }
        }
        if self.peek().class == Class::Number && self.peek().text.starts_with('-') {
            let help = "a minus that touches a digit is part of the number: put a space after it";
            return Err(self.unexpected("an operator").help(help).into());
        }
        Ok(Term { summands, span: self.since(start) })
    }

    fn base(&mut self) -> Parsed<Base<'a>> {
        if matches!(self.peek().class, Class::Fixed | Class::End) {
            return Err(self.unexpected("a term").suggest(self.peek().text, ["True", "False"]).into());
        }
        let head = self.next();
        self.indexed(head)
    }

    fn indexed(&mut self, head: Token<'a>) -> Parsed<Base<'a>> {
        let index = |parser: &mut Self| match parser.peek().class {
            Class::Lower | Class::Process => Ok(parser.next()),
            _ => Err(parser
                .unexpected("a process variable")
                .help("for `A[X]`, take a parameter `x` with `X = x`")
                .into()),
        };
        let indices = if head.class == Class::Upper && self.eat("[") { self.listed("]", index)? } else { Vec::new() };
        Ok(Base { head, indices, span: self.since(head.span) })
    }
}

fn joined(connective: Connective, mut parts: Vec<Formula>) -> Formula {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    Formula { span: parts[0].span.to(parts[parts.len() - 1].span), shape: Shape::Connective(connective, parts) }
}
