//! Errors, warnings and notes, each with the source lines that it is about.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use throng_model::{Diagnostic, Severity, Sources, Span};

use crate::wording::counted;
use crate::{Palette, printable};

/// More messages than this bury the first ones, which matter most.
const MOST_MESSAGES: usize = 40;
const MOST_LINES: usize = 4;

/// Errors and warnings as text, each followed by an empty line.
///
/// ```
/// use throng_model::{Diagnostic, Sources, Span};
/// use throng_report::{Palette, diagnostics};
/// let error = Diagnostic::error("read", Span::NONE, "cannot read `m.tla`");
/// assert_eq!(diagnostics(&Sources::default(), &[error], Palette::Plain), "error: cannot read `m.tla`\n\n");
/// ```
pub fn diagnostics(sources: &Sources, all: &[Diagnostic], palette: Palette) -> String {
    let mut text = String::new();
    // Errors come last, next to the verdict, and have a quota of their own.
    for (severity, level, noun) in
        [(Severity::Warning, Level::WARNING, "warning"), (Severity::Error, Level::ERROR, "error")]
    {
        let mut chosen = all.iter().filter(|diagnostic| diagnostic.severity == severity);
        text.extend(chosen.by_ref().take(MOST_MESSAGES).map(|one| render(sources, one, level.clone(), palette)));
        let left_out = chosen.count() as u64;
        if left_out > 0 {
            text += &format!("{} not shown; `--json` lists all\n\n", counted(left_out, &format!("more {noun}")));
        }
    }
    text
}

/// A diagnostic that explains a verdict, whatever its severity.
pub(crate) fn note(sources: &Sources, diagnostic: &Diagnostic, palette: Palette) -> String {
    render(sources, diagnostic, Level::NOTE, palette)
}

fn render(sources: &Sources, diagnostic: &Diagnostic, level: Level, palette: Palette) -> String {
    let mut first = Group::with_title(level.secondary_title(printable(&diagnostic.message)));
    first = first.elements(snippet(sources, diagnostic.span, AnnotationKind::Primary));
    let mut placed = Vec::new();
    for (span, note) in &diagnostic.notes {
        match snippet(sources, *span, AnnotationKind::Context) {
            Some(snippet) => placed.push(Level::NOTE.secondary_title(printable(note)).element(snippet)),
            None => first = first.element(Level::NOTE.message(printable(note))),
        }
    }
    first = first.elements(diagnostic.help.iter().map(|help| Level::HELP.message(printable(help))));
    let groups: Vec<_> = std::iter::once(first).chain(placed).collect();
    let renderer = if palette == Palette::Colour { Renderer::styled() } else { Renderer::plain() };
    // The renderer replaces the control characters of source lines, except for those beyond ASCII.
    renderer.render(&groups).replace(|c: char| c.is_control() && !c.is_ascii(), "\u{fffd}") + "\n\n"
}

/// The first lines of `span`. Handing the renderer whole files would cost their length for each message.
fn snippet(sources: &Sources, span: Span, kind: AnnotationKind) -> Option<Snippet<'_, Annotation<'_>>> {
    let source = sources.get(span)?;
    let start = source.text.floor_char_boundary(span.start as usize);
    let end = source.text.ceil_char_boundary(span.end as usize).max(start);
    let last_break = source.text[start..end].match_indices('\n').nth(MOST_LINES - 1);
    let end = last_break.map_or(end, |(at, _)| start + at);
    let from = source.text[..start].rfind('\n').map_or(0, |at| at + 1);
    let to = source.text[end..].find('\n').map_or(source.text.len(), |at| end + at);
    let lines = source.text[from..to].trim_end_matches('\r');
    let marked = (start - from).min(lines.len())..(end - from).min(lines.len());
    let snippet = Snippet::source(lines).line_start(source.line_column(start as u32).0);
    Some(snippet.path(printable(&source.name)).fold(false).annotation(kind.span(marked)))
}
