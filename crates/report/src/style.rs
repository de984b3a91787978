//! What may reach a terminal: our own colours, and no control character from a model.

use std::fmt::Display;

use annotate_snippets::renderer::{AnsiColor, Style};
use throng_model::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Palette {
    Plain,
    Colour,
}

impl Palette {
    fn paint(self, style: Style, text: impl Display) -> String {
        match self {
            Palette::Plain => text.to_string(),
            Palette::Colour => format!("{style}{text}{style:#}"),
        }
    }

    pub(crate) fn strong(self, text: impl Display) -> String {
        self.paint(Style::new().bold(), text)
    }

    pub(crate) fn faint(self, text: impl Display) -> String {
        self.paint(Style::new().dimmed(), text)
    }

    pub(crate) fn verdict(self, verdict: Verdict, text: impl Display) -> String {
        let colour = match verdict {
            Verdict::Holds => AnsiColor::Green,
            Verdict::Violated | Verdict::Error => AnsiColor::Red,
            Verdict::Unknown => AnsiColor::Yellow,
        };
        self.paint(colour.on_default().bold(), text)
    }
}

/// Whether a terminal would act on `c`, or reorder the text around it.
pub(crate) fn is_active(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out each character that a terminal would act on, but for line feeds and tabs.
///
/// ```
/// assert_eq!(throng_report::printable("é\x1b[2J"), "é\\u{1b}[2J");
/// ```
pub fn printable(text: &str) -> String {
    escape_active(text, |c| c.escape_default().to_string())
}

pub(crate) fn escape_active(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) { safe.push_str(&escape(c)) } else { safe.push(c) }
    }
    safe
}
