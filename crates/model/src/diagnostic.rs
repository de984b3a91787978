//! Errors and warnings, each with its place, cause and cure.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// A message about a model.
///
/// ```
/// use throng_model::{Diagnostic, Span};
/// let error = Diagnostic::error("unknown-name", Span::NONE, "unknown name `Nxet`").suggest("Nxet", ["Init", "Next"]);
/// assert_eq!(error.help.as_deref(), Some("did you mean `Next`?"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name for the kind of message, such as `never-enabled`.
    pub code: &'static str,
    pub span: Span,
    pub message: String,
    /// Further facts, each with a place of its own or [`Span::NONE`].
    pub notes: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Error, code, span, message: message.into(), notes: Vec::new(), help: None }
    }

    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn note(mut self, span: Span, note: impl Into<String>) -> Self {
        self.notes.push((span, note.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Offers the known name that is closest to a misspelt one, if any is close.
    pub fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let folded = written.to_lowercase();
        let tolerance = (written.chars().count() + 1) / 3;
        let distances = known.into_iter().map(|name| (strsim::osa_distance(&folded, &name.to_lowercase()), name));
        match distances.filter(|&(distance, name)| distance <= tolerance && name != written).min() {
            Some((_, name)) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}
