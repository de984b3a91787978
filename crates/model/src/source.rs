//! Source texts and places in them.

use std::sync::Arc;

/// A byte range in one of the [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The place of something that no text spells out.
    pub const NONE: Span = Span { file: u32::MAX, start: 0, end: 0 };

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        if self.file == last.file { Span { end: last.end.max(self.end), ..self } } else { self }
    }
}

/// One input text, under the name that messages show.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: Arc<str>,
    line_starts: Arc<[u32]>,
}

impl Source {
    /// What the name of a text that comes with throng starts with.
    pub const BUILT_IN: &str = "<built-in>";

    pub fn is_built_in(&self) -> bool {
        self.name.starts_with(Source::BUILT_IN)
    }

    /// The line and column of a byte offset, both from 1. Columns count characters.
    pub fn line_column(&self, offset: u32) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self.text.get(self.line_starts[line - 1] as usize..offset as usize);
        (line, before.map_or(0, |text| text.chars().count()) + 1)
    }
}

/// Every text that a model was read from.
///
/// ```
/// use throng_model::{Sources, Span};
/// let mut sources = Sources::default();
/// let file = sources.add("m.tla", "a\nbc");
/// let span = Span { file, start: 3, end: 4 };
/// assert_eq!(sources.text(span), "c");
/// assert_eq!(sources.get(span).unwrap().line_column(span.start), (2, 2));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// Adds a text and returns the `file` of its spans.
    pub fn add(&mut self, name: impl Into<String>, text: &str) -> u32 {
        let later_lines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(later_lines).collect();
        self.0.push(Source { name: name.into(), text: text.into(), line_starts });
        self.0.len() as u32 - 1
    }

    pub fn get(&self, span: Span) -> Option<&Source> {
        self.0.get(span.file as usize)
    }

    /// The text at `span`; empty for [`Span::NONE`].
    pub fn text(&self, span: Span) -> &str {
        self.get(span).and_then(|source| source.text.get(span.start as usize..span.end as usize)).unwrap_or("")
    }

    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter()
    }
}

/// The length of the `(* ... *)` comment that `text` starts with, unless it never ends.
pub fn nested_comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"(*" => (depth, at) = (depth + 1, at + 2),
            b"*)" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}
