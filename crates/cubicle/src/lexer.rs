//! Text to tokens.

use throng_model::{Diagnostic, Span, nested_comment_length};

const KEYWORDS: &str = "type var const array init unsafe invariant transition requires predicate case number_procs \
                        forall exists forall_other exists_other if then else not true false let in";

/// Each comes before those that it starts with.
const SIGNS: &str = "<=> := <> <= >= => && || = < > | ( ) [ ] { } , ; : . ? _ + - *";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Upper,
    Lower,
    Number,
    /// `#1`.
    Process,
    /// A keyword or a sign.
    Fixed,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
}

/// The tokens up to the first lexical error, if there is one. The last is `End`.
pub fn tokens<'a>(file: u32, text: &'a str, diagnostics: &mut Vec<Diagnostic>) -> Vec<Token<'a>> {
    let span = |start: usize, length: usize| Span { file, start: start as u32, end: (start + length) as u32 };
    let (mut all, mut rest) = (Vec::new(), text.strip_prefix('\u{feff}').unwrap_or(text));
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace());
        let at = text.len() - rest.len();
        let Some(first) = rest.chars().next() else { break };
        if rest.starts_with("(*") {
            let Some(length) = nested_comment_length(rest) else {
                let error = Diagnostic::error("lexical", span(at, 2), "this comment is never closed");
                diagnostics.push(error.help("comments nest: each `(*` needs its own `*)`"));
                break;
            };
            rest = &rest[length..];
        } else if let Some((class, length)) = classify(rest) {
            all.push(Token { class, text: &rest[..length], span: span(at, length) });
            rest = &rest[length..];
        } else {
            let message = match first {
                char::REPLACEMENT_CHARACTER => "these bytes are not UTF-8".into(),
                _ => format!("unexpected character `{}`", first.escape_debug()),
            };
            diagnostics.push(Diagnostic::error("lexical", span(at, first.len_utf8()), message));
            break;
        }
    }
    all.push(Token { class: Class::End, text: "", span: span(text.trim_end().len(), 0) });
    all
}

/// The class and length of the token that `text` starts with.
fn classify(text: &str) -> Option<(Class, usize)> {
    let run = |from: usize, part: fn(&u8) -> bool| from + text.bytes().skip(from).take_while(part).count();
    let word = run(0, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    Some(match text.as_bytes() {
        [b'A'..=b'Z', ..] => (Class::Upper, word),
        [b'a'..=b'z', ..] if KEYWORDS.split(' ').any(|keyword| keyword == &text[..word]) => (Class::Fixed, word),
        [b'a'..=b'z', ..] => (Class::Lower, word),
        [b'#', b'0'..=b'9', ..] => (Class::Process, run(1, u8::is_ascii_digit)),
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
            let whole = run(1, u8::is_ascii_digit);
            (Class::Number, if text[whole..].starts_with('.') { run(whole + 1, u8::is_ascii_digit) } else { whole })
        }
        _ => (Class::Fixed, SIGNS.split(' ').find(|sign| text.starts_with(sign))?.len()),
    })
}
