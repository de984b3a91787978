//! Reads ArcaSim's language, and builds the exact counter system: one integer for each local state of a process.
//!
//! Nothing in a file tells two processes apart, so those integers are the multiset of the processes' values.

mod formula;
mod local;
mod lower;
mod notation;
mod resolve;
mod step;
mod syntax;

use throng_model::{Diagnostic, Model};

pub use notation::ArcaSim;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Parameters and the texts of their values.
    pub set: Vec<(String, String)>,
    pub properties: Vec<String>,
    /// Count local states together that nothing tells apart. The verdict stays, and the number of states falls.
    pub merge: bool,
}

/// Reads one file. The model is usable only if no diagnostic is an error.
///
/// ```
/// let (_, messages) = throng_arcasim::read("empty.arca", "", &Default::default());
/// assert!(messages[0].message.contains("PARAMETER_DECLARATIONS"));
/// ```
pub fn read(name: &str, text: &str, options: &Options) -> (Model, Vec<Diagnostic>) {
    let stem = std::path::Path::new(name).file_stem().unwrap_or_default();
    let mut model = Model { name: stem.to_string_lossy().into(), ..Model::default() };
    let mut diagnostics = Vec::new();
    let file = syntax::parse(text, model.sources.add(name, text), &mut diagnostics);
    let system = resolve::resolve(&file, &mut diagnostics);
    if !diagnostics.iter().any(Diagnostic::is_error) {
        match local::Machine::new(&system, options.merge) {
            Ok(machine) => lower::lower(&system, &machine, options, &mut model, &mut diagnostics),
            Err(error) => diagnostics.push(*error),
        }
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    (model, diagnostics)
}
