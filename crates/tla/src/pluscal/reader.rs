//! Reads both syntaxes of PlusCal. It accepts more than the translator does, as it only has to tell algorithms apart.

use hashbrown::HashMap;

use super::Budget;
use super::algorithm::{AfterCall, Algorithm, Binding, DEEPEST, Kind, Notes, Routine, Statement};
use super::tokens::{self, Expression, Token};

/// The words that end an expression, unless they name a field.
const KEYWORDS: &str = "do then begin variable variables end else elsif if either or while with call return goto \
    print assert skip procedure define process fair";

type Block<'a> = Vec<Statement<'a>>;

struct Reader<'a, 't> {
    tokens: &'t [Token<'a>],
    has_braces: bool,
    depth: usize,
    macros: HashMap<&'a str, Routine<'a>>,
    notes: Notes<'a>,
    budget: &'t mut Budget,
}

/// `text` starts at `--algorithm` or `--fair algorithm`.
pub fn read<'a>(text: &'a str, budget: &mut Budget) -> Option<Algorithm<'a>> {
    let tokens = &tokens::scan(text);
    Reader { tokens, has_braces: false, depth: 0, macros: HashMap::new(), notes: Notes::default(), budget }.algorithm()
}

impl<'a> Reader<'a, '_> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(ahead).map_or("", |token| token.text)
    }

    fn next(&mut self) -> Option<&'a str> {
        let token = self.tokens.split_off_first()?;
        self.budget.spend(token.text.len())?;
        Some(token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek(0) == text && self.next().is_some()
    }

    fn expect(&mut self, words: &[&str]) -> Option<()> {
        words.iter().all(|word| self.eat(word)).then_some(())
    }

    /// Expects the words of whichever syntax this is.
    fn either(&mut self, with_braces: &[&str], without: &[&str]) -> Option<()> {
        self.expect(if self.has_braces { with_braces } else { without })
    }

    fn algorithm(&mut self) -> Option<Algorithm<'a>> {
        self.expect(&["--"])?;
        self.eat("fair");
        self.expect(&["algorithm"])?;
        let mut algorithm = Algorithm { name: self.next()?, ..Algorithm::default() };
        self.has_braces = self.eat("{");
        algorithm.main.variables = self.variables()?;
        if self.eat("define") {
            self.either(&["{"], &[])?;
            algorithm.definitions = self.expression()?;
            self.either(&["}"], &["end", "define"])?;
            self.eat(";");
        }
        while self.eat("macro") {
            let routine = self.routine("macro")?;
            self.macros.insert(routine.head.name, routine);
        }
        while self.eat("procedure") {
            algorithm.procedures.push(self.routine("procedure")?);
        }
        while matches!(self.peek(0), "fair" | "process") {
            let fairness = self.eat("fair").then(|| if self.eat("+") { "sf" } else { "wf" });
            self.expect(&["process"])?;
            algorithm.processes.push(Routine { fairness, ..self.routine("process")? });
        }
        if algorithm.processes.is_empty() {
            // The translator adds the notes of the main body to those of the last procedure.
            let last = algorithm.procedures.last_mut().map_or(&mut algorithm.main.notes, |last| &mut last.notes);
            self.notes = std::mem::take(last);
            self.either(&["{"], &["begin"])?;
            algorithm.main.body = self.statements()?;
            self.either(&["}"], &[])?;
            *last = std::mem::take(&mut self.notes);
        }
        self.either(&["}"], &["end", "algorithm"])?;
        Some(algorithm)
    }

    fn routine(&mut self, keyword: &str) -> Option<Routine<'a>> {
        let mut routine = Routine::default();
        if keyword == "process" {
            self.either(&["("], &[])?;
            routine.head = self.binding()?;
            self.either(&[")"], &[])?;
        } else {
            routine.head.name = self.next()?;
            routine.parameters = self.list(Self::binding)?;
        }
        routine.variables = self.variables()?;
        self.either(&["{"], &["begin"])?;
        routine.body = self.statements()?;
        self.either(&["}"], &["end", keyword])?;
        self.eat(";");
        Some(Routine { notes: std::mem::take(&mut self.notes), ..routine })
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.expect(&["("])?;
        let mut items = Vec::new();
        while !self.eat(")") {
            self.expect(if items.is_empty() { &[] } else { &[","] })?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn variables(&mut self) -> Option<Vec<Binding<'a>>> {
        let mut variables = Vec::new();
        if self.eat("variable") || self.eat("variables") {
            while !matches!(self.peek(0), "begin" | "{" | "procedure" | "process" | "fair" | "define" | "macro") {
                variables.push(self.binding()?);
                self.separator();
            }
        }
        Some(variables)
    }

    fn separator(&mut self) {
        self.eat(if self.peek(0) == "," { "," } else { ";" });
    }

    fn binding(&mut self) -> Option<Binding<'a>> {
        let (name, is_member) = (self.next()?, self.eat("\\in"));
        let value = if is_member || self.eat("=") { self.expression()? } else { vec![Token::new("defaultInitValue")] };
        Some(Binding { name, is_member, value })
    }

    fn expression(&mut self) -> Option<Expression<'a>> {
        let (start, mut before, mut brackets, mut in_quantifier) = (self.tokens, "", 0_usize, false);
        loop {
            match self.peek(0) {
                ";" | ":=" | "||" => break,
                word if KEYWORDS.split(' ').any(|keyword| keyword == word) && !matches!(before, "." | "[" | ",") => {
                    break;
                }
                ")" | "}" if brackets == 0 => break,
                "," if brackets == 0 && !in_quantifier => break,
                "(" | "[" | "{" | "<<" => brackets += 1,
                ")" | "]" | "]_" | "}" | ">>" | ">>_" => brackets = brackets.checked_sub(1)?,
                mark @ ("\\A" | "\\E" | ":") if brackets == 0 => in_quantifier = mark != ":",
                _ => {}
            }
            before = self.next()?;
        }
        (brackets == 0).then(|| tokens::expression(&start[..start.len() - self.tokens.len()]))
    }

    fn statements(&mut self) -> Option<Block<'a>> {
        let mut block = Vec::new();
        while !matches!(self.peek(0), "end" | "else" | "elsif" | "or" | "}") {
            block.extend(self.deeper(Self::labelled)?);
        }
        Some(block)
    }

    /// The part of a compound statement.
    fn body(&mut self) -> Option<Block<'a>> {
        if self.has_braces { self.deeper(Self::labelled) } else { self.statements() }
    }

    fn deeper<T>(&mut self, read: fn(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = (self.depth < DEEPEST).then(|| read(self))?;
        self.depth -= 1;
        result
    }

    fn labelled(&mut self) -> Option<Block<'a>> {
        let mut label = None;
        if self.peek(1) == ":" {
            label = self.next();
            self.next()?;
            if self.eat("+") {
                self.notes.plus_labels.extend(label);
            } else if self.eat("-") {
                self.notes.minus_labels.extend(label);
            }
        }
        let mut block = if self.eat("{") {
            let block = self.statements()?;
            self.expect(&["}"])?;
            block
        } else if self.peek(1) == "(" && self.macros.contains_key(self.peek(0)) {
            let (name, arguments) = (self.next()?, self.list(Self::expression)?);
            let Routine { parameters, body, .. } = &self.macros[name];
            let values = parameters.iter().map(|parameter| parameter.name).zip(arguments).collect();
            expanded(body, &values, self.depth, self.budget)?
        } else {
            vec![self.statement()?]
        };
        self.eat(";");
        if let (Some(first), Some(label)) = (block.first_mut(), label) {
            first.label = Some(label.into());
        }
        Some(block)
    }

    fn statement(&mut self) -> Option<Statement<'a>> {
        let word = self.next()?;
        let statement = match word {
            "if" => self.conditional()?,
            "with" => {
                self.either(&["("], &[])?;
                self.with()?
            }
            "while" => statement(Kind::While, vec![self.test("do")?], vec![self.body()?]),
            "either" => {
                let mut blocks = vec![self.body()?];
                while self.eat("or") {
                    blocks.push(self.body()?);
                }
                statement(Kind::Either, vec![], blocks)
            }
            _ => return self.simple(word),
        };
        self.either(&[], &["end", word])?;
        Some(statement)
    }

    fn test(&mut self, keyword: &str) -> Option<Expression<'a>> {
        self.either(&["("], &[])?;
        let test = self.expression()?;
        self.either(&[")"], &[keyword])?;
        Some(test)
    }

    fn conditional(&mut self) -> Option<Statement<'a>> {
        let (test, mut blocks) = (self.test("then")?, vec![self.body()?, vec![]]);
        if self.eat("else") {
            blocks[1] = self.body()?;
        } else if self.eat("elsif") {
            blocks[1].push(self.deeper(Self::conditional)?);
        }
        Some(statement(Kind::If, vec![test], blocks))
    }

    fn with(&mut self) -> Option<Statement<'a>> {
        let Binding { name, is_member, value } = self.binding()?;
        self.separator();
        let is_last = self.either(&[")"], &["do"]).is_some();
        let body = if is_last { self.body()? } else { vec![self.deeper(Self::with)?] };
        Some(statement(Kind::With { name, is_member }, vec![value], vec![body]))
    }

    fn simple(&mut self, mut word: &'a str) -> Option<Statement<'a>> {
        let mut operands = Vec::new();
        let kind = match word {
            "skip" => Kind::Skip,
            "return" => Kind::Return,
            "goto" => Kind::Goto(self.next()?.trim_matches('"')),
            "await" | "when" | "print" | "assert" => {
                operands.push(self.expression()?);
                Kind::Simple(if word == "await" { "when" } else { word })
            }
            "call" => {
                let procedure = self.next()?;
                self.notes.called.push(procedure);
                operands = self.list(Self::expression)?;
                self.eat(";");
                if self.eat("goto") {
                    Kind::Call(procedure, AfterCall::Goto(self.next()?.trim_matches('"')))
                } else {
                    Kind::Call(procedure, if self.eat("return") { AfterCall::Return } else { AfterCall::Continue })
                }
            }
            _ => loop {
                operands.extend([vec![Token::new(word)], self.expression()?]);
                self.expect(&[":="])?;
                operands.push(self.expression()?);
                if !self.eat("||") {
                    break Kind::Assign;
                }
                word = self.next()?;
            },
        };
        Some(statement(kind, operands, vec![]))
    }
}

fn statement<'a>(kind: Kind<'a>, operands: Vec<Expression<'a>>, blocks: Vec<Block<'a>>) -> Statement<'a> {
    Statement { label: None, kind, operands, blocks }
}

/// A macro's body with its parameters replaced.
fn expanded<'a>(
    body: &[Statement<'a>],
    values: &HashMap<&'a str, Expression<'a>>,
    depth: usize,
    budget: &mut Budget,
) -> Option<Block<'a>> {
    let mut result = Vec::new();
    for Statement { kind, operands, blocks, .. } in body {
        budget.spend(operands.len() + blocks.len()).filter(|()| depth < DEEPEST)?;
        let substituted =
            |operand: &Expression<'a>| tokens::substituted(operand, &|name| Some(values.get(name)?), budget);
        let mut operands = operands.iter().map(substituted).collect::<Option<Vec<_>>>()?;
        if *kind == Kind::Assign {
            for assignment in operands.chunks_mut(3) {
                assignment[1] = tokens::joined(assignment[0].get(1..)?, &assignment[1], budget)?;
                assignment[0].truncate(1);
            }
        }
        let blocks = blocks.iter().map(|block| expanded(block, values, depth + 1, budget)).collect::<Option<_>>()?;
        result.push(statement(*kind, operands, blocks));
    }
    Some(result)
}
