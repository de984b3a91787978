//! Presents an outcome as text, JSON or a page. It does no I/O.
//!
//! Whatever comes from a model stays text in each of these formats.

mod change;
mod diagnostic;
mod dot;
mod invariant;
mod json;
mod page;
mod style;
mod text;
pub mod tlc;
mod trace;
mod trace_json;
mod wording;

use std::sync::Arc;

use throng_model::{Model, Notation, Outcome};

pub use diagnostic::diagnostics;
pub use json::json_text;
pub use page::MOST_DRAWN_STATES;
pub use style::{Palette, printable};
pub use wording::grouped;

/// An outcome, with what it takes to show it in the model's own terms.
#[derive(Clone)]
pub struct Report {
    pub model: Model,
    pub notation: Arc<dyn Notation>,
    pub outcome: Outcome,
}
