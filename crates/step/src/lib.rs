//! Reads STeP's transition systems and module systems, and their properties.

mod expression;
mod lexer;
mod modules;
mod notation;
mod parser;
mod properties;
mod scope;
mod syntax;
mod transition;
mod types;
mod typing;

use throng_model::{Diagnostic, Model};

pub use notation::Step;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Macros or `in` variables, and the texts of their values.
    pub set: Vec<(String, String)>,
    /// The properties to check; all of them if empty.
    pub properties: Vec<String>,
    pub ints: Option<(i64, i64)>,
}

/// A file's name and its text.
pub type File<'a> = (&'a str, &'a str);

/// Reads a system and its properties. The model is usable only if no diagnostic is an error.
///
/// ```
/// let system = "Transition System  local x : int where x = 0  Transition up Just: assign x := x + 1";
/// let spec = "SPEC  PROPERTY grows: <> (x > 5)";
/// let (model, messages) = throng_step::read(("up.trans", system), Some(("up.spec", spec)), &Default::default());
/// assert!(messages.is_empty());
/// assert_eq!(model.properties[0].name, "grows");
/// ```
pub fn read(system: File, spec: Option<File>, options: &Options) -> (Model, Vec<Diagnostic>) {
    let stem = std::path::Path::new(system.0).file_stem().unwrap_or_default();
    let mut model = Model { name: stem.to_string_lossy().into(), ..Model::default() };
    model.search.ints = options.ints;
    let mut diagnostics = Vec::new();
    let system = parser::Parser::new(system, &mut model.sources, &mut diagnostics).system();
    let spec = spec.map(|spec| parser::Parser::new(spec, &mut model.sources, &mut diagnostics).spec());
    let setting = |(name, value): &(String, String)| {
        let mut parser = parser::Parser::new((&format!("--set {name}"), value), &mut model.sources, &mut diagnostics);
        (name.clone(), parser.lone_expression())
    };
    let settings: Vec<_> = options.set.iter().map(setting).collect();

    let mut builder = scope::Builder::new(model, diagnostics, &settings);
    let top = builder.system(&system);
    builder.properties(top, spec.as_deref().unwrap_or_default(), &options.properties);
    builder.finish()
}
