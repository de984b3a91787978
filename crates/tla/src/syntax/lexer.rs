//! Text to tokens, each with the column that bulleted lists depend on.

use std::sync::LazyLock;

use hashbrown::HashMap;
use throng_model::{Diagnostic, Span};

use super::operators::{OPERATORS, Operator, WORDY_JUNCTIONS};

const TAB_WIDTH: u32 = 8;
/// Decoding leaves U+FFFD in the place of such bytes.
const NOT_UTF8: &str = "these bytes are not UTF-8; save the file in that encoding";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    String,
    /// `<1>a.` in a proof.
    Step,
    Operator(&'static Operator),
    /// A keyword or punctuation, by its usual spelling.
    Mark(&'static str),
    /// Text that is no token, and why.
    Invalid(&'static str),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    pub column: u32,
}

/// Keywords and punctuation. Spellings joined by `¦` mean the first of them.
const MARKS: &str = r"ACTION¦ACTIONS ASSUME ASSUMPTION AXIOM BY CASE CHOOSE CONSTANT¦CONSTANTS DEF¦DEFS DEFINE ELSE
    EXCEPT EXTENDS HAVE HIDE IF IN INSTANCE LAMBDA LET LOCAL MODULE NEW OBVIOUS OMITTED ONLY OTHER PICK PROOF PROVE QED
    RECURSIVE STATE SUFFICES TAKE TEMPORAL¦TEMPORALS THEN THEOREM¦LEMMA¦PROPOSITION¦COROLLARY USE VARIABLE¦VARIABLES
    WITH WITNESS WF_ SF_ \A¦\forall¦∀ \E¦\exists¦∃ \AA \EE , : ::¦∷ . _ ==¦≜ ( ) [ ] ]_ { } <<¦⟨ >>¦⟩ >>_¦⟩_ ! ->¦→
    <-¦← |->¦↦";

static FIXED: LazyLock<HashMap<&str, Kind>> = LazyLock::new(|| {
    let mut fixed = HashMap::with_capacity(320);
    for spellings in MARKS.split_whitespace() {
        let usual = spellings.split('¦').next().unwrap_or(spellings);
        fixed.extend(spellings.split('¦').map(|spelling| (spelling, Kind::Mark(usual))));
    }
    for operator in OPERATORS {
        fixed.extend(operator.spellings.iter().map(|&spelling| (spelling, Kind::Operator(operator))));
    }
    for (word, symbol) in WORDY_JUNCTIONS {
        fixed.insert(word, fixed[symbol]);
    }
    fixed.extend(["@", "ℕ", "ℤ", "ℝ"].map(|name| (name, Kind::Name)));
    fixed
});

/// The offset of each `---- keyword` in `text`, with the word that follows it.
pub fn headers<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    text.match_indices(keyword).filter_map(move |(at, _)| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        let after = text[at + keyword.len()..].trim_start();
        before.ends_with("----").then(|| (before.trim_end_matches('-').len(), &after[..run(after, is_word_byte)]))
    })
}

/// Those `headers` that start a line, and so are not commented out.
pub fn further<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    headers(text, keyword).filter(|&(start, _)| {
        matches!(text[..start].trim_end_matches([' ', '\t']).chars().next_back(), None | Some('\n' | '\r'))
    })
}

/// The tokens from `start` on. If a module starts there, they stop where it ends.
pub fn tokens(file: u32, text: &str, start: usize, diagnostics: &mut Vec<Diagnostic>) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 8);
    let (mut at, mut column, mut open_modules) = (start, 0, 0);
    while at < text.len() {
        let rest = &text[at..];
        let (kind, length) = scan(rest);
        let span = Span { file, start: at as u32, end: (at + length) as u32 };
        let token_column = column;
        column = rest[..length].bytes().fold(column, advance_column);
        at += length;
        let Some(kind) = kind else { continue };
        if let Kind::Invalid(why) = kind {
            diagnostics.push(Diagnostic::error("syntax", span, why));
        }
        if kind == Kind::Mark("MODULE") && tokens.last().is_some_and(|last| last.kind == Kind::Mark("----")) {
            open_modules += 1;
        }
        tokens.push(Token { kind, span, column: token_column });
        if kind == Kind::Mark("====") {
            open_modules -= 1;
            if open_modules == 0 {
                break;
            }
        }
    }
    tokens.push(Token { kind: Kind::End, span: Span { file, start: at as u32, end: at as u32 }, column: 0 });
    tokens
}

pub fn is_name(text: &str) -> bool {
    text.bytes().all(is_word_byte) && !text.is_empty() && scan(text) == (Some(Kind::Name), text.len())
}

fn advance_column(column: u32, byte: u8) -> u32 {
    match byte {
        b'\n' | b'\r' => 0,
        b'\t' => (column / TAB_WIDTH + 1).saturating_mul(TAB_WIDTH),
        0x80..=0xBF => column,
        _ => column.saturating_add(1),
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn run(text: &str, belongs: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| belongs(byte)).count()
}

/// What starts `text`, and its length in bytes. Spaces and comments have no kind.
fn scan(text: &str) -> (Option<Kind>, usize) {
    let (kind, length) = match text.as_bytes() {
        [b' ' | b'\t' | b'\n' | b'\r' | 0x0C, ..] => return (None, run(text, |byte| byte.is_ascii_whitespace())),
        [b'\\', b'*', ..] => return (None, run(text, |byte| byte != b'\n' && byte != b'\r')),
        [b'(', b'*', ..] => return comment(text),
        [b'-', b'-', b'-', b'-', ..] => (Kind::Mark("----"), run(text, |byte| byte == b'-')),
        [b'=', b'=', b'=', b'=', ..] => (Kind::Mark("===="), run(text, |byte| byte == b'=')),
        [b'"', ..] => string(text),
        [b'!', b'!', b'!', ..] => (Kind::Mark("!"), 1),
        [b'W' | b'S', b'F', b'_', ..] => (FIXED[&text[..3]], 3),
        [first, ..] if is_word_byte(*first) => word(text),
        _ => based_number(text).or_else(|| proof_step(text)).unwrap_or_else(|| symbol(text)),
    };
    (Some(kind), length)
}

fn comment(text: &str) -> (Option<Kind>, usize) {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 2, 1);
    while at + 1 < bytes.len() {
        match &bytes[at..at + 2] {
            b"*)" if depth == 1 => return (None, at + 2),
            b"*)" => (depth, at) = (depth - 1, at + 2),
            b"(*" => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    (Some(Kind::Invalid("this comment has no closing `*)`")), text.len())
}

fn string(text: &str) -> (Kind, usize) {
    let (bytes, mut at) = (text.as_bytes(), 1);
    loop {
        match bytes[at..] {
            [b'"', ..] => return (Kind::String, at + 1),
            [] | [b'\n' | b'\r', ..] => return (Kind::Invalid("this string has no closing `\"` on its line"), at),
            [0xEF, 0xBF, 0xBD, ..] => return (Kind::Invalid(NOT_UTF8), run(text, |byte| byte != b'\n')),
            [b'\\', b'"' | b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}

/// The text that a string token stands for. A backslash that starts no escape stands for itself.
pub fn unquote(token: &str) -> String {
    let mut characters = token[1..token.len() - 1].chars().peekable();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        let escape = characters.next_if(|next| character == '\\' && "ntrf\\\"".contains(*next));
        text.push(match escape {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some('f') => '\x0C',
            other => other.unwrap_or(character),
        });
    }
    text
}

fn word(text: &str) -> (Kind, usize) {
    let word = &text[..run(text, is_word_byte)];
    if word.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        return (FIXED.get(word).copied().unwrap_or(Kind::Name), word.len());
    }
    let digits = |text| run(text, |byte| byte.is_ascii_digit());
    match (digits(word), text[digits(word)..].strip_prefix('.').map_or(0, digits)) {
        (0, _) if word.len() > 1 => (Kind::Invalid("a name needs a letter"), word.len()),
        (0, _) => (Kind::Mark("_"), 1),
        (whole, 0) => (Kind::Number, whole),
        (whole, fraction) => (Kind::Number, whole + 1 + fraction),
    }
}

/// The base of a number written as `\b101`, `\o17` or `\hFF`.
pub fn radix(text: &str) -> Option<u32> {
    match text.as_bytes() {
        [b'\\', b'b' | b'B', ..] => Some(2),
        [b'\\', b'o' | b'O', ..] => Some(8),
        [b'\\', b'h' | b'H', ..] => Some(16),
        _ => None,
    }
}

fn based_number(text: &str) -> Option<(Kind, usize)> {
    let radix = radix(text)?;
    let digits = run(&text[2..], |byte| char::from(byte).is_digit(radix));
    (digits > 0).then_some((Kind::Number, 2 + digits))
}

fn proof_step(text: &str) -> Option<(Kind, usize)> {
    let level = text.strip_prefix('<')?;
    let length = if level.starts_with(['+', '*']) { 1 } else { run(level, |byte| byte.is_ascii_digit()) };
    let name = level[length..].strip_prefix('>').filter(|rest| length > 0 && !rest.starts_with('>'))?;
    let name_length = if name.starts_with(['*', '-']) { 1 } else { run(name, is_word_byte) };
    Some((Kind::Step, length + 2 + name_length + run(&name[name_length..], |byte| byte == b'.')))
}

fn symbol(text: &str) -> (Kind, usize) {
    let longest = if text.starts_with('\\') { "\\sqsubseteq".len() } else { "-+->".len() };
    let known = (1..=longest).rev().find_map(|length| Some((*FIXED.get(text.get(..length)?)?, length)));
    let is_garbled = text.starts_with(char::REPLACEMENT_CHARACTER);
    let stray =
        Kind::Invalid(if is_garbled { NOT_UTF8 } else { "this character belongs only in a comment or a string" });
    known.unwrap_or_else(|| (stray, text.chars().next().map_or(1, char::len_utf8)))
}
