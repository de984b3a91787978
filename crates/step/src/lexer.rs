//! From text to tokens.

use throng_model::{Diagnostic, Span, nested_comment_length};

/// Where one is the start of another, the longer comes first.
const MARKS: [&str; 34] = [
    "<-->", "<->", "[-]", "(-)", "==>", "-->", "/\\", "\\/", "!=", "<=", ">=", ":=", "..", "||", "[]", "<>", "()", "(",
    ")", "[", "]", "{", "}", ",", ":", ".", "'", "=", "<", ">", "+", "-", "*", "!",
];

/// The words that cannot be names.
pub const KEYWORDS: [&str; 35] = [
    "Module",
    "EndModule",
    "Transition",
    "export",
    "include",
    "type",
    "macro",
    "Initially",
    "local",
    "external",
    "in",
    "out",
    "where",
    "enable",
    "assign",
    "modrel",
    "modvar",
    "array",
    "of",
    "int",
    "bool",
    "true",
    "false",
    "div",
    "mod",
    "Forall",
    "Exists",
    "Until",
    "Awaits",
    "Since",
    "Backto",
    "SPEC",
    "PROPERTY",
    "AXIOM",
    "",
];

/// The end of the text has an empty one.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !KEYWORDS.contains(&self.text)
    }
}

pub fn tokens<'a>(text: &'a str, file: u32, diagnostics: &mut Vec<Diagnostic>) -> Vec<Token<'a>> {
    let span = |start: usize, length: usize| Span { file, start: start as u32, end: (start + length) as u32 };
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start_matches('\u{feff}').trim_start());
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (length, is_token) = if first == '%' {
            (rest.find(['\n', '\r']).unwrap_or(rest.len()), false)
        } else if rest.starts_with("(*") {
            let length = nested_comment_length(rest).unwrap_or_else(|| {
                diagnostics.push(Diagnostic::error("syntax", span(start, 2), "this comment is never closed"));
                rest.len()
            });
            (length, false)
        } else if is_word(first) {
            (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true)
        } else {
            // The parser reports a character that is no mark.
            (MARKS.iter().find(|&mark| rest.starts_with(mark)).map_or(first.len_utf8(), |mark| mark.len()), true)
        };
        if is_token {
            tokens.push(Token { text: &rest[..length], span: span(start, length) });
        }
        rest = rest[length..].trim_start();
    }
    tokens.push(Token { text: "", span: span(text.trim_end().len(), 0) });
    tokens
}
