//! Gives names their meaning, and checks that each stands where it may.

use std::collections::HashMap;

use throng_linear::{Constraint, Sum};
use throng_model::{Diagnostic, Name, Op, Span};

use crate::formula::{Atom, Formula, Time};
use crate::syntax::{Block, File, Term, Word, is_name};

const COMPARISONS: [(&str, Op); 5] =
    [("=", Op::Equal), ("<", Op::Less), ("<=", Op::LessEqual), (">", Op::Greater), (">=", Op::GreaterEqual)];
const CONNECTIVES: [&str; 4] = ["and", "or", "not", "=>"];
const ARITHMETIC: [&str; 3] = ["+", "-", "*"];

/// A formula and where it is written.
pub type Placed = (Formula, Span);

/// Conjunctions and disjunctions as they are written, so that an explanation can point at one comparison.
pub enum Outline {
    Part(Placed),
    All(Vec<Outline>, Span),
    Any(Vec<Outline>, Span),
}

pub struct System {
    pub parameters: Vec<Name>,
    /// Which parameter is `N`.
    pub size: usize,
    pub integers: Vec<Name>,
    /// The enumerated arrays and their numbers of values.
    pub arrays: Vec<(Name, i64)>,
    pub counters: Vec<(Name, Formula)>,
    pub assertion: Vec<Placed>,
    pub cases: Vec<Placed>,
    pub initial: Placed,
    /// Absent if the section is empty.
    pub bad: Option<Outline>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Counter,
    /// The assertion and the unsafe condition.
    Global,
    Case,
    Initial,
}

struct Resolver<'a, 'd> {
    file: &'a File<'a>,
    names: HashMap<&'a str, (Atom, Span)>,
    section: Section,
    diagnostics: &'d mut Vec<Diagnostic>,
}

pub fn resolve(file: &File, diagnostics: &mut Vec<Diagnostic>) -> System {
    let mut resolver = Resolver { file, names: HashMap::new(), section: Section::Counter, diagnostics };
    resolver.declare(file.parameters.iter(), Atom::Parameter);
    resolver.declare(file.integers.iter(), |at| Atom::Integer(at, Time::Now));
    resolver.declare(file.arithmetic_arrays.iter(), Atom::Fresh);
    resolver.declare(file.enumerated_arrays.iter().map(|array| &array.0), |at| Atom::Cell(at, Time::Now));
    resolver.declare(file.counters.iter().map(|counter| &counter.head), |at| Atom::Counter(at, Time::Now));
    let size = file.parameters.iter().position(|parameter| parameter.text == "N");
    if let (None, Some(start)) = (size, file.start) {
        resolver.error("missing-size", start, "the parameter `N`, which is the number of processes, is not declared");
    }
    let name = |word: &Word| Name { name: word.text.into(), span: word.span };
    let whole = |parts: Vec<Placed>| Formula::all(parts.into_iter().map(|part| part.0));
    let counter = |block: &Block| (name(&block.head), whole(resolver.formulas(&block.formulas, Section::Counter)));
    let counters = file.counters.iter().map(counter).collect();
    let case = |block: &Block| (whole(resolver.formulas(&block.formulas, Section::Case)), block.head.span);
    let cases = file.cases.iter().map(case).collect();
    let initial_span = file.initial.iter().map(Term::span).reduce(Span::to).unwrap_or(Span::NONE);
    let bad_span = file.bad.iter().map(Term::span).reduce(Span::to);
    System {
        parameters: file.parameters.iter().map(name).collect(),
        size: size.unwrap_or(0),
        integers: file.integers.iter().map(name).collect(),
        arrays: file.enumerated_arrays.iter().map(|(word, size)| (name(word), *size)).collect(),
        counters,
        assertion: resolver.formulas(&file.assertion, Section::Global),
        cases,
        initial: (whole(resolver.formulas(&file.initial, Section::Initial)), initial_span),
        bad: bad_span.map(|span| Outline::All(resolver.outlines(&file.bad), span)),
    }
}

impl<'a> Resolver<'a, '_> {
    fn report<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.diagnostics.push(diagnostic);
        None
    }

    fn error(&mut self, code: &'static str, span: Span, message: impl Into<String>) -> Option<Sum<Atom>> {
        self.report(Diagnostic::error(code, span, message))
    }

    fn declare(&mut self, words: impl Iterator<Item = &'a Word<'a>>, atom: impl Fn(usize) -> Atom) {
        for (position, word) in words.enumerate() {
            if let Some((_, first)) = self.names.insert(word.text, (atom(position), word.span)) {
                let error =
                    Diagnostic::error("duplicate-name", word.span, format!("`{}` is declared twice", word.text));
                self.diagnostics.push(error.note(first, "first declared here"));
            }
        }
    }

    fn formulas(&mut self, terms: &[Term], section: Section) -> Vec<Placed> {
        self.section = section;
        terms.iter().filter_map(|term| Some((self.formula(term, true)?, term.span()))).collect()
    }

    fn outlines(&mut self, terms: &[Term]) -> Vec<Outline> {
        let outline = |term: &Term| match term {
            Term::List(Word { text: "and", .. }, parts, span) => Some(Outline::All(self.outlines(parts), *span)),
            Term::List(Word { text: "or", .. }, parts, span) => Some(Outline::Any(self.outlines(parts), *span)),
            _ => self.formulas(std::slice::from_ref(term), Section::Global).pop().map(Outline::Part),
        };
        terms.iter().filter_map(outline).collect()
    }

    /// The formula, or its negation unless `positive`.
    fn formula(&mut self, term: &Term, positive: bool) -> Option<Formula> {
        let (operator, operands, span) = match term {
            Term::List(operator, operands, span) if !ARITHMETIC.contains(&operator.text) => (operator, operands, *span),
            Term::Word(Word { text: text @ ("true" | "false"), .. }) => {
                return Some(Formula::constant((*text == "true") == positive));
            }
            _ => return self.report(Diagnostic::error("type", term.span(), "expected a formula, such as `(= a b)`")),
        };
        let mut junction = |conjunction: bool, negated: usize| {
            let part = |(at, operand)| self.formula(operand, positive == (at >= negated));
            let parts: Vec<_> = operands.iter().enumerate().map(part).collect();
            Some(Formula::junction(conjunction == positive, parts.into_iter().collect::<Option<Vec<_>>>()?))
        };
        match (operator.text, operands.len()) {
            ("and", _) => junction(true, 0),
            ("or", _) => junction(false, 0),
            ("not", 1) => junction(true, 1),
            ("=>", count @ 2..) => junction(false, count - 1),
            (text, count) => match COMPARISONS.iter().find(|comparison| comparison.0 == text) {
                Some(&(_, op)) if count >= 2 => self.comparison(op, operands, positive, span),
                _ => self.misused(*operator, count),
            },
        }
    }

    fn misused<T>(&mut self, operator: Word, count: usize) -> Option<T> {
        let known: Vec<_> = COMPARISONS.iter().map(|one| one.0).chain(CONNECTIVES).chain(ARITHMETIC).collect();
        let error = if known.contains(&operator.text) {
            let plural = if count == 1 { "" } else { "s" };
            Diagnostic::error(
                "arity",
                operator.span,
                format!("`{}` cannot take {count} operand{plural}", operator.text),
            )
        } else {
            let error =
                Diagnostic::error("unknown-name", operator.span, format!("unknown operator `{}`", operator.text));
            error.help(format!("the operators are {}", known.join(" ")))
        };
        self.report(error)
    }

    fn comparison(&mut self, op: Op, operands: &[Term], positive: bool, span: Span) -> Option<Formula> {
        let sums = self.sums(operands)?;
        if op == Op::Equal {
            self.check_range(&sums, span);
        }
        let link = |pair: &[Sum<Atom>]| {
            let constraint = Constraint::compare(pair[0].clone(), op, &pair[1])?;
            let alternatives = if positive { vec![constraint] } else { constraint.complement()? };
            Some(Formula::any(alternatives.into_iter().map(Formula::holds)))
        };
        match sums.windows(2).map(link).collect::<Option<Vec<_>>>() {
            Some(links) => Some(Formula::junction(positive, links)),
            None => self.report(Diagnostic::error("overflow", span, "these numbers are too large")),
        }
    }

    fn check_range(&mut self, sums: &[Sum<Atom>], span: Span) {
        if let [cell, value] = sums
            && let (Some(&atom @ Atom::Cell(array, _)), Some(value)) = (cell.atoms().next(), value.as_number())
            && let (name, size) = self.file.enumerated_arrays[array]
            && *cell == Sum::atom(atom)
            && !(0..size).contains(&value)
        {
            let message = format!("`{}` is never {value}: its values are 0 to {}", name.text, size - 1);
            self.diagnostics.push(Diagnostic::warning("out-of-range", span, message));
        }
    }

    fn sums(&mut self, terms: &[Term]) -> Option<Vec<Sum<Atom>>> {
        let sums: Vec<_> = terms.iter().map(|term| self.sum(term)).collect();
        sums.into_iter().collect()
    }

    fn sum(&mut self, term: &Term) -> Option<Sum<Atom>> {
        let (operator, operands, span) = match term {
            Term::Word(word) if is_name(word.text) => return self.atom(*word, false),
            Term::Word(word) => {
                let message = format!("expected a name or a 64-bit integer, found `{}`", word.text);
                return word
                    .text
                    .parse()
                    .ok()
                    .and_then(Sum::number)
                    .or_else(|| self.error("syntax", word.span, message));
            }
            Term::Cell(_, index, _) if index.text != "x" => {
                return self.error("index", index.span, format!("the only index is `x`, not `{}`", index.text));
            }
            Term::Cell(array, ..) => return self.atom(*array, true),
            Term::List(operator, operands, span) => (operator, operands, *span),
        };
        if CONNECTIVES.contains(&operator.text) || COMPARISONS.iter().any(|one| one.0 == operator.text) {
            return self.error("type", span, "expected a number, found a formula");
        }
        if !ARITHMETIC.contains(&operator.text) || operands.is_empty() {
            return self.misused(*operator, operands.len());
        }
        let sums = self.sums(operands)?;
        if operator.text == "*" && sums.iter().filter(|sum| sum.as_number().is_none()).count() > 1 {
            return self.error("nonlinear", span, "all factors of a product but one must be numbers");
        }
        let (first, mut rest) = (sums[0].clone(), sums[1..].iter());
        let result = match operator.text {
            "+" => rest.try_fold(first, |sum, next| sum.plus(1, next)),
            "-" if sums.len() == 1 => Some(first.negated()),
            "-" => rest.try_fold(first, |sum, next| sum.plus(-1, next)),
            _ => rest.try_fold(first, |product, next| product.product(next)),
        };
        result.or_else(|| self.error("overflow", span, "these numbers are too large"))
    }

    fn atom(&mut self, word: Word, indexed: bool) -> Option<Sum<Atom>> {
        let Word { text, span } = word;
        let current = self.names.get(text).map(|entry| (text, entry.0, false));
        let next = || text.strip_suffix('p').and_then(|name| Some((name, self.names.get(name)?.0, true)));
        let Some((name, declared, primed)) = current.or_else(next) else {
            let primed: Vec<_> = self.names.keys().map(|name| format!("{name}p")).collect();
            let error = Diagnostic::error("unknown-name", span, format!("unknown name `{text}`"));
            return self
                .report(error.suggest(text, self.names.keys().copied().chain(primed.iter().map(String::as_str))));
        };
        let time = if primed { Time::Next } else { Time::Now };
        let is_array = matches!(declared, Atom::Cell(..) | Atom::Fresh(_));
        let problem = match declared {
            _ if is_array && !indexed => format!("`{name}` is an array: write `{text}[x]`"),
            _ if indexed && !is_array => format!("`{name}` is not an array"),
            Atom::Fresh(_) if primed || self.section != Section::Case => {
                let message =
                    format!("the arithmetic array `{name}` is carried from state to state, which is not supported");
                let help =
                    "a process chooses its value afresh in each case; keep state in enumerated arrays and integers";
                return self.report(Diagnostic::error("carried-array", span, message).help(help));
            }
            Atom::Parameter(_) if primed => format!("the parameter `{name}` has no next value"),
            _ if primed && self.section != Section::Case => {
                format!("the next value `{text}` can only be used in a case")
            }
            Atom::Cell(..) if self.section == Section::Global => {
                format!("`{text}[x]` is about one process: here, use a counter of such processes")
            }
            Atom::Cell(at, _) => return Some(Sum::atom(Atom::Cell(at, time))),
            _ if self.section == Section::Counter => format!("a counter can only read enumerated arrays, not `{name}`"),
            Atom::Integer(at, _) => return Some(Sum::atom(Atom::Integer(at, time))),
            Atom::Counter(at, _) => return Some(Sum::atom(Atom::Counter(at, time))),
            Atom::Parameter(_) | Atom::Fresh(_) => return Some(Sum::atom(declared)),
        };
        self.error("misplaced-name", span, problem)
    }
}
