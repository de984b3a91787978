//! Markup, as a type of its own, so that text cannot enter a page unescaped.

use crate::printable;

#[derive(Default)]
pub struct Html(String);

/// Like `format!`, but escapes each argument that is not already [`Html`]. `concat!` stops a template from capturing
/// a variable, which would bypass that.
macro_rules! html {
    ($template:literal $(, $argument:expr)* $(,)?) => {
        Html::trusted(format!(concat!($template) $(, crate::page::markup::Part::markup(&$argument))*))
    };
}
pub(crate) use html;

impl Html {
    pub fn trusted(markup: impl Into<String>) -> Html {
        Html(markup.into())
    }

    pub fn push(&mut self, more: Html) {
        self.0 += &more.0;
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Html {
        Html(parts.into_iter().map(Html::into_string).collect())
    }
}

pub trait Part {
    fn markup(&self) -> String;
}

impl Part for Html {
    fn markup(&self) -> String {
        self.0.clone()
    }
}

impl<T: std::fmt::Display> Part for T {
    fn markup(&self) -> String {
        printable(&self.to_string())
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;")
    }
}
