//! Expressions, which to the translator are tokens with their layout.

use super::Budget;
use crate::syntax::lexer::{self, Kind};

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub column: i64,
    /// The number of line ends before it.
    pub breaks: usize,
}

/// Its leftmost token is in column 0.
pub type Expression<'a> = Vec<Token<'a>>;

impl<'a> Token<'a> {
    pub fn new(text: &'a str) -> Token<'a> {
        Token { text, column: 0, breaks: 0 }
    }

    /// Only the columns of these are summed.
    pub fn is_bullet(&self) -> bool {
        matches!(self.text, "/\\" | "\\/")
    }

    fn end(&self) -> i64 {
        self.column + self.text.len() as i64
    }
}

/// Stops at a token that the translator would split, or whose bytes depend on the platform that it ran on.
pub fn scan(text: &str) -> Vec<Token<'_>> {
    let mut end = 0;
    let convert = |token: lexer::Token| {
        let breaks = text[end..token.span.start as usize].matches('\n').count();
        end = token.span.end as usize;
        let text = &text[token.span.start as usize..end];
        let is_split =
            matches!(token.kind, Kind::Step | Kind::Mark("::")) || token.kind == Kind::Number && text.contains('.');
        (token.kind != Kind::End && !is_split && text.is_ascii()).then(|| Token {
            text,
            column: token.column.into(),
            breaks,
        })
    };
    lexer::tokens(0, text, 0, &mut Vec::new()).into_iter().map_while(convert).collect()
}

pub fn expression<'a>(tokens: &[Token<'a>]) -> Expression<'a> {
    let left = tokens.iter().map(|token| token.column).min().unwrap_or(0);
    let moved = |(index, token): (usize, &Token<'a>)| Token {
        text: token.text,
        column: token.column - left,
        breaks: if index == 0 { 0 } else { token.breaks },
    };
    tokens.iter().enumerate().map(moved).collect()
}

/// `front` and then `back`, with no space between.
pub fn joined<'a>(front: &[Token<'a>], back: &[Token<'a>], budget: &mut Budget) -> Option<Expression<'a>> {
    let mut tokens = expression(front);
    let shift = tokens.last().map_or(0, Token::end);
    append(&mut tokens, back, shift, &|_| None, budget)?;
    Some(tokens)
}

type Values<'a, 'v> = dyn Fn(&'a str) -> Option<&'v [Token<'a>]> + 'v;

/// Replaces the names that have a value, but not those of fields.
pub fn substituted<'a>(tokens: &[Token<'a>], values: &Values<'a, '_>, budget: &mut Budget) -> Option<Expression<'a>> {
    let mut result = Vec::new();
    match tokens.first().filter(|_| tokens.len() == 1).and_then(|only| values(only.text)) {
        Some(value) => append(&mut result, value, 0, &|_| None, budget)?,
        None => append(&mut result, tokens, 0, values, budget)?,
    }
    Some(result)
}

/// Moves the first line by `shift`. Each later one moves with the nearest token before it that is not to its right,
/// which keeps bulleted lists aligned.
fn append<'a>(
    result: &mut Expression<'a>,
    tokens: &[Token<'a>],
    mut shift: i64,
    values: &Values<'a, '_>,
    budget: &mut Budget,
) -> Option<()> {
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let mut shifts = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        budget.spend(token.text.len() + token.breaks)?;
        if token.breaks > 0 {
            shift = tokens[..index].iter().rposition(|other| other.column <= token.column).map_or(0, |at| shifts[at]);
        }
        shifts.push(shift);
        let moved = Token { column: token.column + shift, ..*token };
        let before = text(index.wrapping_sub(1));
        let is_field = before == "." || matches!(before, "[" | ",") && matches!(text(index + 1), ":" | "|->");
        match values(token.text).filter(|_| !is_field) {
            None => result.push(moved),
            Some([only]) => {
                budget.spend(only.text.len())?;
                result.push(Token { text: only.text, ..moved });
            }
            // Where these lines end up depends on the order of the translator's passes.
            Some(value) if value.first()?.column > 0 && value.iter().any(Token::is_bullet) => return None,
            Some(value) => {
                result.push(Token { text: "(", ..moved });
                append(result, value, moved.column + 1, &|_| None, budget)?;
                result.push(Token { column: result.last()?.end(), ..Token::new(")") });
            }
        }
        shift = result.last()?.end() - token.end();
    }
    Some(())
}
