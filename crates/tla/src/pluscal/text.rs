//! The layout of the text that the translator sums.
//!
//! Tokens are ASCII, which leaves other characters for `checksum` to expand: `¶` starts an indented line, `→` and `←`
//! change the indentation, `§` is the default fairness, and `‹…›` is a column.

use super::tokens::Token;

pub fn checksum(tree: &str, fairness: &str, has_columns: bool) -> u32 {
    let (mut checksum, mut line, mut indentation, mut is_hidden) = (crc32fast::Hasher::new(), Vec::new(), 0, false);
    for character in tree.chars() {
        match character {
            '¶' => {
                checksum.update(&line);
                line.clear();
                line.push(b'\n');
                line.resize(1 + indentation, b' ');
            }
            '→' => indentation += 1,
            '←' => indentation -= 1,
            '§' => line.extend(fairness.bytes()),
            '‹' | '›' => is_hidden = character == '‹' && !has_columns,
            _ => line.extend((!is_hidden).then_some(character as u8)),
        }
    }
    checksum.update(&line);
    checksum.finalize()
}

/// `body`, whose lines are indented by the width of `prefix`.
pub fn nest(prefix: &str, body: &str) -> String {
    format!("{prefix}{}{body}{}", "→".repeat(prefix.len()), "←".repeat(prefix.len()))
}

pub fn field(prefix: &str, items: &[String]) -> String {
    nest(prefix, &(nest("<<", &items.join(", ¶")) + ">>"))
}

pub fn relation(is_member: bool) -> &'static str {
    if is_member { r#""\\in""# } else { r#""=""# }
}

pub fn spelled(tokens: &[Token]) -> String {
    let spell = |(index, token @ &Token { text, column, breaks }): (usize, &Token)| {
        let spelling = match text {
            _ if token.is_bullet() => format!("‹(col{column}) ›{}", text.replace('\\', r"\\")),
            _ if text.starts_with('"') => format!(r#"\"", {text}, "\""#),
            _ if text.starts_with('\\') => format!("\\{text}"),
            _ => text.into(),
        };
        format!("{}{}\"{spelling}\"", "\n".repeat(breaks), if index > 0 { ", " } else { "" })
    };
    format!("<< {} >>", tokens.iter().enumerate().map(spell).collect::<String>())
}
