//! From text to sections of prefix terms.

use throng_model::{Diagnostic, Span};

const DEPTH_LIMIT: usize = 200;
const CASE: &str = "CASE";
/// The sections in their order, and whether each states its number of entries.
const SECTIONS: [(&str, bool); 9] = [
    ("PARAMETER_DECLARATIONS", true),
    ("INTEGER_VARIABLES_DECLARATIONS", true),
    ("ARITHMETIC_ARRAY_DECLARATIONS", true),
    ("ENUMERATED_ARRAY_DECLARATIONS", true),
    ("COUNTER_DECLARATIONS", true),
    ("ARITHMETIC_ASSERTION", false),
    ("TRANSITION_CASES", true),
    ("INITIALIZATION", false),
    ("UNSAFE_CONDITION", false),
];

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub enum Term<'a> {
    Word(Word<'a>),
    /// An array and its index.
    Cell(Word<'a>, Word<'a>, Span),
    List(Word<'a>, Vec<Term<'a>>, Span),
}

impl Term<'_> {
    pub fn span(&self) -> Span {
        match self {
            Term::Word(Word { span, .. }) | Term::Cell(.., span) | Term::List(.., span) => *span,
        }
    }
}

/// Formulas side by side, after the word that introduces them.
pub struct Block<'a> {
    pub head: Word<'a>,
    pub formulas: Vec<Term<'a>>,
}

#[derive(Default)]
pub struct File<'a> {
    pub parameters: Vec<Word<'a>>,
    pub integers: Vec<Word<'a>>,
    pub arithmetic_arrays: Vec<Word<'a>>,
    pub enumerated_arrays: Vec<(Word<'a>, i64)>,
    pub counters: Vec<Block<'a>>,
    pub assertion: Vec<Term<'a>>,
    pub cases: Vec<Block<'a>>,
    pub initial: Vec<Term<'a>>,
    pub bad: Vec<Term<'a>>,
    /// Where the parameters are declared, if they are.
    pub start: Option<Span>,
}

fn words(text: &str, file: u32) -> Vec<Word<'_>> {
    let is_mark = |c: char| "()[]:".contains(c);
    let (mut words, mut rest) = (Vec::new(), text.trim_start_matches('\u{feff}').trim_start());
    while let Some(first) = rest.chars().next() {
        let length = match first {
            ';' => rest.find(['\n', '\r']),
            _ if is_mark(first) => Some(1),
            _ => rest.find(|c: char| c.is_whitespace() || c == ';' || is_mark(c)),
        };
        let (start, length) = (text.len() - rest.len(), length.unwrap_or(rest.len()));
        if first != ';' {
            words.push(Word {
                text: &rest[..length],
                span: Span { file, start: start as u32, end: (start + length) as u32 },
            });
        }
        rest = rest[length..].trim_start();
    }
    words
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn parse<'a>(text: &'a str, source: u32, diagnostics: &mut Vec<Diagnostic>) -> File<'a> {
    let mut words = words(text, source);
    for stray in words.extract_if(.., |word| word.text.contains(char::REPLACEMENT_CHARACTER)) {
        diagnostics.push(Diagnostic::error("syntax", stray.span, "these bytes are not UTF-8"));
    }
    let mut parser = Parser { diagnostics };
    let mut file = File::default();
    let section_of = |word: &Word| SECTIONS.iter().position(|section| section.0 == word.text);
    let mut expected = 0;
    for chunk in words.chunk_by(|_, next| section_of(next).is_none()) {
        let Some(section) = section_of(&chunk[0]) else {
            parser.unexpected(chunk[0], "a section");
            continue;
        };
        if section < expected {
            let message = format!("`{}` is repeated or out of order", chunk[0].text);
            let order = SECTIONS.map(|section| section.0).join(", ");
            parser.report(Diagnostic::error("syntax", chunk[0].span, message).help(format!("the order is {order}")));
            continue;
        }
        parser.missing(expected..section, chunk[0].span);
        expected = section + 1;
        parser.section(section, chunk[0], &chunk[1..], &mut file);
    }
    let end = text.trim_end().len() as u32;
    parser.missing(expected..SECTIONS.len(), Span { file: source, start: end, end });
    file
}

struct Parser<'d> {
    diagnostics: &'d mut Vec<Diagnostic>,
}

impl Parser<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn unexpected(&mut self, word: Word, wanted: &str) {
        let error = Diagnostic::error("syntax", word.span, format!("expected {wanted}, found `{}`", word.text));
        self.report(error.suggest(word.text, SECTIONS.iter().map(|section| section.0).chain([CASE])));
    }

    fn missing(&mut self, sections: std::ops::Range<usize>, at: Span) {
        if !sections.is_empty() {
            let names: Vec<_> = SECTIONS[sections].iter().map(|section| format!("`{}`", section.0)).collect();
            self.report(Diagnostic::error("syntax", at, format!("missing before this point: {}", names.join(", "))));
        }
    }

    fn section<'a>(&mut self, section: usize, head: Word, mut body: &[Word<'a>], file: &mut File<'a>) {
        let mut announced = None;
        if SECTIONS[section].1 {
            announced = body.first().and_then(|word| Some((word.text.parse::<usize>().ok()?, word.span)));
            if announced.is_none() {
                let message = format!("`{}` must be followed by its number of entries", head.text);
                self.report(Diagnostic::error("syntax", head.span, message));
            }
            body = &body[usize::from(announced.is_some())..];
        }
        fn store<T>(place: &mut Vec<T>, entries: Vec<T>) -> usize {
            *place = entries;
            place.len()
        }
        let reported = self.diagnostics.len();
        let found = match section {
            0 => store(&mut file.parameters, self.names(body)),
            1 => store(&mut file.integers, self.names(body)),
            2 => store(&mut file.arithmetic_arrays, self.names(body)),
            3 => store(&mut file.enumerated_arrays, self.sized_names(body)),
            4 => store(&mut file.counters, self.counters(body)),
            5 => store(&mut file.assertion, self.formulas(body)),
            6 => store(&mut file.cases, self.cases(body)),
            7 => store(&mut file.initial, self.formulas(body)),
            _ => store(&mut file.bad, self.formulas(body)),
        };
        if section == 0 {
            file.start = Some(head.span);
        }
        if let Some((count, span)) = announced.filter(|count| count.0 != found && self.diagnostics.len() == reported) {
            let message = format!("`{}` announces {count} entries, but has {found}", head.text);
            self.report(Diagnostic::error("count", span, message));
        }
    }

    fn name<'a>(&mut self, word: Word<'a>) -> Option<Word<'a>> {
        if !is_name(word.text) {
            self.unexpected(word, "a name");
            return None;
        }
        Some(word)
    }

    fn names<'a>(&mut self, body: &[Word<'a>]) -> Vec<Word<'a>> {
        body.iter().filter_map(|&word| self.name(word)).collect()
    }

    fn sized_names<'a>(&mut self, body: &[Word<'a>]) -> Vec<(Word<'a>, i64)> {
        let entry = |entry: &[Word<'a>]| {
            let name = self.name(entry[0])?;
            let size = if let [_, size] = entry { size.text.parse().ok().filter(|&size| size > 0) } else { None };
            if size.is_none() {
                let message = format!("`{}` must be followed by its number of values, which is at least 1", name.text);
                self.report(Diagnostic::error("syntax", name.span, message));
            }
            Some((name, size.unwrap_or(i64::MAX)))
        };
        body.chunk_by(|_, next| !is_name(next.text)).filter_map(entry).collect()
    }

    fn counters<'a>(&mut self, body: &[Word<'a>]) -> Vec<Block<'a>> {
        let mut starts: Vec<_> = (1..body.len()).filter(|&at| body[at].text == ":").map(|at| at - 1).collect();
        if let Some(&first) = body.first().filter(|_| starts.first() != Some(&0)) {
            self.unexpected(first, "a counter's name and `:`");
        }
        starts.push(body.len());
        let block = |ends: &[usize]| {
            let head = self.name(body[ends[0]])?;
            Some(Block { head, formulas: self.formulas(body.get(ends[0] + 2..ends[1])?) })
        };
        starts.windows(2).filter_map(block).collect()
    }

    fn cases<'a>(&mut self, body: &[Word<'a>]) -> Vec<Block<'a>> {
        let block = |chunk: &[Word<'a>]| {
            if chunk[0].text != CASE {
                self.unexpected(chunk[0], "`CASE`");
                return None;
            }
            Some(Block { head: chunk[0], formulas: self.formulas(&chunk[1..]) })
        };
        body.chunk_by(|_, next| next.text != CASE).filter_map(block).collect()
    }

    /// The terms up to the first syntax error.
    fn formulas<'a>(&mut self, mut rest: &[Word<'a>]) -> Vec<Term<'a>> {
        std::iter::from_fn(|| self.term(&mut rest, 0)).collect()
    }

    fn term<'a>(&mut self, rest: &mut &[Word<'a>], depth: usize) -> Option<Term<'a>> {
        let first = *rest.split_off_first()?;
        match (first.text, *rest) {
            ("(", _) => return self.list(first, rest, depth),
            (")" | "[" | "]" | ":", _) => self.unexpected(first, "a formula or a term"),
            (_, [open, index, close, after @ ..]) if open.text == "[" && close.text == "]" => {
                *rest = after;
                return Some(Term::Cell(first, *index, first.span.to(close.span)));
            }
            (_, [open, ..]) if open.text == "[" => {
                self.report(Diagnostic::error("syntax", open.span, format!("expected `{}[x]`", first.text)));
            }
            _ => return Some(Term::Word(first)),
        }
        None
    }

    fn list<'a>(&mut self, open: Word, rest: &mut &[Word<'a>], depth: usize) -> Option<Term<'a>> {
        if depth == DEPTH_LIMIT {
            self.report(Diagnostic::error("syntax", open.span, format!("terms nest more than {DEPTH_LIMIT} deep")));
            return None;
        }
        let (operator, mut operands) = (rest.split_off_first().copied(), Vec::new());
        if let Some(operator) = operator.filter(|operator| ["(", ")"].contains(&operator.text)) {
            self.unexpected(operator, "an operator");
            return None;
        }
        while let (Some(next), Some(operator)) = (rest.first(), operator) {
            if next.text == ")" {
                return Some(Term::List(operator, operands, open.span.to(rest.split_off_first()?.span)));
            }
            operands.push(self.term(rest, depth + 1)?);
        }
        self.report(Diagnostic::error("syntax", open.span, "this `(` is never closed"));
        None
    }
}
